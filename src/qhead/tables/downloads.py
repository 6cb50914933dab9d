"""Pinned files of the published corpora, from their addresses or from QHEAD_DATA."""

import csv
import os
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pooch

from qhead.base.errors import QheadError
from qhead.base.files import cache_folder
from qhead.base.progress import progress

TIMEOUT_SECONDS = 30
RETRIES = 2


class PinnedFile(NamedTuple):
    name: str  # its place under QHEAD_DATA and in the cache
    address: str
    sha256: str


def data_folder() -> Path | None:
    """The user's own folder of corpora. When there is one, nothing is downloaded."""
    folder = os.environ.get("QHEAD_DATA")
    return Path(folder).expanduser() if folder else None


def fetch(file: PinnedFile) -> Path:
    """The path of a copy that has the pinned checksum."""
    folder = data_folder()
    return _checked(file, folder / file.name) if folder else _downloaded(file)


def read_unquoted(file: PinnedFile, **options: Any) -> pd.DataFrame:
    """A tab-separated file whose quotation marks belong to the text."""
    return pd.read_csv(fetch(file), sep="\t", quoting=csv.QUOTE_NONE, na_filter=False, **options)


def _checked(file: PinnedFile, path: Path) -> Path:
    remedy = f"Save {file.address} there, or unset QHEAD_DATA to download it."
    if not path.is_file():
        raise QheadError(f"QHEAD_DATA is set, but {path} is missing. {remedy}")
    if pooch.file_hash(str(path)) != file.sha256:
        raise QheadError(f"{path} does not have the SHA-256 {file.sha256}. {remedy}")
    return path


def _downloaded(file: PinnedFile) -> Path:
    cache = cache_folder() / "corpora"
    store = pooch.create(
        cache,
        base_url="",
        registry={file.name: file.sha256},
        urls={file.name: file.address},
        retry_if_failed=RETRIES,
    )
    try:
        # pooch tests the bar's truth value, which tqdm refuses to give without a total.
        with progress(None, file.name, total=1, unit="B", unit_scale=True) as bar:
            downloader = pooch.HTTPDownloader(progressbar=bar, timeout=TIMEOUT_SECONDS)
            return Path(store.fetch(file.name, downloader=downloader))
    except (OSError, ValueError) as error:  # requests raises the first, a wrong checksum the second
        raise QheadError(
            f"Could not download {file.address}: {error}\n"
            f"Try again, or save the file by hand as {cache / file.name}."
        ) from None
