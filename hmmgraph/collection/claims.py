"""How one ingest changes what files, folders and tables claim about recordings."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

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


def updated(entry: Entry | None, news: News, tables: Collection[str]) -> Entry | None:
    """The entry after an ingest that read `tables`. What a person decided is untouched."""
    for path, staged in news.read.items():
        entry = with_file(entry, path, staged)
    if entry is None:
        return None
    claims = {origin: claim for origin, claim in entry.claims.items() if not _outdated(origin, news, tables)}
    for table, rows in news.rows.items():
        claims |= {f"table:{table}\0{path}": claim for path, claim in rows.items()}
    if news.folder_tags is not None:
        claims["folder"] = Claim(news.folder_tags)
    return replace(entry, claims=claims)


def _outdated(origin: str, news: News, tables: Collection[str]) -> bool:
    kind, _, where = origin.partition(":")
    if kind == "file":
        return bool(news.read) and where not in news.files
    table, _, path = where.partition("\0")
    if kind != "table" or table not in tables:
        return False
    # A row that names a file by its old place matches nothing now, but nobody has deleted it.
    return path in news.seen or (table in news.rows and path not in news.files)
