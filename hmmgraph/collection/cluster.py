"""Analysis on other machines."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from hmmgraph.errors import InputError, ServerError


@contextmanager
def cluster(scheduler: str | None) -> Iterator[Executor | None]:
    """The executor of the Dask scheduler at this address, or None for None. Workers must see the same paths."""
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install hmmgraph with its 'cluster' extra") from error
    try:
        client = Client(scheduler, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ServerError(f"cannot reach a Dask scheduler at {scheduler}") from error
    with client:
        yield client.get_executor(pure=False)
