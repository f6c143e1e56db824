"""Fixtures for a real Neo4j, synthetic music and the command line. No test can reach a user's collection."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from hmmgraph import Collection
from hmmgraph.cli import run
from hmmgraph.graph.database import Database
from hmmgraph.graph.points import drop_indexes
from hmmgraph.synthetic import write_collection
from tests.servers import running_server


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NEO4J_")]:
            patch.delenv(name)
        patch.setenv("HMMGRAPH_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def server(own_environment, tmp_path_factory):
    """The address of this test process's Neo4j."""
    with running_server(tmp_path_factory.mktemp("server")) as address:
        yield address


def wipe(address):
    database = Database(address)
    database.run_text("MATCH (n) DETACH DELETE n", {}, write=True)
    drop_indexes(database)
    database.close()


@pytest.fixture
def address(server, monkeypatch):
    """An empty database, which `NEO4J_*` names for commands and subprocesses."""
    wipe(server)
    monkeypatch.setenv("NEO4J_URI", server.uri)
    monkeypatch.setenv("NEO4J_USERNAME", server.username)
    monkeypatch.setenv("NEO4J_PASSWORD", server.password)
    return server


@pytest.fixture
def collection(address):
    with Collection(address=address) as empty:
        yield empty


@pytest.fixture(scope="session")
def music(tmp_path_factory):
    """A folder with tags.csv and audio/GENRE-NN.wav: four genres of 6 tagged and 2 untagged clips. Do not change it."""
    return write_collection(tmp_path_factory.mktemp("music"), tagged=6, untagged=2, seconds=4).parent


@pytest.fixture(scope="session")
def threads():
    """An executor that spares a test the start of worker processes."""
    with ThreadPoolExecutor(1) as executor:
        yield executor


@pytest.fixture
def stocked(collection, music, threads):
    """`music` under the fast profile: 24 songs and 8 candidates."""
    collection.ingest(music / "audio", tags=music / "tags.csv", profile="fast", executor=threads)
    return collection


@pytest.fixture(scope="session")
def data():
    """The folder of real tagged music."""
    folder = Path(os.environ.get("HMMGRAPH_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("no evaluation data: set HMMGRAPH_DATA")
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys):
    """Runs a command in this process and checks its exit status."""

    def command(*arguments, status=0):
        capsys.readouterr()
        outcome = Outcome(run([str(argument) for argument in arguments]), *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return command


HMMGRAPH = [sys.executable, "-m", "hmmgraph"]
"""The command, for subprocesses."""
