"""The connection: named queries, the writer's lock, and the driver's errors as one clear line."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

import neo4j
from neo4j import exceptions, graph

from hmmgraph.errors import InputError, ServerError
from hmmgraph.graph.queries import named_queries
from hmmgraph.server.address import Address

logger = logging.getLogger("hmmgraph")
logging.getLogger("neo4j").addHandler(logging.NullHandler())  # the driver logs what it also raises

Row = dict[str, Any]


class Runner(Protocol):
    """Runs a named query: the database for a read, a transaction for a read or a write."""

    def run(self, name: str, /, **parameters: Any) -> list[Row]: ...


def value(runner: Runner, name: str, /, **parameters: Any) -> Any:
    """The result of a query that returns one row with one column."""
    [row] = runner.run(name, **parameters)
    [result] = row.values()
    return result


class Database:
    """A Neo4j database. It is safe to share between threads. `round_trips` counts queries by name."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.round_trips: Counter[str] = Counter()
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        try:
            self._driver = neo4j.GraphDatabase.driver(
                address.uri,
                auth=(address.username, address.password),
                connection_timeout=4,
                connection_acquisition_timeout=5,
                liveness_check_timeout=60,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (ValueError, exceptions.ConfigurationError) as error:
            raise ServerError("NEO4J_URI is not a Neo4j address such as bolt://localhost:7687") from error

    def close(self) -> None:
        self._driver.close()

    def run(self, name: str, /, **parameters: Any) -> list[Row]:
        """Run a named query that only reads."""
        with self._session(write=False) as session:
            return self.rows(session, name, parameters)

    def rows(self, through: neo4j.Session | neo4j.Transaction, name: str, parameters: Row) -> list[Row]:
        self.round_trips[name] += 1
        with self._translated():
            return [dict(zip(row.keys(), row, strict=True)) for row in through.run(named_queries()[name], parameters)]

    def run_text(self, text: str, parameters: Mapping[str, Any], *, write: bool) -> tuple[list[str], list[Row]]:
        """Run any statement in a transaction of its own; give its columns and rows. The server enforces `write`."""
        with self._session(write=write) as session:
            try:
                result = session.run(text, dict(parameters))
                return list(result.keys()), [_plain(dict(row.items())) for row in result]
            except exceptions.ClientError as error:
                if isinstance(error, exceptions.AuthError):
                    raise
                if error.code in ("Neo.ClientError.Statement.AccessMode", "Neo.ClientError.Security.Forbidden"):
                    advice = "" if write else "; add --write to allow changes"
                    raise InputError(f"the server does not allow this query{advice}") from error
                raise InputError(f"Neo4j refused the query: {_first_line(error)}") from error

    def alter(self, name: str) -> None:
        """Run a named query outside any transaction, as schema changes need."""
        with self._session(write=True) as session:
            self.rows(session, name, {})

    @contextmanager
    def locked(self, *, settled: bool = False) -> Iterator[None]:
        """Be the only writer, on any machine. The server frees the lock if this process dies.

        `settled` is for a block that only reads: it also waits for the last commit of a writer that died.
        """
        notice = threading.Timer(3, logger.info, ["Waiting for another command that is changing the collection."])
        notice.daemon = True
        with self._session(write=True) as session:
            held = session.begin_transaction(timeout=0)
            notice.start()
            try:
                self.rows(held, "lock", {})
                if settled:
                    self.rows(held, "bump_revision", {})  # never committed
            finally:
                notice.cancel()
            yield

    @contextmanager
    def transaction(self) -> Iterator["Transaction"]:
        """A write transaction that commits when the block ends, and rolls back if it raises."""
        with self._session(write=True) as session:
            transaction = Transaction(self, session)
            yield transaction
            transaction.commit()

    @contextmanager
    def _session(self, *, write: bool) -> Iterator[neo4j.Session]:
        mode = neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS
        with (
            self._translated(),
            self._driver.session(
                database=self.address.database, default_access_mode=mode, bookmark_manager=self._bookmarks
            ) as session,
        ):
            yield session

    @contextmanager
    def _translated(self) -> Iterator[None]:
        where = f"Neo4j at {self.address.uri}"
        try:
            yield
        except exceptions.AuthError as error:
            raise ServerError(f"{where} refused the user name or password") from error
        except exceptions.Neo4jError as error:
            raise ServerError(f"{where} failed: {_first_line(error)}") from error
        except exceptions.DriverError as error:
            raise ServerError(f"cannot reach {where}; check that it is running, and try again") from error


class Transaction:
    """Named queries that are written together. After `commit`, the next query begins a new transaction."""

    def __init__(self, database: Database, session: neo4j.Session) -> None:
        self.database = database
        self._session = session
        self._open: neo4j.Transaction | None = None

    def run(self, name: str, /, **parameters: Any) -> list[Row]:
        if self._open is None:
            self._open = self._session.begin_transaction(timeout=0)
        return self.database.rows(self._open, name, parameters)

    def commit(self) -> None:
        if self._open is not None:
            self._open.commit()
            self._open = None


def _plain(item: Any) -> Any:
    """Nodes as their properties, relationships as their type and properties, and a path as those in turn."""
    if isinstance(item, graph.Path):
        steps = zip(item.relationships, item.nodes[1:], strict=True)
        return _plain([item.start_node, *(part for step in steps for part in step)])
    if isinstance(item, graph.Relationship):
        return {"type": item.type} | dict(item)
    if isinstance(item, dict | graph.Node):
        return {name: _plain(one) for name, one in item.items()}
    return [_plain(one) for one in item] if isinstance(item, list) else item


def _first_line(error: exceptions.Neo4jError) -> str:
    return (error.message or str(error)).strip().partition("\n")[0]
