"""Rewrite hmmgraph/server/jars.txt after a change to the versions in hmmgraph/server/jars.py.

Run it as `uv run python scripts/pin_neo4j.py`. Each jar is compared with the SHA-1 sum that its publisher uploaded.
"""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jgo
import pooch

from hmmgraph.server.jars import BROWSER_VERSION, NEO4J_VERSION, PARALLEL_DOWNLOADS, PINS, Jar

HEADER = "# Written by scripts/pin_neo4j.py: Maven coordinate, bytes, SHA-256.\n"


def coordinates(endpoint: str) -> list[str]:
    """The jars that `endpoint` needs at run time, itself included."""
    jars = (artifact for artifact in jgo.resolve(endpoint) if artifact.packaging == "jar")
    return [":".join(filter(None, [jar.groupId, jar.artifactId, jar.version, jar.classifier])) for jar in jars]


def pin(coordinate: str) -> str:
    """Download one jar into the cache and return its line."""
    jar = Jar(coordinate)
    published = Path(pooch.retrieve(f"{jar.url}.sha1", None)).read_text(encoding="ascii").split()[0]
    pooch.retrieve(jar.url, f"sha1:{published}", jar.path.name, jar.path.parent)
    content = jar.path.read_bytes()
    return f"{coordinate} {len(content)} {hashlib.sha256(content).hexdigest()}\n"


def main() -> None:
    pooch.get_logger().setLevel("ERROR")
    wanted = [*coordinates(f"org.neo4j:neo4j:{NEO4J_VERSION}"), f"org.neo4j.client:neo4j-browser:{BROWSER_VERSION}"]
    with ThreadPoolExecutor(PARALLEL_DOWNLOADS) as pool:
        lines = list(pool.map(pin, dict.fromkeys(wanted)))
    PINS.write_text(HEADER + "".join(lines), encoding="utf-8")
    print(f"Pinned {len(lines)} jars in {PINS}")


if __name__ == "__main__":
    main()
