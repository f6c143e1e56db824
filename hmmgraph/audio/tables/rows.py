"""What every reader of a tag source yields, and the way in for its bytes."""

from pathlib import Path
from typing import NamedTuple

from hmmgraph.errors import InputError

MAX_SOURCE_BYTES = 256 * 2**20


class Row(NamedTuple):
    """What a source says about one file."""

    tags: frozenset[str] = frozenset()
    automatic: frozenset[str] = frozenset()
    rejected: frozenset[str] = frozenset()
    artist: str = ""
    title: str = ""
    album: str = ""

    def merged(self, other: "Row") -> "Row":
        return Row(
            self.tags | other.tags,
            self.automatic | other.automatic,
            self.rejected | other.rejected,
            self.artist or other.artist,
            self.title or other.title,
            self.album or other.album,
        )


class Entry(NamedTuple):
    line: int  # 0 where the source has no lines to speak of
    name: str  # the file, as the source spells it
    row: Row


def read_bytes(source: Path) -> bytes:
    try:
        if source.stat().st_size > MAX_SOURCE_BYTES:
            raise InputError(f"it is larger than {MAX_SOURCE_BYTES >> 20} MB; split it into several files")
        return source.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {source.name}: {error.strerror}") from error


def read_text(source: Path) -> str:
    """The text of a UTF-8 file, with every line ending as a line feed."""
    data = read_bytes(source)
    fix = "save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8'; a playlist, as M3U8)"
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; {fix}") from error
    if "\0" in text:
        raise InputError(f"it is not UTF-8 text; {fix}")
    return text.replace("\r\n", "\n").replace("\r", "\n")
