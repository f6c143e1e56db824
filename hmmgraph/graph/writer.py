"""The one write path. It keeps nodes, tags, sums and edges in step with the recordings' records."""

import json
import logging
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from hmmgraph.arrays import Floats, Ints
from hmmgraph.graph.database import Database, Transaction, value
from hmmgraph.graph.edges import relink, save_stars
from hmmgraph.graph.points import (
    BATCH,
    batches,
    create_indexes,
    drop_indexes,
    read_descriptors,
    read_points,
    save_points,
)
from hmmgraph.graph.recordings import read_entries, save_recordings
from hmmgraph.graph.source import INDEX_SONGS
from hmmgraph.graph.state import State, read_space, read_state, read_sums, save_state, save_sums
from hmmgraph.model.entry import Entry, Labels, Resolved
from hmmgraph.model.neighbours import nearest_others
from hmmgraph.model.profile import Profile
from hmmgraph.model.space import BASIS_SAMPLE, Space, fit_space
from hmmgraph.model.sums import FacetSums, add_songs, facets_touched

logger = logging.getLogger("hmmgraph")

ONE_TRANSACTION = 4000  # recordings that are rebuilt, or ingested, in one transaction
_ABSENT = Resolved("removed", "", "", "", Labels(), {})


@contextmanager
def writing(database: Database) -> Iterator["Writer"]:
    """Be the only writer. What the block wrote is committed when it ends, and dropped if it raises."""
    with database.locked(), database.transaction() as transaction:
        writer = Writer(transaction)
        yield writer
        writer.commit()


