"""Bringing files and their tags into the collection."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path

from hmmgraph.audio.walk import find_audio, path_to_text, text_to_path
from hmmgraph.collection.base import AnyPath, as_paths
from hmmgraph.collection.claims import News, updated
from hmmgraph.collection.decisions import set_aside
from hmmgraph.collection.intake import read_and_stage, tag_fields
from hmmgraph.collection.rebuild import Rebuilding
from hmmgraph.errors import CollectionError
from hmmgraph.graph.files import StoredFile, read_files, read_staged
from hmmgraph.graph.recordings import read_entries
from hmmgraph.graph.state import State, read_state
from hmmgraph.graph.writer import Writer
from hmmgraph.model.entry import UNTIL_INGESTED, Claim, key_of
from hmmgraph.model.profile import profile_named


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


class Ingesting(Rebuilding):
    def ingest(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        tags: AnyPath | Iterable[AnyPath] = (),
        profile: str | None = None,
        fields: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        include: Sequence[str] = (),
        folder_tags: Sequence[str] = (),
        prune: bool = False,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> IngestReport:
        """Add files and folders, and pick up what has changed in them.

        `tags` are tables, playlists or Rekordbox exports. `fields` (the embedded fields that count) and `exclude`
        (globs) are remembered; `include` forgets globs. `folder_tags` names a facet for each folder level below a path.
        `prune` takes out songs whose files below `paths` are gone. Analysis runs on `executor`, or on all cores.
        """
        roots, state = as_paths(paths), read_state(self._database)
        excludes = [glob for glob in dict.fromkeys([*state.excludes, *exclude]) if glob not in include]
        found = find_audio(roots, excludes)
        seen = {path_to_text(file.path): file.path for file in found}
        stored = read_files(self._database)
        report = IngestReport(files=len(found))
        tables = _read_tables(as_paths(tags), seen, stored, report)
        folders = _folder_tags(roots, seen, folder_tags)
        state = self._settle(state, profile, fields, excludes)
        descriptors = self._current_descriptors(state)
        intake = read_and_stage(
            self._database, found, stored, descriptors, tag_fields(state), executor=executor, progress=progress
        )
        report.analysed, report.skipped = intake.analysed, dict(sorted(intake.skipped.items()))
        with self._writing() as writer:
            if writer.state.stored_as != state.stored_as:
                raise CollectionError("another command changed the profile meanwhile; run this ingest again")
            stored = read_files(writer.transaction)
            _merge(writer, stored, seen, tables, folders, report)
            _report_missing(writer, stored, seen, roots, report, prune)
        self.calibrate()
        return report

    def _settle(
        self, state: State, name: str | None, fields: Sequence[str] | None, excludes: list[str] | None
    ) -> State:
        """Store the choices that later commands keep to."""
        changes: dict[str, object] = {} if excludes in (None, state.excludes) else {"excludes": excludes}
        if fields is not None:
            from hmmgraph.audio.embedded import check_fields

            changes["fields"] = list(check_fields(fields))
        if state.profile is None or name not in (None, state.profile.name):
            profile = profile_named(name or "default")
            changes |= {"profile": profile, "stored_as": [d.stored_as for d in self._descriptors(profile)]}
        if not changes:
            return state
        with self._writing() as writer:
            held = writer.state.profile
            if "profile" in changes and held and (writer.state.fitted or writer.state.building):
                if name not in (None, held.name):
                    raise CollectionError(
                        f"this collection has the {held.name} profile; switch with 'hmmgraph rebuild --profile {name}'"
                    )
                del changes["profile"], changes["stored_as"]
            writer.update(**changes)
        return writer.state


_Tables = dict[str, dict[str, Claim]]


def _read_tables(
    sources: Sequence[Path], seen: Mapping[str, Path], stored: Mapping[str, StoredFile], report: IngestReport
) -> _Tables:
    if not sources:
        return {}
    from hmmgraph.audio.tables import read_tag_source

    files = [*seen.values(), *(text_to_path(path) for path in stored if path not in seen)]
    tables: _Tables = {}
    for source in sources:
        table = read_tag_source(source, files)
        report.unmatched += [f"{path_to_text(Path(source.name))}: {row}" for row in table.unmatched]
        tables[path_to_text(source.resolve())] = {
            path_to_text(path): Claim(row.tags, row.automatic, row.rejected, row.title, row.artist, row.album)
            for path, row in table.rows.items()
        }
    return tables


def _folder_tags(roots: Sequence[Path], seen: Mapping[str, Path], facets: Sequence[str]) -> dict[str, frozenset[str]]:
    if not facets:
        return {}
    from hmmgraph.audio.tables import folder_tags

    folders = [root.resolve() for root in roots if root.is_dir()]
    return {
        text: folder_tags(path, root, facets)
        for root in folders
        for text, path in seen.items()
        if path.is_relative_to(root)
    }


def _merge(
    writer: Writer,
    stored: dict[str, StoredFile],
    seen: Mapping[str, Path],
    tables: _Tables,
    folders: Mapping[str, frozenset[str]],
    report: IngestReport,
) -> None:
    """Write the recordings of which there is news. Files that moved are dropped from `stored`."""
    transaction = writer.transaction
    live = writer.live_keys()
    keys = {path: key_of(file.id) for path, file in stored.items()}
    news: dict[int, News] = defaultdict(News)
    fresh = [path for path in seen if path in stored and (stored[path].pending or keys[path] not in live)]
    for path, staged in read_staged(transaction, fresh).items():
        news[keys[path]].read[path] = staged
    for table, rows in tables.items():
        for path in rows.keys() & keys.keys():
            news[keys[path]].rows.setdefault(table, {})[path] = rows[path]
    for path in seen.keys() & keys.keys() if tables or folders else ():
        song = news[keys[path]]
        song.seen.append(path)
        if path in folders:
            song.folder_tags = folders[path] | (song.folder_tags or frozenset())
    moved: list[str] = []
    for path, key in keys.items():
        if key in news:
            gone = news[key].read and path not in seen and not os.path.lexists(text_to_path(path))
            (moved if gone else news[key].files).append(path)

    old = read_entries(transaction, news)
    entries = []
    for key in sorted(news):
        entry = updated(old.get(key), news[key], tables)
        if entry and (entry != old.get(key) or any(stored[path].pending for path in news[key].read)):
            entries.append(entry)
            kind = entry.resolve(writer.state.renames).kind
            report.songs += key not in live and kind == "song"
            report.candidates += key not in live and kind == "candidate"
            report.updated += key in live and entry != old[key]
    transaction.run("forget_files", paths=moved)
    report.moved = len(moved)
    for path in moved:
        del stored[path]
    if entries or writer.state.building:
        writer.store(entries, files={key: list(song.read) for key, song in news.items()}, ingesting=True)


def _report_missing(
    writer: Writer,
    stored: Mapping[str, StoredFile],
    seen: Mapping[str, Path],
    roots: Sequence[Path],
    report: IngestReport,
    prune: bool,
) -> None:
    folders = tuple(path_to_text(root.resolve()).rstrip(os.sep) + os.sep for root in roots)
    gone = {
        path for path in stored.keys() - seen if path.startswith(folders) and not os.path.lexists(text_to_path(path))
    }
    if not gone:
        return
    live = writer.live_keys()
    gone = {path for path in gone if key_of(stored[path].id) in live}
    report.missing = [text_to_path(path) for path in sorted(gone)]
    if prune and gone:
        elsewhere = {file.id for path, file in stored.items() if path not in gone}
        writer.transaction.run("forget_files", paths=[path for path in gone if stored[path].id in elsewhere])
        lost = {key_of(stored[path].id) for path in gone if stored[path].id not in elsewhere}
        report.pruned = len(lost)
        set_aside(writer, lost, UNTIL_INGESTED, f"prune {len(lost)} songs whose files are missing")
