"""Formats whose cells have types, each read by its own library."""

import re
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from math import prod
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from qhead.base.errors import QheadError, suggest
from qhead.tables.cells import cell_text
from qhead.tables.formats.text import PREVIEW_ROWS, Row, read_lines
from qhead.tables.limits import MIN_ROWS, check_size
from qhead.tables.splitting import SPLIT_SPELLINGS


def read_parquet(path: Path) -> Iterator[pd.DataFrame]:
    from pyarrow.parquet import ParquetFile

    with _naming_damage(path, "Parquet file"), ParquetFile(path, pre_buffer=False) as file:
        check_size(path, len(file.schema_arrow))
        yield from (batch.to_pandas(ignore_metadata=True) for batch in file.iter_batches(4096))


def read_arff(path: Path, encoding: str | None) -> pd.DataFrame:
    import arff

    with _naming_damage(path, "ARFF file", arff.ArffException):
        content = arff.load(read_lines(path, encoding))
    types = dict(content["attributes"])
    check_size(path, len(types))
    nominal = {name: "category" for name, values in types.items() if isinstance(values, list)}
    return pd.DataFrame(content["data"], columns=list(types)).astype(nominal)


def read_libsvm(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
    """The format leaves zeros out, so a `wanted` feature that never occurs is all zeros."""
    from sklearn.datasets import load_svmlight_file

    with _naming_damage(path, "LIBSVM file", OverflowError), path.open("rb") as file:
        features, labels = load_svmlight_file(file, zero_based=True)
    used = np.unique(features.indices)
    check_size(path, len(used), len(labels))
    frame = pd.DataFrame(features[:, used].toarray(), columns=[f"feature_{n}" for n in used])
    absent = [name for name in wanted if name.startswith("feature_") and name not in frame]
    return frame.reindex(columns=[*frame, *absent], fill_value=0).assign(label=labels)


def read_npz(path: Path) -> pd.DataFrame:
    """The arrays side by side. Names such as `X_train` and `X_test` give a column of splits."""
    parts = defaultdict(list)
    with _naming_damage(path, "npz archive", TypeError), np.load(BytesIO(path.read_bytes())) as npz:
        for key, array in npz.items():
            words = re.split("_", key)
            split = next((word for word in words if word.lower() in SPLIT_SPELLINGS), "")
            name, width = "_".join(w for w in words if w != split), prod(array.shape[1:])
            check_size(path, width, len(array))
            columns = [f"{name}_{n + 1}" for n in range(width)] if width > 1 else [name]
            parts[split].append(pd.DataFrame(array.reshape(-1, width), columns=columns))
        if any(len(set(map(len, arrays))) > 1 for arrays in parts.values()):
            raise ValueError("its arrays differ in length")
        frames = {split: pd.concat(arrays, axis=1) for split, arrays in parts.items()}
        splits = (frame.assign(split=split) if split else frame for split, frame in frames.items())
        return pd.concat(splits)


def read_workbook(path: Path, sheet: str | None) -> tuple[str | None, Iterator[Row]]:
    """The rows of `sheet`, or of the visible one with a table, named if there are others."""
    from openpyxl import load_workbook

    with _naming_damage(path, "xlsx workbook"), warnings.catch_warnings(action="ignore"):
        book = load_workbook(BytesIO(path.read_bytes()), read_only=True, data_only=True)
    sheets = {page.title: page for page in book.worksheets}

    def read(name: str) -> Iterator[Row]:
        sheets[name].reset_dimensions()  # some programs record a wrong size
        with _naming_damage(path, "xlsx workbook"):
            for line, values in enumerate(sheets[name].iter_rows(values_only=True), start=1):
                yield line, list(map(cell_text, values))

    if not sheet:
        visible = [name for name, page in sheets.items() if page.sheet_state == "visible"]
        rows = {n: sum(any(c or ()) for _, c in islice(read(n), PREVIEW_ROWS)) for n in visible}
        if len(tables := [name for name in visible if rows[name] > MIN_ROWS]) > 1:
            raise QheadError(f"{path} has tables on {', '.join(tables)}. Name one with --sheet.")
        sheet = max(visible, key=rows.__getitem__)
    if sheet not in sheets:
        raise QheadError(f"{path} has no sheet {sheet}. {suggest(sheet, sheets)}")
    return sheet if len(sheets) > 1 else None, read(sheet)


@contextmanager
def _naming_damage(path: Path, kind: str, other: type[Exception] = ValueError) -> Iterator[None]:
    # Broken XML is a SyntaxError, and a part missing from a workbook is a KeyError.
    damage = (ValueError, OSError, EOFError, KeyError, SyntaxError, BadZipFile, zlib.error, other)
    try:
        yield
    except QheadError:
        raise
    except damage as error:
        raise QheadError(f"{path} is not a readable {kind} ({error}). Export it again.") from None
