"""Validated songs in memory, for cross-validation."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hmmgraph.arrays import Bools, Floats, Ints
from hmmgraph.model.entry import Labels
from hmmgraph.model.profile import Profile
from hmmgraph.model.source import ArraySource
from hmmgraph.model.space import Space
from hmmgraph.model.sums import add_songs
from hmmgraph.model.tagger import Tagger
from hmmgraph.vocabulary import facet_of


@dataclass(frozen=True)
class Corpus:
    """A row for each song, in the order of their keys. A song with no artist has its id there."""

    keys: Ints
    artists: list[str]
    albums: Ints
    labels: list[Labels]

    def take(self, rows: Ints) -> "Corpus":
        return Corpus(
            self.keys[rows], [self.artists[r] for r in rows], self.albums[rows], [self.labels[r] for r in rows]
        )

    def folds(self, count: int) -> Ints:
        """Each song's fold, by a hash of its artist, so that no artist is in two."""
        return np.array([int(hashlib.sha256(artist.encode()).hexdigest(), 16) % count for artist in self.artists])

    def tagger(self, profile: Profile, space: Space, points: Floats) -> Tagger:
        """The tagger that a graph of these songs, at these points, would be."""
        source = ArraySource(space, points, self.labels, self.albums)
        return Tagger(profile, space, source, add_songs({}, space.vectors(points), self.labels))


def label_matrices(labels: Sequence[Labels], tags: Sequence[str]) -> tuple[Bools, Bools]:
    """By (song, tag): whether the song has the tag, and whether it is evidence either way."""
    column = {tag: at for at, tag in enumerate(tags)}
    names, facets = np.unique([facet_of(tag) for tag in tags], return_inverse=True)
    truth, known = np.zeros((2, len(labels), len(tags)), bool)
    for row, song in enumerate(labels):
        truth[row, [column[tag] for tag in song.tags if tag in column]] = True
        known[row] = np.array([name in song.facets for name in names], bool)[facets]
        known[row, [column[tag] for tag in song.rejected if tag in column]] = True
    return truth, known
