"""A full disk and a killed server. A limit on the size of a process's files stands in for the disk."""

import shutil
import sys

import psutil
import pytest

from hmmgraph import Collection, ManagedServer, ServerError
from tests.faults.commands import finished, is_gone, started, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")


def test_a_full_disk_leaves_every_file_as_it_was(collection, music, tmp_path, cli):
    collection.ingest(shutil.copy(music / "audio" / "folk-01.wav", tmp_path), profile="fast")
    cli("backup", tmp_path / "backup")
    cli("export", "--output", tmp_path / "all.csv")
    collection.accept("folk-01", tags=["genre:folk"])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for command, status in (
        (["backup", tmp_path / "backup"], 1),
        (["export", "--output", tmp_path / "all.csv"], 1),
        (["write", "--yes"], 3),
    ):
        with started("-B", "-m", "hmmgraph", *command, program=[sys.executable]) as process:
            psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (100, 100))
            ended, _, err = finished(process)
        assert (ended, "File too large" in err, "Traceback" in err) == (status, True, False), err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_confirmed_writes_outlive_a_server_that_runs_out_of_disk_and_is_killed(music, tmp_path, threads, cli):
    server, clips = ManagedServer(tmp_path), sorted((music / "audio").iterdir())
    try:
        with Collection(address=server.start()) as collection:
            collection.ingest(clips[:4], profile="fast")
            collection.accept(clips[0], tags=["first"])
            java = psutil.Process(server.status().pid)
            log = max(path.stat().st_size for path in tmp_path.glob("*/data/transactions/neo4j/*"))
            java.rlimit(psutil.RLIMIT_FSIZE, (log + 100_000, log + 100_000))
            with pytest.raises(ServerError):
                collection.ingest(clips, executor=threads)
        assert server.stop()

        with Collection(address=server.start()) as collection:
            assert collection.check() == []
            collection.accept(clips[1], tags=["second"])
            java = psutil.Process(server.status().pid)
            with started("ingest", music / "audio", "--home", tmp_path) as process:
                until(lambda: collection.cypher("MATCH (f:HgFile) RETURN count(f) AS n").rows[0]["n"] > 4)
                java.kill()
                status, _, err = finished(process)
            assert (status, err.count("\n"), err[:7]) == (1, 1, "error: "), err
            until(lambda: is_gone(java))

        cli("check", "--home", tmp_path)
        with Collection(tmp_path) as collection:
            assert collection.ingest(clips, executor=threads).analysed < len(clips) - 4
            assert (collection.info().tags, len(collection.songs())) == ({"first": 1, "second": 1}, len(clips))
            assert collection.check() == []
    finally:
        server.stop()
