"""What every descriptor does before it measures anything."""

from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from hmmgraph.arrays import Floats


def at_level(samples: Floats, level: float, *, length: int) -> Floats:
    """`samples` as float32 with no offset and a root mean square of `level`, repeated up to `length` if shorter."""
    samples = np.asarray(samples, dtype=np.float32)
    if len(samples) < length:
        samples = np.resize(samples, length)
    peak = max(float(samples.max()), -float(samples.min()), 1e-30)
    samples = samples / peak  # first, so that the squares neither overflow nor vanish
    samples -= samples.mean()
    samples *= level / max(float(np.sqrt(samples @ samples / len(samples))), 1e-6)
    return samples


@cache
def _prepare() -> ThreadpoolController:
    """Prepare this process for analysis, once, and return the handle on its BLAS."""
    # After freeing a large block, glibc keeps smaller ones for reuse: that spares each clip thousands of page faults.
    np.empty(30 << 20, dtype=np.uint8)
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """Keep matrix products on the calling thread: they are small, and callers analyse one song on each core."""
    return _prepare().limit(limits=1, user_api="blas")
