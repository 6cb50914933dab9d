"""Every vector computed so far, kept outside DVC so that no text is embedded twice."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qhead.base.errors import QheadError
from qhead.base.files import cache_folder

SCHEMA = """
CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB, truncated INTEGER);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value INTEGER);
"""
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
            query = f"SELECT * FROM vectors WHERE digest IN ({','.join('?' * len(wanted))})"
            for digest, vector, truncated in self._database.execute(query, [*wanted]).fetchall():
                yield Embedded(wanted[digest], np.frombuffer(vector, "<f4"), bool(truncated))

    def add(self, batch: Iterable[Embedded]) -> None:
        """Keep all of a batch or, if interrupted, none. A vector once stored never changes."""
        rows = [(_digest(text), vector.astype("<f4").tobytes(), cut) for text, vector, cut in batch]
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)

    def facts(self) -> dict[str, Any]:
        """What only loading the encoder could otherwise tell."""
        return dict(self._database.execute("SELECT name, value FROM facts"))

    def remember(self, **facts: int | None) -> None:
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO facts VALUES (?, ?)", facts.items())


def store_path(revision: str, max_tokens: int | None, pooling: str) -> Path:
    key = _digest(json.dumps([revision, max_tokens, pooling])).hex()
    return cache_folder() / "embeddings" / f"{key}.sqlite"


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS)) as database:
            database.execute("PRAGMA page_size = 16384")  # several vectors a page
            database.executescript(SCHEMA)
            yield Store(database)
    except sqlite3.DatabaseError as error:
        raise QheadError(
            f"The store of embeddings {path} cannot be used: {error}. It is only a cache: "
            "delete it, or set QHEAD_CACHE to another folder."
        ) from None


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
