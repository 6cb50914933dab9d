"""What the reader of every format gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from qhead.base.errors import QheadError

PREVIEW_ROWS = 1000  # enough to judge a file's layout
PREVIEW_BYTES = 2**24
CODECS = {"utf_8": "utf_8_sig", "utf_16": "utf_16", "cp1252": "cp1252"}  # likeliest first


class Row(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str] | None  # None if the row is malformed


def cell_text(value: object) -> str:
    """A typed cell as a CSV file would hold it. Lists and objects count as blank."""
    if value is None or isinstance(value, list | dict) or value != value:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    # JSON can hold half of a surrogate pair, which no encoder accepts.
    return str(value).encode(errors="replace").decode().strip()


def text_encoding(path: Path) -> str:
    with path.open("rb") as file:
        head = bytearray(file.read(PREVIEW_BYTES))
        while not head[-2:].isascii() and (more := file.read(2)):  # end on a whole character
            head += more
    # Tables are fuller of symbols than the prose that the default threshold and ranking suit.
    fits = from_bytes(head, cp_isolation=list(CODECS), threshold=0.5, preemptive_behaviour=False)
    if not fits:
        raise _undecodable(path)
    return CODECS[min((fit.encoding for fit in fits), key=list(CODECS).index)]


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[Iterator[str]]:
    try:
        with path.open(encoding=encoding) as file:
            yield file
    except UnicodeError:
        raise _undecodable(path) from None


def _undecodable(path: Path) -> QheadError:
    return QheadError(f"{path} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
