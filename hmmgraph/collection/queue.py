"""The songs that wait for review: in which order to hear them, and tagging them all automatically."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from hmmgraph.collection import decisions
from hmmgraph.collection.base import CollectionBase, Snapshot
from hmmgraph.collection.proposals import Request, propose, stored_queries
from hmmgraph.collection.results import Proposal
from hmmgraph.collection.sample import first_songs
from hmmgraph.errors import CollectionError, InputError
from hmmgraph.graph.database import value
from hmmgraph.graph.points import batches, read_points
from hmmgraph.graph.recordings import Song, read_entries, read_songs
from hmmgraph.model.entry import key_of
from hmmgraph.model.teaching import teaching_order
from hmmgraph.vocabulary import facet_of, fold

_CONSIDERED = 1000  # waiting songs among which the next ones are chosen
_COMPARED = 3000  # tagged songs that they are compared with
_AT_ONCE = 100  # songs that autotag compares with the collection in one product


@dataclass(frozen=True)
class AutotagPlan:
    """The tags that `autotag` would store, by the id of each waiting song."""

    facet: str | None
    tags: dict[str, list[Proposal]]

    @property
    def count(self) -> int:
        return sum(map(len, self.tags.values()))

    @property
    def songs(self) -> int:
        """How many songs get a tag."""
        return sum(map(bool, self.tags.values()))

    @property
    def precision(self) -> float:
        """The share of the tags that is expected to be right."""
        return sum(proposal.score for tags in self.tags.values() for proposal in tags) / max(self.count, 1)


class Queueing(CollectionBase):
    def queue(self, facet: str | None = None, *, count: int = 20, skip: Collection[str] = ()) -> list[Song]:
        """The next songs to review, those that teach the most first, without the ids in `skip`.

        The queue holds every candidate and, with `facet`, every song that has no tag in it.
        """
        name = None if facet is None else fold(facet)

        def work(snapshot: Snapshot) -> list[Song]:
            keys = _waiting(snapshot, name, max(_CONSIDERED, count) + len(skip))
            wanted = np.setdiff1d(np.array(keys, np.int64), np.array([key_of(one) for one in skip], np.int64))
            placed = read_points(self._database, snapshot.space, wanted)
            tagged = read_points(
                self._database, snapshot.space, np.array(first_songs(snapshot, _COMPARED, name), np.int64)
            )
            order = teaching_order(snapshot.space.vectors(placed.points), snapshot.space.vectors(tagged.points), count)
            return list(read_songs(self._database, placed.keys[order]).values())

        return self._read(work)

    def queue_length(self, facet: str | None = None) -> int:
        name = None if facet is None else fold(facet)
        return self._read(lambda snapshot: snapshot.state.candidates + _songs_lacking(snapshot, name))

    def plan_autotag(self, facet: str | None = None, *, above: float = 0.5, progress: bool = False) -> AutotagPlan:
        """The tags with a probability of at least `above` for the whole queue, from stored analyses."""
        if not 0 <= above <= 1:
            raise InputError("the least probability must be between 0 and 1")
        name = None if facet is None else fold(facet)

        def work(snapshot: Snapshot) -> AutotagPlan:
            from tqdm import tqdm

            songs = list(read_songs(self._database, _waiting(snapshot, name, 2**62)).values())
            if not snapshot.state.songs or (name is not None and name not in snapshot.tagger.model.facets):
                raise CollectionError("no song has validated tags to learn from yet; review some with 'hmmgraph ui'")
            bar = tqdm(
                _confident(snapshot, songs, name, above),
                "Tagging",
                len(songs),
                leave=False,
                disable=not progress or None,
            )
            return AutotagPlan(name, dict(bar))

        return self._read(work)

    def autotag(self, plan: AutotagPlan) -> int:
        """Store a plan's tags as automatic ones, in place of earlier ones. Gives the number of songs that changed."""
        with self._writing() as writer:
            old = read_entries(writer.transaction, map(key_of, plan.tags))
            new = []
            for entry in old.values():
                kept = {tag for tag in entry.person.automatic if plan.facet not in (None, facet_of(tag))}
                automatic = frozenset(kept | {proposal.tag for proposal in plan.tags[entry.id]})
                if automatic != entry.person.automatic:
                    new.append(replace(entry, person=replace(entry.person, automatic=automatic)))
            decisions.decide(writer, f"automatic tags for {len(new)} songs", old, new)
        return len(new)


def _waiting(snapshot: Snapshot, facet: str | None, most: int) -> list[int]:
    snapshot.refuse_empty()
    keys = value(snapshot.database, "first_candidates", count=most)
    if _songs_lacking(snapshot, facet):
        keys += value(snapshot.database, "first_songs_lacking", facet=facet, count=most)
    return sorted(keys)[:most]


def _songs_lacking(snapshot: Snapshot, facet: str | None) -> int:
    if facet is None:
        return 0
    return snapshot.state.songs - (snapshot.sums[facet].songs if facet in snapshot.sums else 0)


def _confident(
    snapshot: Snapshot, songs: list[Song], facet: str | None, above: float
) -> Iterator[tuple[str, list[Proposal]]]:
    snapshot = snapshot.for_queries(len(songs))
    for part in batches(songs, _AT_ONCE):
        queries = list(stored_queries(snapshot, part, general=False))
        if snapshot.whole:
            snapshot.tagger.expect(np.array([query.point for query in queries]))
        for query in queries:
            tagging = propose(snapshot, query, Request("all", facet, least=above), unseen=True)
            yield query.id, [] if tagging.unfamiliar else list(tagging.tags)
