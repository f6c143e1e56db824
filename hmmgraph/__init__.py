"""A music tagger that learns your vocabulary from your collection. Start with `Collection`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hmmgraph.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        # `from hmmgraph import weights` asks here first, and must go on to import the submodule.
        if name[0].isupper() or name in ("__all__", "cluster", "cookbook", "save_playlist"):
            return getattr(import_module("hmmgraph.api"), name)
        raise AttributeError(f"module 'hmmgraph' has no attribute '{name}'")
