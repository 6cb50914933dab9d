"""Every vector computed so far, kept outside DVC so that no text is embedded twice."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from qhead.base.errors import QheadError
from qhead.base.files import cache_folder
from qhead.features.encoder_settings import EncoderSettings

# Raise it with any change to how vectors are computed or kept, so that none from before is served.
VERSION = 2
SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB, checksum INTEGER)"
FACTS = b"facts"  # every other key is the hash of a text
LOCK_WAIT_SECONDS = 120
TEXTS_A_QUERY = 500


class Embedded(NamedTuple):
    text: str
    vector: NDArray[np.float32]
    truncated: bool


class Store:
    """One encoder's vectors, by the hash of their text. The texts themselves are not kept."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def find(self, texts: list[str]) -> Iterator[Embedded]:
        for start in range(0, len(texts), TEXTS_A_QUERY):
            wanted = {_digest(text): text for text in texts[start : start + TEXTS_A_QUERY]}
            for key, value in self._read([*wanted]).items():
                yield Embedded(wanted[key], np.frombuffer(value[:-1], "<f4"), bool(value[-1]))

    def fetch(self, texts: list[str]) -> Iterator[Embedded]:
        """As `find`, for distinct texts that were all added."""
        left = len(texts)
        for found in self.find(texts):
            left -= 1
            yield found
        if left:
            raise sqlite3.DatabaseError("it has lost entries")

    def add(self, batch: Iterable[Embedded]) -> None:
        self._write(
            {
                _digest(text): vector.astype("<f4").tobytes() + bytes([truncated])
                for text, vector, truncated in batch
            }
        )

    def facts(self) -> dict[str, Any]:
        """What only loading the encoder could otherwise tell."""
        return json.loads(self._read([FACTS]).get(FACTS, "{}"))

    def remember(self, **facts: int | None) -> None:
        self._write({FACTS: json.dumps(facts).encode()})

    def _read(self, keys: list[bytes]) -> dict[bytes, bytes]:
        """SQLite checks its own structure but not the values: a lost tail reads as zeros."""
        query = f"SELECT * FROM entries WHERE key IN ({','.join('?' * len(keys))})"
        rows = self._database.execute(query, keys).fetchall()
        for key, value, checksum in rows:
            if not isinstance(value, bytes) or crc32(key + value) != checksum:
                raise sqlite3.DatabaseError("it is damaged or cut short")
        return {key: value for key, value, _ in rows}

    def _write(self, entries: dict[bytes, bytes]) -> None:
        """Keep all or, if interrupted, none. An entry once stored never changes."""
        rows = [(key, value, crc32(key + value)) for key, value in entries.items()]
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?, ?)", rows)


def store_path(settings: EncoderSettings) -> Path:
    """The revision stands for the name, so a renamed folder keeps its vectors."""
    key = _digest(json.dumps(settings.model_dump(exclude={"name"}), sort_keys=True)).hex()
    return cache_folder() / "embeddings" / f"v{VERSION}-{key}.sqlite"


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS)) as database:
            database.execute("PRAGMA page_size = 16384")  # several vectors a page
            database.execute(SCHEMA)
            yield Store(database)
    except sqlite3.DatabaseError as error:
        raise QheadError(
            f"The store of embeddings {path} cannot be used: {error}. It is only a cache: "
            "delete it, or set QHEAD_CACHE to another folder."
        ) from None


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
