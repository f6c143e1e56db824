"""What files, tables and a person have said about a recording, and the tags that follow from it."""

import hashlib
import json
from collections.abc import Iterable, KeysView, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from hmmgraph.vocabulary import facet_of, fold

AUTOMATIC = "automatic"
BY_PERSON = "by a person"
"""Why an entry is removed, if no ingest may bring it back."""
UNTIL_INGESTED = "until ingested"


def key_of(song_id: str) -> int:
    """A song's id as an integer that sorts the same way."""
    return int(song_id[:15], 16)


def album_key(artist: str, album: str) -> int:
    """A number shared by the tracks of one album; 0 if there is no album."""
    if not album or fold(album).lstrip("[(<").startswith("unknown"):  # a ripper's placeholder
        return 0
    return key_of(hashlib.sha256(f"{fold(artist)}\n{fold(album)}".encode()).hexdigest())


@dataclass(frozen=True)
class Labels:
    """The validated tags of a song and those that a person rejected: all that it can vote with."""

    tags: frozenset[str] = frozenset()
    rejected: frozenset[str] = frozenset()

    @cached_property
    def by_facet(self) -> dict[str, list[str]]:
        grouped: dict[str, list[str]] = {}
        for tag in self.tags:
            grouped.setdefault(facet_of(tag), []).append(tag)
        return grouped

    @property
    def facets(self) -> KeysView[str]:
        """The facets in which it has a tag, and so counts against the others."""
        return self.by_facet.keys()

    @property
    def speaks_on(self) -> set[str]:
        """The facets in which it counts for or against any tag."""
        return self.facets | set(map(facet_of, self.rejected))


@dataclass(frozen=True)
class Claim:
    """What one file, table or person says about a recording."""

    tags: frozenset[str] = frozenset()
    automatic: frozenset[str] = frozenset()
    rejected: frozenset[str] = frozenset()
    title: str = ""
    artist: str = ""
    album: str = ""

    def to_json(self) -> dict[str, Any]:
        return {name: value if isinstance(value, str) else sorted(value) for name, value in vars(self).items() if value}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Claim":
        values: dict[str, Any] = {name: v if isinstance(v, str) else frozenset(v) for name, v in data.items()}
        return cls(**values)

    def __or__(self, other: "Claim") -> "Claim":
        """The tags of both, with this claim's title, artist and album where it has them."""
        values: dict[str, Any] = {
            name: (mine or getattr(other, name)) if isinstance(mine, str) else mine | getattr(other, name)
            for name, mine in vars(self).items()
        }
        return Claim(**values)

    def renamed(self, renames: Mapping[str, str]) -> "Claim":
        """This claim in other words. Where two tags merge and only one was rejected, the song keeps the result."""

        def rename(tags: Iterable[str]) -> frozenset[str]:
            return frozenset(renames.get(tag, tag) for tag in tags)

        tags = rename(self.tags)
        return Claim(tags, rename(self.automatic), rename(self.rejected) - tags, self.title, self.artist, self.album)


@dataclass(frozen=True)
class Entry:
    """A recording's record. Ingest changes only `claims`; a person changes only `person` and `removed`.

    `claims` are keyed by origin: `file:PATH`, `folder`, or `table:` and the paths of the table and of the file.
    """

    id: str
    duration: float
    claims: Mapping[str, Claim] = field(default_factory=dict)
    person: Claim = Claim()
    removed: str = ""

    @property
    def key(self) -> int:
        return key_of(self.id)

    def to_text(self) -> str:
        claims = {origin: claim.to_json() for origin, claim in self.claims.items()}
        return json.dumps(vars(self) | {"claims": claims, "person": self.person.to_json()}, sort_keys=True)

    @classmethod
    def from_text(cls, text: str) -> "Entry":
        data = json.loads(text)
        claims = {origin: Claim.from_json(claim) for origin, claim in data["claims"].items()}
        return cls(data["id"], data["duration"], claims, Claim.from_json(data["person"]), data["removed"])

    def resolve(self, renames: Mapping[str, str]) -> "Resolved":
        """What the graph shows. A person's word wins, then a table's, then a file's."""
        heard, sources = Claim(), dict[str, str]()
        for origin in sorted(self.claims, key=lambda origin: (origin.startswith("table:"), origin)):
            claim = self.claims[origin].renamed(renames)
            heard = claim | heard
            sources |= dict.fromkeys(claim.tags, "table" if origin.startswith("table:") else "file")
        sources |= dict.fromkeys(self.person.tags, "person")
        rejected = (heard.rejected | self.person.rejected) - self.person.tags
        labels = Labels() if self.removed else Labels(frozenset(sources) - rejected, rejected)
        sources, facets = {tag: sources[tag] for tag in labels.tags}, labels.facets
        guesses = () if self.removed else (heard.automatic | self.person.automatic) - rejected
        sources |= {tag: AUTOMATIC for tag in guesses if facet_of(tag) not in facets}
        kind = "removed" if self.removed else "song" if labels.tags else "candidate"
        return Resolved(kind, heard.title, heard.artist, heard.album, labels, sources)


class Resolved(NamedTuple):
    """An entry as the graph shows it. `kind` is song, candidate or removed; `sources` has automatic tags too."""

    kind: str
    title: str
    artist: str
    album: str
    labels: Labels
    sources: dict[str, str]
