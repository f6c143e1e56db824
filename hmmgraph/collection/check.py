"""Verifying the graph."""

from hmmgraph.collection.lookup import Lookup
from hmmgraph.errors import CollectionError
from hmmgraph.graph.invariants import faults
from hmmgraph.graph.state import read_state


class Checking(Lookup):
    def check(self) -> list[str]:
        """A line for each invariant that fails; `rebuild` mends them. It changes nothing, and writers wait for it."""
        with self._database.locked(settled=True):
            state = read_state(self._database)
            found = list(faults(self._database, state))
        try:
            self._current_descriptors(state)
        except CollectionError:
            found.append("the descriptors are of another version than this hmmgraph computes")
        return found
