"""The write that ends an ingest: staged files, tables and folder names become recordings."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hmmgraph.audio.walk import path_to_text, text_to_path
from hmmgraph.collection.claims import News, last_paths, updated, without_files
from hmmgraph.collection.decisions import set_aside
from hmmgraph.errors import CollectionError
from hmmgraph.graph.database import Runner, value
from hmmgraph.graph.files import StoredFile, read_staged
from hmmgraph.graph.points import undescribed
from hmmgraph.graph.recordings import read_entries
from hmmgraph.graph.writer import Writer
from hmmgraph.model.entry import UNTIL_INGESTED, Claim, key_of

Tables = dict[str, dict[str, Claim]]
"""What each table says about each file. Paths are text."""


@dataclass
class IngestReport:
    """What an ingest did. `songs` and `candidates` count the new ones; `updated`, older ones whose record changed."""

    files: int = 0
    analysed: int = 0
    songs: int = 0
    candidates: int = 0
    updated: int = 0
    moved: int = 0
    pruned: int = 0
    skipped: dict[Path, str] = field(default_factory=dict)
    missing: list[Path] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)


def merge(
    writer: Writer,
    stored: dict[str, StoredFile],
    seen: Mapping[str, Path],
    tables: Tables,
    folders: Mapping[str, frozenset[str]],
    report: IngestReport,
) -> None:
    """Write the recordings of which there is news. Files that moved are dropped from `stored`."""
    transaction = writer.transaction
    live = writer.live_keys()
    keys = {path: key_of(file.id) for path, file in stored.items()}
    usable = [path for path in seen if seen[path] not in report.skipped]
    fresh = [path for path in usable if path not in stored or stored[path].pending or keys[path] not in live]
    if not keys.keys() >= set(fresh) or undescribed(
        transaction, set(map(keys.__getitem__, fresh)), writer.state.stored_as
    ):
        raise CollectionError("another command changed the collection meanwhile; run this ingest again")
    news = _gather(transaction, keys, fresh, seen, tables, folders)
    moved: list[str] = []
    for path, key in keys.items():
        if key in news:
            gone = news[key].read and path not in seen and not os.path.lexists(text_to_path(path))
            (moved if gone else news[key].files).append(path)
    for path, holder in value(transaction, "holders", paths=fresh + moved):
        if holder != keys[path]:
            news[holder].replaced.append(path)

    old = read_entries(transaction, news)
    entries = []
    for key in sorted(news):
        entry = updated(old.get(key), news[key], tables)
        if entry and (entry != old.get(key) or any(stored[path].pending for path in news[key].read)):
            entries.append(entry)
            kind = entry.resolve(writer.state.renames).kind
            report.songs += key not in live and kind == "song"
            report.candidates += key not in live and kind == "candidate"
            report.updated += key in live and entry != old.get(key)
    transaction.run("forget_files", paths=moved)
    report.moved = len(moved)
    for path in moved:
        del stored[path]
    if entries or writer.state.building:
        writer.store(entries, files={key: list(song.read) for key, song in news.items()}, ingesting=True)


def _gather(
    runner: Runner,
    keys: Mapping[str, int],
    fresh: Sequence[str],
    seen: Mapping[str, Path],
    tables: Tables,
    folders: Mapping[str, frozenset[str]],
) -> dict[int, News]:
    news: dict[int, News] = defaultdict(News)
    for path, staged in read_staged(runner, fresh).items():
        news[keys[path]].read[path] = staged
    for table, rows in tables.items():
        for path in rows.keys() & keys.keys():
            news[keys[path]].rows.setdefault(table, {})[path] = rows[path]
    for path in seen.keys() & keys.keys() if tables or folders else ():
        song = news[keys[path]]
        song.seen.append(path)
        if path in folders:
            song.folder_tags = folders[path] | (song.folder_tags or frozenset())
    return news


def report_missing(
    writer: Writer,
    stored: Mapping[str, StoredFile],
    seen: Mapping[str, Path],
    roots: Sequence[Path],
    report: IngestReport,
    prune: bool,
) -> None:
    """List the files below `roots` that are gone or hold other audio. `prune` takes out songs that have no other."""
    places = tuple(path_to_text(root.resolve()).rstrip(os.sep) + os.sep for root in roots)
    transaction, live = writer.transaction, writer.live_keys()
    keys = {path: key_of(file.id) for path, file in stored.items()}
    gone = {
        path
        for path in keys.keys() - seen
        if keys[path] in live and path.startswith(places) and not os.path.lexists(text_to_path(path))
    }
    overwritten = {
        path: key
        for key, entry in read_entries(transaction, live.difference(keys.values())).items()
        for path in last_paths(entry)
        if (path + os.sep).startswith(places)
    }
    report.missing = [text_to_path(path) for path in sorted(gone.union(overwritten))]
    if not prune or not report.missing:
        return
    elsewhere = {key for path, key in keys.items() if path not in gone}
    copies: dict[int, list[str]] = {}
    for path in gone:
        if keys[path] in elsewhere:
            copies.setdefault(keys[path], []).append(path)
    if copies:
        transaction.run("forget_files", paths=[path for paths in copies.values() for path in paths])
        writer.store([without_files(entry, copies[key]) for key, entry in read_entries(transaction, copies).items()])
    lost = {keys[path] for path in gone}.union(overwritten.values()) - elsewhere
    report.pruned = len(lost)
    set_aside(writer, lost, UNTIL_INGESTED, f"pruning of {len(lost)} song(s) whose files are missing")
