"""The songs that wait for review, and in which order to hear them."""

from collections.abc import Collection

import numpy as np

from hmmgraph.collection.base import CollectionBase, Snapshot
from hmmgraph.collection.sample import first_songs
from hmmgraph.graph.database import value
from hmmgraph.graph.points import read_points
from hmmgraph.graph.recordings import Song, read_songs
from hmmgraph.model.entry import key_of
from hmmgraph.model.teaching import teaching_order
from hmmgraph.vocabulary import fold

_CONSIDERED = 1000  # waiting songs among which the next ones are chosen
_COMPARED = 3000  # tagged songs that they are compared with


class Queueing(CollectionBase):
    def queue(self, facet: str | None = None, *, count: int = 20, skip: Collection[str] = ()) -> list[Song]:
        """The next songs to review, those that teach the most first, without the ids in `skip`.

        The queue holds every candidate and, with `facet`, every song that has no tag in it.
        """
        name = None if facet is None else fold(facet)

        def work(snapshot: Snapshot) -> list[Song]:
            keys = waiting_keys(snapshot, name, max(_CONSIDERED, count) + len(skip))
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


def waiting_keys(snapshot: Snapshot, facet: str | None, most: int) -> list[int]:
    """The lowest keys of the queue."""
    snapshot.refuse_empty()
    keys = value(snapshot.database, "first_candidates", count=most)
    if _songs_lacking(snapshot, facet):
        keys += value(snapshot.database, "first_songs_lacking", facet=facet, count=most)
    return sorted(keys)[:most]


def _songs_lacking(snapshot: Snapshot, facet: str | None) -> int:
    if facet is None:
        return 0
    return snapshot.state.songs - (snapshot.sums[facet].songs if facet in snapshot.sums else 0)
