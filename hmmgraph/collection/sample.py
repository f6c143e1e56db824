"""Reading validated songs into memory."""

from collections.abc import Sequence

import numpy as np

from hmmgraph.arrays import Floats
from hmmgraph.collection.base import Snapshot
from hmmgraph.graph.database import value
from hmmgraph.graph.points import read_points
from hmmgraph.graph.recordings import Song, read_songs
from hmmgraph.model.corpus import Corpus
from hmmgraph.model.entry import Labels, album_key

_SAMPLE = 2000
_SAMPLE_OF_A_FACET = 500


def corpus_of(songs: Sequence[Song]) -> Corpus:
    return Corpus(
        np.array([song.key for song in songs], np.int64),
        [song.artist or song.id for song in songs],
        np.array([album_key(song.artist, song.album) for song in songs], np.int64),
        [Labels(song.tags, song.rejected) for song in songs],
    )


def first_songs(snapshot: Snapshot, count: int, facet: str | None = None) -> list[int]:
    """The lowest keys of songs, or of those that speak on `facet`. Keys are hashes, so this is a fair sample."""
    bearers = snapshot.sums[facet].songs if facet in snapshot.sums else 0
    if facet is not None and bearers < snapshot.state.songs / 10:
        return sorted(value(snapshot.database, "bearers", facet=facet))[:count]
    return value(snapshot.database, "first_songs", count=count, facet=facet)


def calibration_sample(snapshot: Snapshot) -> tuple[Corpus, Floats]:
    """The songs with the lowest ids, enough of each sparse facet, and their points."""
    database = snapshot.database
    keys = set(first_songs(snapshot, _SAMPLE))
    for name, facet in snapshot.sums.items():
        if snapshot.state.songs > _SAMPLE and facet.songs / snapshot.state.songs < _SAMPLE_OF_A_FACET / _SAMPLE:
            keys.update(first_songs(snapshot, _SAMPLE_OF_A_FACET, name))
    corpus = corpus_of(list(read_songs(database, sorted(keys)).values()))
    return corpus, read_points(database, snapshot.space, corpus.keys).points
