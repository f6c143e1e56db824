"""Speed beside the peers, on the same files in one run: `python -m benchmarks.speed TRACKS [TABLE...]`.

TRACKS is a folder of full-length Ogg files at CD rate, which ffmpeg transcodes once. Tables: throughput, commands.
We are timed as whole commands against a running server. Each peer gets a process on each core, and in throughput
its start-up is left out.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
import psutil

from benchmarks import peers
from benchmarks.common import hardware, own_server, print_markdown, run_command, set_files, set_folder
from hmmgraph import Address
from hmmgraph.audio.decode import Recording
from hmmgraph.downloads import cache_folder
from hmmgraph.synthetic import write_wav

FORMATS = {"mp3": ["-b:a", "192k"], "flac": [], "ogg": ["-c", "copy"], "m4a": ["-b:a", "192k", "-aac_coder", "fast"]}
# A peer's time is linear in the files, so it gets a sample: this many clips, and this many tracks.
_PEER_FILES = {"musicnn": (20, 2), "bliss": (120, 8), "musly": (120, 16)}
_SHORTEST = 200


def run(address: Address, *arguments: object) -> float:
    start = time.perf_counter()
    run_command(address, *arguments)
    return time.perf_counter() - start


def ingest_afresh(address: Address, *arguments: object) -> float:
    run(
        address,
        "cypher",
        "--write",
        "MATCH (n) WHERE NOT (n:HgLock OR n:HgMigration OR n:HgCollection) DETACH DELETE n",
    )
    run(address, "cypher", "--write", "MATCH (c:HgCollection) SET c.state = '{}'")
    return run(address, "ingest", *arguments)


def transcoded(tracks: Path, suffix: str) -> list[Path]:
    """80 distinct full tracks: eight are encoded, and each is copied from ten starting points 2 s apart."""
    folder = cache_folder() / "benchmarks" / "tracks" / suffix
    if not folder.exists():
        (unfinished := folder.with_suffix(".part")).mkdir(parents=True, exist_ok=True)
        encoded, ffmpeg = folder.with_name(f"encoded.{suffix}"), ["ffmpeg", "-v", "error", "-y"]
        for track in islice((t for t in sorted(tracks.glob("*.ogg")) if Recording(t).duration >= _SHORTEST), 8):
            subprocess.run([*ffmpeg, "-i", track, *FORMATS[suffix], encoded], check=True)
            for start in range(10):
                copy = unfinished / f"{track.stem}-{start}.{suffix}"
                subprocess.run([*ffmpeg, "-i", encoded, "-ss", str(2 * start), "-c", "copy", copy], check=True)
        unfinished.replace(folder)
    return sorted(folder.iterdir())


def share_read(file: Path) -> float:
    before = psutil.Process().io_counters().read_chars
    Recording(file).excerpt()
    return float((psutil.Process().io_counters().read_chars - before) / file.stat().st_size)


def peer_rate(peer: str, files: list[Path], most: int) -> float:
    """Files a second. Every core gets the same sample, so that none waits for another."""
    cores = os.cpu_count() or 1
    sample = files[:: len(files) * cores // most][: max(1, most // cores)]
    rate = len(sample) * cores / peers.run_peer(peer, [file for file in sample for _ in range(cores)], processes=cores)
    heard, usual = (np.mean([Recording(file).duration for file in some]) for some in (sample, files[::10]))
    return float(rate if peer == "musly" else rate * heard / usual)  # the other two hear whole files


def throughput(address: Address, tracks: Path) -> None:
    clips = set_files("moods")
    inputs = {"30 s clips, MP3": clips} | {f"full tracks, {suffix}": transcoded(tracks, suffix) for suffix in FORMATS}
    tags, rows = ["--tags", set_folder("moods") / "tags.csv"], []
    ingest_afresh(address, *clips[:100], *tags)  # a server that has been in use
    for name, files in inputs.items():
        rate = {peer: peer_rate(peer, files, _PEER_FILES[peer][files is not clips]) for peer in peers.PEERS}
        for profile in ("default", "fast"):
            rate[profile] = len(files) / ingest_afresh(address, *files, *tags * (files is clips), "--profile", profile)
        ratios = [rate["default"] / rate["musicnn"], rate["fast"] / rate["bliss"], rate["fast"] / rate["musly"]]
        cells = [*(f"{value:.1f}" for value in rate.values()), *(f"{ratio:.1f}x" for ratio in ratios)]
        rows.append([f"{len(files)} {name}", *cells, f"{share_read(files[0]):.1f}"])
    ratios_header = ["`default` / musicnn", "`fast` / bliss", "`fast` / Musly"]
    print_markdown(["songs a second", *peers.PEERS, "`default`", "`fast`", *ratios_header, "bytes read / size"], rows)


def commands(address: Address, tracks: Path) -> None:
    def median(*arguments: object) -> float:
        return float(np.median([run(address, *arguments) for _ in range(3)]))

    moods, times = set_folder("moods"), {}
    ingest_afresh(address, moods / "audio", "--tags", moods / "tags.csv")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        clip = write_wav(folder / "clip.wav", Recording(set_files("emotions")[0]).excerpt().clip(-1, 1))
        times["--help"], times["tag clip.wav"] = median("--help"), median("tag", clip)
        peer = [str(peers.peer_python()), "-m", "musicnn.tagger", str(clip), "--model", "MSD_musicnn"]
        peer += ["--topN", "5", "--print"]
        for _ in range(2):  # the first run fills its caches
            start = time.perf_counter()
            subprocess.run(peer, env=os.environ | peers.ENVIRONMENT, check=True, capture_output=True)
            theirs = time.perf_counter() - start
        song = set_files("moods")[0]
        others: list[list[object]] = [["info"], ["search", "genre:jazz"], ["similar", song], ["playlist", song]]
        others += [["accept", song, "--tag", "mood:dusty"], ["check"], ["export", "--format", "csv"]]
        times |= {str(arguments[0]): median(*arguments) for arguments in others}
        for slow in ("evaluate --leave-one-out", "evaluate", "rebuild"):
            times[slow] = run(address, *slow.split())
        times["backup"] = run(address, "backup", folder / "backup.zip")
        times["restore"] = run(address, "restore", folder / "backup.zip", "--replace")
        (library := folder / "library").mkdir()
        noise = np.random.default_rng(0).uniform(-0.5, 0.5, 60_000)
        for number in range(10_000):
            write_wav(library / f"{number}.wav", noise[number : number + 50_000])
        ingest_afresh(address, library, "--profile", "fast")
        times["ingest again, 10,000 unchanged files"] = median("ingest", library)
    print_markdown(["command", "seconds"], ([f"`{name}`", f"{seconds:.2f}"] for name, seconds in times.items()))
    print(f"musicnn's own command takes {theirs:.1f} s for the clip: {theirs / times['tag clip.wav']:.1f}x as long.")


if __name__ == "__main__":
    print(hardware())
    with own_server() as server:
        for table in (throughput, commands):
            if table.__name__ in (sys.argv[2:] or [table.__name__]):
                table(server, Path(sys.argv[1]))
