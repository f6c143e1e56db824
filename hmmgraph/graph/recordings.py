"""Songs and candidates: their records, and the nodes, tags and files that people query."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hmmgraph.audio.walk import text_to_path
from hmmgraph.graph.database import Runner, value
from hmmgraph.graph.points import batches
from hmmgraph.model.entry import AUTOMATIC, Entry, Resolved, album_key
from hmmgraph.vocabulary import fold, split_tag


@dataclass(frozen=True)
class Song:
    """A recording as the graph holds it. `kind` is song, candidate or removed; `sources` gives each tag's source."""

    key: int
    id: str
    title: str
    artist: str
    album: str
    duration: float
    kind: str
    files: tuple[Path, ...]
    sources: Mapping[str, str]
    rejected: frozenset[str]

    @property
    def tags(self) -> frozenset[str]:
        """The validated tags."""
        return frozenset(tag for tag, source in self.sources.items() if source != AUTOMATIC)

    @property
    def automatic(self) -> frozenset[str]:
        return frozenset(self.sources) - self.tags

    @property
    def file(self) -> Path | None:
        """One of its files, and one that exists if any does."""
        present = (path for path in self.files if len(self.files) == 1 or path.exists())
        return next(present, self.files[0] if self.files else None)


def read_songs(runner: Runner, keys: Iterable[int]) -> dict[int, Song]:
    """The recordings with these keys, in the same order."""
    songs = {}
    wanted = [int(key) for key in keys]
    for part in batches(wanted, 5000):
        for key, song_id, title, artist, album, duration, kind, paths, tags, rejected in value(
            runner, "songs", keys=part
        ):
            files = tuple(map(text_to_path, sorted(paths)))
            sources = dict(sorted(tags))
            songs[key] = Song(key, song_id, title, artist, album, duration, kind, files, sources, frozenset(rejected))
    return {key: songs[key] for key in wanted if key in songs}


def read_entries(runner: Runner, keys: Iterable[int]) -> dict[int, Entry]:
    texts = (text for part in batches([int(key) for key in keys], 5000) for text in value(runner, "entries", keys=part))
    return {entry.key: entry for entry in map(Entry.from_text, texts)}


def node_properties(entry: Entry, song: Resolved) -> tuple[dict[str, Any], dict[str, Any]]:
    """The properties of the node that people query, and of the analysis node."""
    shown = {"id": entry.id, "duration": entry.duration, "title": song.title}
    kept = {"record": entry.to_text(), "album": album_key(song.artist, song.album)}
    return (
        shown | {"artist": song.artist, "album": song.album},
        kept | {"facets": sorted(song.labels.facets), "search": fold(song.title)},
    )


def save_recordings(runner: Runner, entries: Sequence[Entry], resolved: Sequence[Resolved]) -> None:
    """Write each entry's record, its node and its tags."""
    rows = []
    tags: dict[str, dict[str, Any]] = {}
    facets: dict[str, list[int]] = {}
    for entry, song in zip(entries, resolved, strict=True):
        key, (shown, kept) = entry.key, node_properties(entry, song)
        rows.append({"key": key, "kind": song.kind, "shown": shown, "kept": kept})
        for tag in (song.sources.keys() | song.labels.rejected) - tags.keys():
            facet, name = split_tag(tag)
            tags[tag] = {"tag": tag, "facet": facet, "name": name, "tagged": [], "rejected": []}
        for tag, source in song.sources.items():
            tags[tag]["tagged"].append([key, source])
        for tag in song.labels.rejected:
            tags[tag]["rejected"].append(key)
        for facet in song.labels.speaks_on if song.kind == "song" else ():
            facets.setdefault(facet, []).append(key)
    runner.run("clear_tags", keys=[entry.key for entry in entries])
    runner.run("save_recordings", rows=rows)
    runner.run("save_tags", rows=list(tags.values()))
    runner.run("save_facets", rows=[{"name": name, "keys": keys} for name, keys in facets.items()])
