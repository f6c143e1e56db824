"""Finding recordings by what a person types, and saying what the collection holds."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from hmmgraph.audio.walk import path_to_text
from hmmgraph.collection.base import AnyPath, CollectionBase, Snapshot
from hmmgraph.errors import InputError
from hmmgraph.graph.database import value
from hmmgraph.graph.recordings import Song, read_songs
from hmmgraph.model.entry import key_of
from hmmgraph.vocabulary import fold, printable

SongReference: TypeAlias = "Song | AnyPath"
"""A song, its file's path, its id, or an unambiguous part of its title."""

_MOST_SUGGESTED = 5


@dataclass(frozen=True)
class Info:
    """`facets` and `tags` count the songs that have them, validated. `decisions` can be undone."""

    server: str
    profile: str | None
    songs: int
    candidates: int
    removed: int
    files: int
    edges: int
    decisions: int
    excludes: list[str]
    facets: dict[str, int]
    tags: dict[str, int]


class Lookup(CollectionBase):
    def info(self) -> Info:
        def work(snapshot: Snapshot) -> Info:
            state, sums = snapshot.state, snapshot.sums
            [totals] = self._database.run("totals")
            return Info(
                server=self.address.uri,
                profile=state.profile.name if state.profile else None,
                songs=state.songs,
                candidates=state.candidates,
                excludes=state.excludes,
                facets={name: facet.songs for name, facet in sums.items() if facet.songs},
                tags={
                    tag: int(n) for facet in sums.values() for tag, n in zip(facet.tags, facet.counts, strict=True) if n
                },
                **totals,
            )

        return self._read(work)

    def song(self, reference: SongReference) -> Song:
        """The one song or candidate that `reference` names, as it is now."""
        text = reference.id if isinstance(reference, Song) else os.fspath(reference)
        if re.fullmatch("[0-9a-f]{16}", text) and (found := self._live([key_of(text)])):
            return found[0]
        if text and (found := self._live(self._keys_at(Path(text).expanduser()))):
            return found[0]
        found = self.find_songs(text, count=_MOST_SUGGESTED + 1) if fold(text) else []
        found = [song for song in found if fold(song.title) == fold(text)] or found
        if not found:
            raise InputError(f"no song has the path, id or title '{text}'")
        if len(found) > 1:
            names = ", ".join(f"{song.title} ({song.id})" for song in found[:_MOST_SUGGESTED])
            raise InputError(
                f"'{text}' fits several songs, so give an id: {names}{', ...' * (len(found) > _MOST_SUGGESTED)}"
            )
        return found[0]

    def find_songs(self, text: str, *, count: int = 20) -> list[Song]:
        """Songs and candidates whose title contains `text`, shortest title first."""
        return self._live(value(self._database, "keys_by_title", text=fold(text), count=count))

    def songs(self) -> list[Song]:
        """Every song and candidate, in the order of their ids."""
        [live] = self._database.run("live_keys")
        return self._live(sorted(live["songs"] + live["candidates"]))

    def album(self, name: str) -> list[Song]:
        """The tracks of an album. Where artists share the name, give it as `ARTIST - ALBUM`."""
        songs = self._live(sorted(value(self._database, "keys_by_album", album=printable(name).strip())))
        if not songs:
            raise InputError(f"no song is on an album named '{name}'")
        artists, folders = {song.artist for song in songs}, {song.file.parent for song in songs if song.file}
        if len(artists) > 1 and len(folders) > 1:
            raise InputError(f"several artists have an album '{name}'; give its folder, or '{min(artists)} - {name}'")
        return songs

    def _live(self, keys: Iterable[int]) -> list[Song]:
        return [song for song in read_songs(self._database, keys).values() if song.kind != "removed"]

    def _keys_at(self, path: Path) -> list[int]:
        return value(self._database, "keys_by_path", path=path_to_text(Path(os.path.realpath(path))))
