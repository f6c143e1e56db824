"""How one ingest changes what files, folders and tables claim about recordings."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from hmmgraph.audio.walk import text_to_path
from hmmgraph.collection.intake import with_file
from hmmgraph.graph.files import Staged
from hmmgraph.model.entry import Claim, Entry


@dataclass
class News:
    """What an ingest learnt about one recording. Paths are text."""

    files: list[str] = field(default_factory=list)  # all its files that are still there, or may be
    seen: list[str] = field(default_factory=list)  # those among the paths ingested
    read: dict[str, Staged] = field(default_factory=dict)  # those that are new or changed
    rows: dict[str, dict[str, Claim]] = field(default_factory=dict)  # by table, then by file
    folder_tags: frozenset[str] | None = None
    replaced: list[str] = field(default_factory=list)  # those that now hold other audio


def updated(entry: Entry | None, news: News, tables: Collection[str]) -> Entry | None:
    """The entry after an ingest that read `tables`. What a person decided is untouched."""
    for path, staged in news.read.items():
        entry = with_file(entry, path, staged)
    if entry is None:
        return None
    entry = without_files(entry, news.replaced)
    claims = {origin: claim for origin, claim in entry.claims.items() if not _outdated(origin, news, tables)}
    for table, rows in news.rows.items():
        claims |= {f"table:{table}\0{path}": claim for path, claim in rows.items()}
    if news.folder_tags is not None:
        claims["folder"] = Claim(news.folder_tags)
    return replace(entry, claims=claims)


def without_files(entry: Entry, paths: Iterable[str]) -> Entry:
    """The entry of a recording that these files no longer hold. What they said stands until another is read."""
    former = {f"file:{path}": f"earlier:{path}" for path in paths}
    return replace(entry, claims={former.get(origin, origin): claim for origin, claim in entry.claims.items()})


def last_paths(entry: Entry) -> list[str]:
    """Where a recording's files are or last were."""
    return [origin.partition(":")[2] for origin in entry.claims if origin.startswith(("file:", "earlier:"))]


def _outdated(origin: str, news: News, tables: Collection[str]) -> bool:
    kind, _, where = origin.partition(":")
    if kind in ("file", "earlier"):
        return bool(news.read) and (kind == "earlier" or where not in news.files)
    table, _, path = where.partition("\0")
    if kind != "table":
        return False
    if table not in tables:  # unless it has moved, as it does with its library
        successors = [other for other in news.rows if PurePath(other).name == PurePath(table).name]
        return bool(successors) and not text_to_path(table).exists()
    # A row that names a file by its old place matches nothing now, but nobody has deleted it.
    return path in news.seen or (table in news.rows and path not in news.files)
