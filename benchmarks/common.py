"""What the benchmarks share: the data sets, throw-away collections and tables."""

import csv
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hmmgraph import Address, Collection, ManagedServer
from hmmgraph.downloads import cache_folder

DATA = Path(os.environ.get("HMMGRAPH_DATA") or Path(__file__).parents[2] / "shared" / "data")
SETS = ("moods", "emotions")


def set_folder(name: str) -> Path:
    """A folder with `audio/` and `tags.csv`: the one named, or that set under HMMGRAPH_DATA."""
    folder = Path(name) if (Path(name) / "tags.csv").exists() else DATA / name
    if not (folder / "tags.csv").exists():
        raise SystemExit(f"skipped: there is no {folder / 'tags.csv'}; set HMMGRAPH_DATA")
    return folder.resolve()


def set_rows(name: str) -> list[dict[str, str]]:
    with (set_folder(name) / "tags.csv").open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


def set_files(name: str) -> list[Path]:
    """A set's audio, in the order of its table."""
    return [set_folder(name) / row["file"] for row in set_rows(name)]


@contextmanager
def own_server(home: Path | None = None) -> Iterator[Address]:
    """A managed server, in a temporary home unless one is given. `NEO4J_*` plays no part."""
    with tempfile.TemporaryDirectory() as temporary:
        server = ManagedServer(home or Path(temporary))
        try:
            yield server.start()
        finally:
            server.stop()


@contextmanager
def ingested(name: str) -> Iterator[Collection]:
    """A set as a collection. Its home is kept in the download cache, so the audio is analysed once."""
    folder = set_folder(name)
    with own_server(cache_folder() / "benchmarks" / folder.name) as address, Collection(address=address) as collection:
        collection.ingest(folder / "audio", tags=folder / "tags.csv", progress=True)
        yield collection


def run_command(address: Address, *arguments: object) -> str:
    """Run hmmgraph in a new process on this server, and give what it printed."""
    login = {"NEO4J_URI": address.uri, "NEO4J_USERNAME": address.username, "NEO4J_PASSWORD": address.password}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")} | login
    command = [sys.executable, "-m", "hmmgraph", *map(str, arguments)]
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout


def hardware() -> str:
    return f"{os.cpu_count()} cores, {platform.machine()} {platform.system()}, Python {platform.python_version()}"


def print_markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print(flush=True)
