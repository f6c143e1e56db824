"""What every job on a collection stands on: the connection, consistent reads and the writer."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self, TypeAlias, TypeVar

from hmmgraph.collection.descriptors import Descriptor, descriptors_named
from hmmgraph.errors import CollectionError
from hmmgraph.features.signal import one_thread
from hmmgraph.graph.database import Database, value
from hmmgraph.graph.migrations import migrate
from hmmgraph.graph.source import GraphSource
from hmmgraph.graph.state import State, read_space, read_state, read_sums
from hmmgraph.graph.writer import Writer, writing
from hmmgraph.model.calibration import Calibration
from hmmgraph.model.profile import Profile
from hmmgraph.model.space import Space
from hmmgraph.model.sums import FacetSums
from hmmgraph.model.tagger import Tagger
from hmmgraph.server.address import Address
from hmmgraph.server.managed import connect_settings

AnyPath: TypeAlias = str | PathLike[str]
_Result = TypeVar("_Result")
_POINTS_A_QUERY = 1000


def as_paths(paths: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | PathLike) else paths)]


class Snapshot:
    """The collection at one revision. Its parts are read when they are first needed."""

    def __init__(
        self, database: Database, state: State, earlier: "Snapshot | None" = None, *, whole: bool = False
    ) -> None:
        self.database, self.state, self.whole = database, state, whole
        if (
            earlier
            and "space" in vars(earlier)
            and (earlier.state.basis, earlier.state.profile) == (state.basis, state.profile)
        ):
            self.space = earlier.space

    @property
    def profile(self) -> Profile:
        if self.state.profile is None or not self.state.songs + self.state.candidates:
            raise CollectionError("the collection is empty; add music with 'hmmgraph ingest PATH'")
        return self.state.profile

    def refuse_empty(self) -> State:
        """The state, if the collection holds any recording."""
        return replace(self.state, profile=self.profile)

    @cached_property
    def space(self) -> Space:
        return read_space(self.database, self.profile)

    @cached_property
    def sums(self) -> dict[str, FacetSums]:
        return read_sums(self.database)

    @cached_property
    def source(self) -> GraphSource:
        bearers = {name: facet.songs for name, facet in self.sums.items()}
        return GraphSource(self.database, self.space, self.state, bearers, whole=self.whole)

    def for_queries(self, count: int) -> "Snapshot":
        """A snapshot for this many queries. If they would read all points between them, it reads them at once."""
        many = count * _POINTS_A_QUERY > self.state.songs
        return Snapshot(self.database, self.state, self, whole=True) if many else self

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger(self.profile, self.space, self.source, self.sums)

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration.from_json(self.state.calibration)


class CollectionBase:
    """A connection to one collection."""

    def __init__(
        self, home: AnyPath | None = None, *, address: Address | None = None, descriptors: Iterable[Descriptor] = ()
    ) -> None:
        self.address = address or connect_settings(None if home is None else Path(home))
        self._database = Database(self.address)
        self._extra_descriptors = tuple(descriptors)
        self._snapshot: Snapshot | None = None
        self._mutex = threading.RLock()
        try:
            migrate(self._database)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Close the connection. The server stays up."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _read(self, work: Callable[[Snapshot], _Result]) -> _Result:
        """The result of `work` on a revision that held throughout. It runs again if a writer got in between."""
        with self._mutex, one_thread():  # the products are small, and idle BLAS threads spin on the server's cores
            while True:
                snapshot = self._current()
                try:
                    result = work(snapshot)
                except (CollectionError, LookupError, ValueError):
                    if self._settled().revision == snapshot.state.revision:
                        raise
                else:
                    if value(self._database, "revision") == snapshot.state.revision:
                        return result

    def _current(self) -> Snapshot:
        state = read_state(self._database)
        if state.building and (state := self._settled()).building:
            raise CollectionError(
                "building the graph was interrupted; run the same command again, or 'hmmgraph rebuild'"
            )
        if self._snapshot is None or self._snapshot.state.revision != state.revision:
            self._snapshot = Snapshot(self._database, state, self._snapshot)
        return self._snapshot

    def _settled(self) -> State:
        """The state once any writer has finished."""
        with self._database.locked():
            return read_state(self._database)

    @contextmanager
    def _writing(self) -> Iterator[Writer]:
        """The writer. Call `_read` before this block or after it, never inside."""
        with writing(self._database) as writer:
            yield writer

    def _descriptors(self, profile: Profile) -> tuple[Descriptor, ...]:
        return descriptors_named(profile.descriptors, self._extra_descriptors)

    def _current_descriptors(self, state: State) -> tuple[Descriptor, ...]:
        """The collection's descriptors, if this version of hmmgraph computes them as they were stored."""
        descriptors = self._descriptors(state.profile) if state.profile else ()
        if [descriptor.stored_as for descriptor in descriptors] != state.stored_as:
            raise CollectionError("this collection's descriptors are of another version; run 'hmmgraph rebuild'")
        return descriptors