class Writer:
    """Changes to the collection. `state` is as this writer has left it so far; change it with `update`."""

    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction
        bumped = transaction.run("bump_revision")  # also waits for the last commit of a writer that died
        self.state: State = read_state(transaction)
        self.previous_revision: str = bumped[0]["previous"]

    def update(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)

    def commit(self) -> None:
        save_state(self.transaction, self.state)
        # A large commit becomes visible piece by piece. The second bump spoils what a reader cached meanwhile.
        for _ in range(2):
            self.transaction.run("bump_revision")
            self.transaction.commit()

    def journal(self, summary: str, inverse: Mapping[str, Any]) -> None:
        """Record a person's decision, with what undoes it."""
        self.transaction.run("journal", summary=summary, inverse=json.dumps(inverse))

    def store(
        self,
        entries: Sequence[Entry],
        *,
        files: Mapping[int, Sequence[str]] | None = None,
        renames: dict[str, str] | None = None,
        ingesting: bool = False,
    ) -> None:
        """Write these records and all that follows from them. `files` are staged paths to attach, by key.

        A person's decision is one transaction. Ingest commits a large load in steps, and it refits the basis of a
        small collection whenever audio arrives, so that the graph does not depend on the steps that built it.
        """
        old = {key: e.resolve(self.state.renames) for key, e in read_entries(self.transaction, _keys(entries)).items()}
        if renames is not None:
            self.update(renames=renames)
        arrivals = sum(entry.key not in old for entry in entries)
        refit = self.state.building or (arrivals > 0 and self._outgrown(arrivals, ingesting))
        in_steps = (ingesting or self.state.building) and len(entries) > ONE_TRANSACTION
        if refit:
            self.update(building=True)
        for part in batches(entries):
            before = [old.get(entry.key, _ABSENT) for entry in part]
            after = [entry.resolve(self.state.renames) for entry in part]
            save_recordings(self.transaction, part, after)
            if held := [[path, entry.key] for entry in part for path in (files or {}).get(entry.key, ())]:
                self.transaction.run("attach_files", rows=held)
            self._count(before, after)
            if not refit:
                self._follow(_keys(part), before, after)
            if in_steps:
                self.commit()
        self.transaction.run("drop_unused_tags")
        if refit:
            self.rebuild()

    def rebuild(self, space: Space | None = None) -> None:
        """Fit the basis again, unless given `space`, and write every point, sum and edge from what is recorded."""
        run, profile = self.transaction.run, self.profile
        [live] = run("live_keys")
        songs = np.sort(np.array(live["songs"], np.int64))
        everything = np.union1d(songs, np.array(live["candidates"], np.int64))
        in_steps = self.state.indexed or len(everything) > ONE_TRANSACTION
        indexed = not profile.gaussian and len(everything) > INDEX_SONGS
        self.update(building=True, calibrated=False, songs=len(songs), candidates=len(everything) - len(songs))
        if in_steps:
            logger.info("Building the graph of %d recordings.", len(everything))
            self.commit()
            drop_indexes(self.transaction.database)
        if len(everything):
            space = space or fit_space(
                profile, read_descriptors(self.transaction, everything[:BASIS_SAMPLE], self.state.stored_as)
            )
            run("save_basis", data=space.to_bytes())
            points = np.empty((len(songs), space.width), np.float32)
            for keys in batches(everything):
                voters = np.isin(keys, songs)
                points[songs.searchsorted(keys[voters])] = self._place(space, keys, indexed)[voters]
                if in_steps:
                    self.commit()
            self._rebuild_songs(space, songs, points, in_steps)
        if indexed:
            self.commit()
            create_indexes(self.transaction.database)
        self.update(building=False, indexed=indexed, fitted=len(everything), basis=uuid.uuid4().hex)

    def live_keys(self) -> set[int]:
        """The keys of all songs and candidates."""
        [live] = self.transaction.run("live_keys")
        return {*live["songs"], *live["candidates"]}

    @property
    def profile(self) -> Profile:
        assert self.state.profile is not None, "a profile is chosen before the first recording is stored"
        return self.state.profile

    def _outgrown(self, arrivals: int, ingesting: bool) -> bool:
        total = self.state.songs + self.state.candidates + arrivals
        if not self.state.fitted or self.profile.gaussian:
            return not self.state.fitted
        if ingesting and (total <= BASIS_SAMPLE or (total > INDEX_SONGS and not self.state.indexed)):
            return True
        return total >= 1.5 * self.state.fitted

    def _count(self, before: Sequence[Resolved], after: Sequence[Resolved]) -> None:
        def gained(kind: str) -> int:
            return sum(song.kind == kind for song in after) - sum(song.kind == kind for song in before)

        self.update(songs=self.state.songs + gained("song"), candidates=self.state.candidates + gained("candidate"))

    def _place(self, space: Space, keys: Ints, indexed: bool) -> Floats:
        points = space.embed(read_descriptors(self.transaction, keys, self.state.stored_as))
        save_points(self.transaction, space, keys, points, indexed=indexed)
        return points

    def _follow(self, keys: Ints, before: Sequence[Resolved], after: Sequence[Resolved]) -> None:
        """Bring points, sums and edges up to date with some changed records, on the basis that is stored."""
        was, now = (np.array([song.kind for song in songs]) for songs in (before, after))
        arrived = keys[(was == "removed") & (now != "removed")]
        votes = {
            int(key): [song.labels if song.kind == "song" else Labels() for song in pair]
            for key, *pair in zip(keys, before, after, strict=True)
        }
        votes = {key: pair for key, pair in sorted(votes.items()) if pair[0] != pair[1]}
        if not len(arrived) and not votes:
            return
        space = read_space(self.transaction, self.profile)
        if len(arrived):
            self._place(space, arrived, self.state.indexed)
        if not votes:
            return
        vectors = space.vectors(read_points(self.transaction, space, np.array(list(votes))).points)
        old, new = zip(*votes.values(), strict=True)
        facets = facets_touched(old + new)
        sums = add_songs(add_songs(read_sums(self.transaction, facets), vectors, old, sign=-1), vectors, new)
        save_sums(self.transaction, sums, facets)
        self.update(calibrated=False)
        added, dropped = keys[(was != "song") & (now == "song")], keys[(was == "song") & (now != "song")]
        relink(self.transaction, space, added, dropped, songs=self.state.songs, indexed=self.state.indexed)

    def _rebuild_songs(self, space: Space, songs: Ints, points: Floats, in_steps: bool) -> None:
        run = self.transaction.run
        run("drop_stray_edges")
        sums: dict[str, FacetSums] = {}
        for rows in batches(np.arange(len(songs)), 2 * BATCH):
            entries = read_entries(self.transaction, songs[rows])
            labels = [entries[key].resolve(self.state.renames).labels for key in songs[rows].tolist()]
            sums = add_songs(sums, space.vectors(points[rows]), labels)
            targets, similarities = nearest_others(space.similarity, points, rows, space.profile.edges)
            save_stars(self.transaction, space, songs[rows], songs[targets], similarities, {})
            if in_steps:
                self.commit()
        save_sums(self.transaction, sums, sums.keys() | set(value(self.transaction, "facet_names")))


def _keys(entries: Sequence[Entry]) -> Ints:
    return np.array([entry.key for entry in entries], np.int64)
