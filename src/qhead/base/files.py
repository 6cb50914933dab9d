"""Stored files. The same values give the same bytes, so DVC reruns nothing needlessly."""

import csv
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qhead.base.errors import QheadError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_json(path: Path, value: Any) -> None:
    """Strict JSON: an undefined number must already be None."""
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]], columns: Iterable[str] = ()) -> None:
    """Write rows under `columns`, then any other keys in the order that they first appear."""
    rows = list(rows)
    header = list(dict.fromkeys([*columns, *(key for row in rows for key in row)]))
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(csv_cell, header))
        writer.writerows([csv_cell(row.get(key)) for key in header] for row in rows)


def csv_cell(value: Any) -> str:
    """Numbers to six figures, undefined as empty, and text that a spreadsheet will not run."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.6g}"
    text = str(value)
    is_number = text.lstrip("+-").replace(".", "", 1).isdigit()
    return f"'{text}" if text.startswith(FORMULA_STARTS) and not is_number else text


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path for a new file or folder, which becomes `target` only once it is whole."""
    if target.exists() and not (target.is_file() or target.is_dir()):
        yield target  # a pipe or a device is written to, never replaced
        return
    target = target.resolve()  # and a link keeps pointing at it
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        if target.is_dir():
            if not draft.is_dir():
                raise QheadError(f"{target} is a folder. Name a file to write to.")
            shutil.rmtree(target)
        draft.replace(target)


def file_digest(*files: Path) -> str:
    """A hash of the files' bytes, in this order."""
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


def cache_folder() -> Path:
    """Where downloads and embeddings are kept, shared by all of a user's studies."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("QHEAD_CACHE") or user_cache_path("qhead"))
