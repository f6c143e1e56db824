"""A person's decisions: accepting and rejecting tags, renaming them, removing songs, and undoing any of it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hmmgraph.audio.walk import find_audio, path_to_text
from hmmgraph.collection import decisions
from hmmgraph.collection.base import Snapshot
from hmmgraph.collection.ingest import Ingesting
from hmmgraph.collection.intake import read_and_stage, refuse_skipped, tag_fields, with_file
from hmmgraph.collection.lookup import SongReference
from hmmgraph.collection.proposals import Request, make_query, propose
from hmmgraph.errors import InputError
from hmmgraph.graph.files import Staged, read_files, read_staged
from hmmgraph.graph.points import read_descriptors
from hmmgraph.graph.recordings import Song, read_entries, read_songs
from hmmgraph.graph.state import read_state
from hmmgraph.model.entry import BY_PERSON, key_of
from hmmgraph.vocabulary import fold, make_tag, parse_tag, split_values


@dataclass(frozen=True)
class Accepted:
    """A song as it is after a decision, and the tags that the decision accepted and rejected."""

    song: Song
    tags: list[str]
    rejected: list[str]


class Reviewing(Ingesting):
    def accept(
        self,
        song: "SongReference | None" = None,
        *,
        tags: Iterable[str] | None = None,
        reject: Iterable[str] = (),
        album: str | None = None,
        facet: str | None = None,
    ) -> list[Accepted]:
        """Validate `tags` and reject others for a song, an audio file, a folder or an `album`, in one transaction.

        If `tags` is None, each song gets the tags that would be proposed for it, in `facet` if that is given.
        With `facet`, a tag written without a facet is in that one.
        """
        if (song is None) == (album is None):
            raise InputError("name either a song or an album")
        rejected = _parse_tags(reject, facet or "")
        given = None if tags is None else _parse_tags(tags, facet or "")
        if both := rejected & (given or frozenset()):
            raise InputError(f"'{min(both)}' cannot be both accepted and rejected")
        ids, staged = self._targets(song, album)
        if given is None:
            chosen = self._read(lambda snapshot: _proposed(snapshot, ids, facet, rejected))
            if not rejected and not any(chosen.values()):
                raise InputError("no tag is likely enough to propose; name the right ones with --tag")
        else:
            chosen = {key_of(song_id): given for song_id in ids}
        with self._writing() as writer:
            old = read_entries(writer.transaction, chosen)
            entries, files = dict(old), dict[int, list[str]]()
            for path, read in staged.items():
                key = key_of(read.id)
                entries[key] = with_file(entries.get(key), path, read)
                files.setdefault(key, []).append(path)
            new = [decisions.judged(entries[key], accepted, rejected) for key, accepted in chosen.items()]
            what = new[0].resolve({}).title if len(new) == 1 else f"{len(new)} songs"
            decisions.decide(writer, f"review of {what}", old, new, files=files)
            songs = read_songs(writer.transaction, chosen)
        return [Accepted(songs[key], sorted(accepted), sorted(rejected)) for key, accepted in chosen.items()]

    def remove(self, song: SongReference) -> Song:
        """Take a song out of the graph and mend its neighbours. Ingest does not bring it back; `accept` does."""
        found = self.song(song)
        with self._writing() as writer:
            decisions.set_aside(writer, [found.key], BY_PERSON, f"removal of {found.title}")
        return found

    def rename(self, old: str | Iterable[str], new: str) -> int:
        """Rename a tag, or merge several, on every song and in every later ingest. Gives the number of songs."""
        target = parse_tag(new)
        mapping = dict.fromkeys(sorted(_parse_tags(old) - {target}), target)
        if not mapping:
            raise InputError(f"'{target}' already has that name")
        with self._writing() as writer:
            return decisions.rename(writer, mapping, f"renaming of {', '.join(mapping)} to {target}")

    def undo(self) -> str:
        """Take back the latest decision that still stands, and say what it was."""
        with self._writing() as writer:
            return decisions.undo_last(writer)

    def _targets(self, song: "SongReference | None", album: str | None) -> tuple[list[str], dict[str, Staged]]:
        """The ids that a decision is about, and by path what was read from any files among them."""
        if song is None:
            return [track.id for track in self.album(album or "")], {}
        if isinstance(song, Song) or not os.fspath(song) or not os.path.lexists(path := Path(song).expanduser()):
            return [self.song(song).id], {}
        state = self._settle(read_state(self._database), None, None, None)
        found = find_audio([path], state.excludes)
        texts = [path_to_text(file.path) for file in found]
        stored = read_files(self._database, texts)
        intake = read_and_stage(self._database, found, stored, self._current_descriptors(state), tag_fields(state))
        refuse_skipped(intake.skipped)
        staged = read_staged(self._database, texts)
        if path.is_dir():  # a folder does not bring back what a person removed from it
            entries = read_entries(self._database, [key_of(read.id) for read in staged.values()])
            removed = {entry.id for entry in entries.values() if entry.removed == BY_PERSON}
            staged = {text: read for text, read in staged.items() if read.id not in removed}
        if not staged:
            raise InputError(f"there is no audio in {path_to_text(path)}")
        return list(dict.fromkeys(read.id for read in staged.values())), staged


def _proposed(
    snapshot: Snapshot, ids: Sequence[str], facet: str | None, rejected: frozenset[str]
) -> dict[int, frozenset[str]]:
    keys, names = [key_of(song_id) for song_id in ids], snapshot.state.stored_as
    songs = read_songs(snapshot.database, keys)
    chosen = {}
    for song_id, key, *vectors in zip(
        ids, keys, *read_descriptors(snapshot.database, np.array(keys), names), strict=True
    ):
        song = songs.get(key)
        query = make_query(snapshot, song_id, dict(zip(names, vectors, strict=True)), song)
        proposed = frozenset(proposal.tag for proposal in propose(snapshot, query, Request(facet=facet)).tags)
        chosen[key] = proposed - rejected - (song.rejected if song else frozenset())
    return chosen


def _parse_tags(texts: str | Iterable[str], facet: str = "") -> frozenset[str]:
    """Tags as a person types them, one to a text or several with `;` between."""
    items = [item for text in ([texts] if isinstance(texts, str) else texts) for item in split_values(text) or [text]]
    return frozenset(parse_tag(item) if ":" in fold(item) else make_tag(facet, item) for item in items)
