"""The pinned jars that make up Neo4j Community and its Browser, and their place in the download cache."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from hmmgraph.downloads import cache_folder, fetch, matches

NEO4J_VERSION = "2026.08.1"
BROWSER_VERSION = "5.24.0"
PINS = Path(__file__).with_name("jars.txt")
PARALLEL_DOWNLOADS = 8

log = logging.getLogger("hmmgraph")


@dataclass(frozen=True)
class Jar:
    """One Maven artifact. `coordinate` is `group:artifact:version`, with `:classifier` where it has one."""

    coordinate: str
    size: int = 0
    sha256: str = ""

    @property
    def url(self) -> str:
        """Its address in `HMMGRAPH_MAVEN_MIRROR`, or in Maven Central."""
        from jgo import MAVEN_CENTRAL_URL

        repository = os.environ.get("HMMGRAPH_MAVEN_MIRROR", "").strip() or MAVEN_CENTRAL_URL
        group, artifact, version, *classifier = self.coordinate.split(":")
        name = "-".join([artifact, version, *classifier])
        return "/".join([repository.rstrip("/"), *group.split("."), artifact, version, f"{name}.jar"])

    @property
    def path(self) -> Path:
        """Where it is cached."""
        return cache_folder() / "neo4j" / f"{self.coordinate.replace(':', '-')}.jar"


def pinned_jars() -> list[Jar]:
    """The class path, in order."""
    rows = (line.split() for line in PINS.read_text(encoding="utf-8").splitlines() if not line.startswith("#"))
    return [Jar(coordinate, int(size), sha256) for coordinate, size, sha256 in rows]


def provision(jars: list[Jar]) -> list[Path]:
    """Download those of `jars` that are absent from the cache or damaged, and return the paths of all."""
    with ThreadPoolExecutor(PARALLEL_DOWNLOADS) as pool:
        sound = list(pool.map(lambda jar: matches(jar.path, jar.sha256), jars))
    if missing := [jar for jar, present in zip(jars, sound, strict=True) if not present]:
        _download(missing)
    return [jar.path for jar in jars]


def _download(jars: list[Jar]) -> None:
    from tqdm import tqdm

    total = sum(jar.size for jar in jars)
    log.info("Downloading Neo4j Community %s (%.0f MB) to %s", NEO4J_VERSION, total / 1e6, jars[0].path.parent)
    pool = ThreadPoolExecutor(PARALLEL_DOWNLOADS)
    try:
        sizes = {pool.submit(fetch, jar.url, jar.sha256, jar.path): jar.size for jar in jars}
        with tqdm(total=total, desc="Neo4j", unit="B", unit_scale=True, leave=False, disable=None) as bar:
            for download in as_completed(sizes):
                download.result()
                bar.update(sizes[download])
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
