"""A person's decisions as journalled writes, and their undoing."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from hmmgraph.errors import CollectionError, InputError
from hmmgraph.graph.database import value
from hmmgraph.graph.recordings import read_entries
from hmmgraph.graph.writer import Writer
from hmmgraph.model.entry import UNTIL_INGESTED, Claim, Entry
from hmmgraph.vocabulary import MAX_TAGS_PER_SONG


def decide(
    writer: Writer,
    summary: str,
    old: Mapping[int, Entry],
    new: Sequence[Entry],
    *,
    files: Mapping[int, Sequence[str]] | None = None,
    renames: dict[str, str] | None = None,
) -> None:
    """Store `new` entries and journal the way back to `old`. A decision that changes nothing leaves no trace."""
    changed = [entry for entry in new if entry != old.get(entry.key)]
    if changed or renames is not None:
        before = [old.get(entry.key) or replace(entry, person=Claim(), removed=UNTIL_INGESTED) for entry in changed]
        people = {entry.key: [entry.person.to_json(), entry.removed] for entry in before}
        writer.journal(summary, {"people": people, "renames": None if renames is None else writer.state.renames})
    if changed or files or renames is not None:
        writer.store(new, files=files, renames=renames)


def judged(entry: Entry, tags: frozenset[str], rejected: frozenset[str]) -> Entry:
    """The entry after a person said yes to `tags` and no to `rejected`."""
    was = entry.person
    person = replace(was, tags=(was.tags | tags) - rejected, rejected=(was.rejected - tags) | rejected)
    if max(len(person.tags), len(person.rejected)) > MAX_TAGS_PER_SONG:
        raise InputError(f"a song can have at most {MAX_TAGS_PER_SONG} tags")
    return replace(entry, person=person, removed="")


def set_aside(writer: Writer, keys: Iterable[int], reason: str, summary: str) -> None:
    old = read_entries(writer.transaction, keys)
    decide(writer, summary, old, [replace(entry, removed=reason) for entry in old.values()])


def rename(writer: Writer, mapping: Mapping[str, str], summary: str) -> int:
    """Rename tags on every song, and in whatever files and tables say from now on. Gives the number of songs."""
    keys: set[int] = set()
    for tag in mapping:
        bearers = value(writer.transaction, "keys_by_tag", tag=tag)
        if not bearers:
            raise InputError(f"no song has the tag '{tag}'; 'hmmgraph info --tags' lists them")
        keys.update(bearers)
    renames = {**mapping, **{first: mapping.get(last, last) for first, last in writer.state.renames.items()}}
    count = len(keys)
    old = read_entries(writer.transaction, keys.union(value(writer.transaction, "removed_keys")))
    new = [replace(entry, person=entry.person.renamed(mapping)) for entry in old.values()]
    decide(writer, summary, old, new, renames={first: last for first, last in renames.items() if first != last})
    return count


def undo_last(writer: Writer) -> str:
    """Take back the latest decision and give its summary. What ingest has learnt since then stays."""
    rows = writer.transaction.run("pop_journal")
    if not rows:
        raise CollectionError("there is nothing to undo")
    inverse = json.loads(rows[0]["inverse"])
    people = {int(key): was for key, was in inverse["people"].items()}
    keys, renames, current = set(people), inverse["renames"], writer.state.renames
    for tag in () if renames is None else renames.keys() | current.keys():
        if renames.get(tag) != current.get(tag):
            keys.update(value(writer.transaction, "keys_by_tag", tag=current.get(tag, tag)))
    entries = [
        replace(entry, person=Claim.from_json(people[key][0]), removed=people[key][1]) if key in people else entry
        for key, entry in read_entries(writer.transaction, keys).items()
    ]
    writer.store(entries, renames=renames)
    return str(rows[0]["summary"])
