"""Where the decoder gets its songs. One source is here; the lazy one is `hmmgraph.graph.source`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from hmmgraph.arrays import Floats, Ints
from hmmgraph.model.entry import Labels
from hmmgraph.model.neighbours import nearest_others
from hmmgraph.model.space import Space


class Source(Protocol):
    """The validated songs, numbered from 0 as states."""

    size: int

    def nearby(self, point: Floats, count: int, facet: str | None = None) -> Ints:
        """Ascending states among which are the `count` nearest to `point`, of those that speak on `facet`."""

    def stars(self, states: Ints) -> tuple[Ints, Floats]:
        """A row of targets and one of similarities for each state, best first, padded with target -1."""

    def points(self, states: Ints) -> Floats: ...

    def albums(self, states: Ints) -> Ints: ...

    def labels(self, states: Ints) -> list[Labels]: ...


class ArraySource:
    """Songs in memory, in the order of their ids, with the edges that the graph would hold."""

    def __init__(self, space: Space, points: Floats, labels: Sequence[Labels], albums: Ints) -> None:
        self.size = len(points)
        self._space, self._points, self._labels, self._albums = space, points, labels, albums
        self._bearers: dict[str | None, Ints] = {None: np.arange(self.size)}

    @cached_property
    def _stars(self) -> tuple[Ints, Floats]:
        return nearest_others(self._space.similarity, self._points, np.arange(self.size), self._space.profile.edges)

    def nearby(self, point: Floats, count: int, facet: str | None = None) -> Ints:
        if facet not in self._bearers:
            self._bearers[facet] = np.flatnonzero([facet in song.speaks_on for song in self._labels])
        return self._bearers[facet]

    def stars(self, states: Ints) -> tuple[Ints, Floats]:
        return self._stars[0][states], self._stars[1][states]

    def points(self, states: Ints) -> Floats:
        return self._points if states is self._bearers[None] else self._points[states]

    def albums(self, states: Ints) -> Ints:
        return self._albums[states]

    def labels(self, states: Ints) -> list[Labels]:
        return [self._labels[state] for state in states.tolist()]
