"""Keeping duplicates, and the many tracks of one album, from outvoting everyone else."""

import numpy as np

from hmmgraph.arrays import Floats, Ints

DUPLICATE = 0.95
"""Songs whose vectors have a higher cosine are taken for one recording."""

_FULL_TRACKS = 3  # of an album, those nearest to the query count in full
_COMPARED = 256  # the songs nearest to the query are searched for duplicates
_FADE = 3


def crowd_weights(vectors: Floats, albums: Ints, order: Ints) -> Floats:
    """A weight in (0, 1] for each of `order`: rows of `vectors` and `albums`, nearest to the query first.

    Any number of copies weigh 1.2 songs at most, and an album 4.1.
    """
    weights = np.ones(len(order))
    albums = albums[order]
    if albums.any():
        by_album = np.argsort(albums, kind="stable")
        ranks = np.empty(len(order))
        ranks[by_album] = np.arange(len(order)) - albums[by_album].searchsorted(albums[by_album]) + 1
        weights = np.where(albums == 0, 1, np.minimum(_FULL_TRACKS / ranks, 1) ** _FADE)
    nearest = vectors[order[:_COMPARED]]
    twins = nearest @ nearest.T > DUPLICATE
    if np.count_nonzero(twins) > np.count_nonzero(twins.diagonal()):
        weights[:_COMPARED] /= (1.0 + np.tril(twins, -1).sum(axis=1)) ** _FADE
    return weights
