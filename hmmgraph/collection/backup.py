"""Carrying a whole collection between servers."""

from hmmgraph.audio.walk import path_to_text
from hmmgraph.collection.atomic import replacing
from hmmgraph.collection.base import AnyPath, as_paths
from hmmgraph.collection.rebuild import Rebuilding
from hmmgraph.errors import CollectionError, InputError
from hmmgraph.graph.archive import Backup, read_archive, verify_archive, version_of, write_archive
from hmmgraph.graph.transfer import dump, load


class BackingUp(Rebuilding):
    def backup(self, file: AnyPath) -> Backup:
        """Write the collection, with its analyses and decisions, to one file. It overwrites only another backup."""
        [path] = as_paths(file)
        if path.is_file() and path.stat().st_size and version_of(path) is None:
            raise InputError(f"{path_to_text(path)} exists and is not a backup; choose another name")
        with replacing(path) as draft:
            with self._database.locked(settled=True):
                write_archive(draft, dump(self._database))
            try:
                return verify_archive(draft).counts
            except InputError as error:
                raise CollectionError("the collection is damaged; run 'hmmgraph rebuild' before a backup") from error

    def restore(self, file: AnyPath, *, replace: bool = False) -> Backup:
        """Load a backup into an empty collection, or with `replace` over this one. No audio is read.

        The whole file is verified first. If a restore is interrupted, run it again.
        """
        [path] = as_paths(file)
        contents = verify_archive(path)
        load(self._database, contents, read_archive(path), overwrite=replace)
        return contents.counts
