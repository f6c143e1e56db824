"""Bringing files and their tags into the collection."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path

from hmmgraph.audio.walk import find_audio, path_to_text, text_to_path
from hmmgraph.collection.base import AnyPath, as_paths
from hmmgraph.collection.intake import read_and_stage, tag_fields
from hmmgraph.collection.merging import IngestReport, Tables, merge, report_missing
from hmmgraph.collection.rebuild import Rebuilding
from hmmgraph.errors import CollectionError
from hmmgraph.graph.files import StoredFile, read_files
from hmmgraph.graph.state import State, read_state
from hmmgraph.model.entry import Claim
from hmmgraph.model.profile import profile_named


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
            merge(writer, stored, seen, tables, folders, report)
            report_missing(writer, stored, seen, roots, report, prune)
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
            if excludes is not None:  # keep what another ingest has added meanwhile
                added = [glob for glob in writer.state.excludes if glob not in state.excludes + excludes]
                changes["excludes"] = excludes + added
            held = writer.state.profile
            if "profile" in changes and held and (writer.state.fitted or writer.state.building or name is None):
                if name not in (None, held.name):
                    raise CollectionError(
                        f"this collection has the {held.name} profile; switch with 'hmmgraph rebuild --profile {name}'"
                    )
                del changes["profile"], changes["stored_as"]
            writer.update(**changes)
        return writer.state


def _read_tables(
    sources: Sequence[Path], seen: Mapping[str, Path], stored: Mapping[str, StoredFile], report: IngestReport
) -> Tables:
    if not sources:
        return {}
    from hmmgraph.audio.tables import read_tag_source

    names = {path.name for path in seen.values()}
    others = (text_to_path(path) for path in stored if path not in seen)
    # The old place of a file that has just moved must not make its name ambiguous.
    files = [*seen.values(), *(path for path in others if path.name not in names or os.path.lexists(path))]
    tables: Tables = {}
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
