"""A person's own Cypher."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hmmgraph.collection.lookup import Lookup


@dataclass(frozen=True)
class Table:
    """A query's result. Nodes come as dictionaries of their properties."""

    columns: list[str]
    rows: list[dict[str, Any]]


class Querying(Lookup):
    def cypher(self, query: str, parameters: Mapping[str, Any] | None = None, *, write: bool = False) -> Table:
        """Run a query. Unless `write` is set, the server refuses any change."""
        if not write:
            return Table(*self._database.run_text(query, parameters or {}, write=False))
        with self._database.locked():
            table = Table(*self._database.run_text(query, parameters or {}, write=True))
            with self._database.transaction() as transaction:
                transaction.run("bump_revision")
        return table
