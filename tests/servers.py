"""A throw-away Neo4j for tests. It never is the server that NEO4J_* names."""

import os
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import docker
import requests

from hmmgraph.server.address import DEFAULT_USERNAME, Address
from hmmgraph.server.jars import NEO4J_VERSION
from hmmgraph.server.managed import ManagedServer
from hmmgraph.server.settings import REPORTS

VARIANTS = {"": {}, "cypher25": {"db.query.default_language": "CYPHER_25"}}


@contextmanager
def running_server(folder: Path) -> Iterator[Address]:
    """A container where a Docker engine answers, and otherwise a managed server with `folder` as its home.

    HMMGRAPH_TEST_NEO4J=cypher25 makes Cypher 25 its default language. HMMGRAPH_TEST_URI and HMMGRAPH_TEST_PASSWORD
    name a server to use instead, whose contents the tests destroy.
    """
    if uri := os.environ.get("HMMGRAPH_TEST_URI"):
        yield Address(uri, DEFAULT_USERNAME, os.environ["HMMGRAPH_TEST_PASSWORD"])
        return
    variant = os.environ.get("HMMGRAPH_TEST_NEO4J", "")
    if variant not in VARIANTS:
        raise ValueError("HMMGRAPH_TEST_NEO4J can only be cypher25; name any other server by HMMGRAPH_TEST_URI")
    with _container(VARIANTS[variant]) if _docker_answers() else _managed(folder, VARIANTS[variant]) as address:
        yield address


def image_variable(key: str) -> str:
    """The environment variable by which Neo4j's Docker image takes a key of neo4j.conf."""
    return "NEO4J_" + key.replace("_", "__").replace(".", "_")


def _docker_answers() -> bool:
    try:
        with closing(docker.from_env(timeout=5)) as client:
            return client.info().get("OSType") == "linux"
    except (docker.errors.DockerException, requests.RequestException):
        return False


@contextmanager
def _container(overrides: dict[str, str]) -> Iterator[Address]:
    from testcontainers.community.neo4j import Neo4jContainer

    password = secrets.token_hex(16)
    container = Neo4jContainer(f"neo4j:{NEO4J_VERSION}-community", username=DEFAULT_USERNAME, password=password)
    for key, value in (dict.fromkeys(REPORTS, "false") | overrides).items():
        container.with_env(image_variable(key), value)
    with container:
        yield Address(container.get_connection_url(), DEFAULT_USERNAME, password)


@contextmanager
def _managed(folder: Path, overrides: dict[str, str]) -> Iterator[Address]:
    server = ManagedServer(folder, overrides=overrides)
    try:
        yield server.start()
    finally:
        server.stop()
