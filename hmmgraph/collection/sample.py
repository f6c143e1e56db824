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


def calibration_sample(snapshot: Snapshot) -> tuple[Corpus, Floats]:
    """The songs with the lowest ids, enough of each sparse facet, and their points."""
    database = snapshot.database
    keys = set(value(database, "first_songs", count=_SAMPLE))
    for name, facet in snapshot.sums.items():
        if snapshot.state.songs > _SAMPLE and facet.songs / snapshot.state.songs < _SAMPLE_OF_A_FACET / _SAMPLE:
            keys.update(sorted(value(database, "bearers", facet=name))[:_SAMPLE_OF_A_FACET])
    corpus = corpus_of(list(read_songs(database, sorted(keys)).values()))
    return corpus, read_points(database, snapshot.space, corpus.keys).points
