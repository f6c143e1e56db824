"""The order of review: next comes the song whose tags would tell the tag model the most about all that wait."""

import numpy as np

from hmmgraph.arrays import Floats, Ints
from hmmgraph.model.sums import Sums


def teaching_order(vectors: Floats, sums: Sums, facet: str | None, ridge: float, count: int) -> Ints:
    """`count` rows of `vectors`, each chosen as if those before it had been reviewed.

    It is greedy optimal design for ridge regression, and needs no guess at a song's tags: with Σ the posterior
    covariance of the weights, tagging x takes |X Σ x|² / (1 + xᵀ Σ x) off the summed variance of the predictions for X.
    With no facet named, the one with the most songs stands for all.
    """
    count, size = min(count, len(vectors)), vectors.shape[1]
    known = sums.get(facet) if facet is not None else max(sums.values(), key=lambda one: one.songs, default=None)
    precision = ridge * np.eye(size) + (known.gram[:-1, :-1] if known else 0)
    waiting = vectors.astype(float)
    spread = waiting @ np.linalg.inv(precision)  # a row Σ x for each song
    scatter = waiting.T @ waiting
    felt = spread @ scatter
    order: list[int] = []
    for _ in range(count):
        doubt = 1 + (spread * waiting).sum(axis=1)
        gain = (spread * felt).sum(axis=1) / doubt
        gain[order] = -1
        order.append(best := int(gain.argmax()))
        overlap = (spread @ waiting[best] / doubt[best])[:, None]
        spread, felt = spread - overlap * spread[best], felt - overlap * felt[best]
    return np.array(order, np.int64)
