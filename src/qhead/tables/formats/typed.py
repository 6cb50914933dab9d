"""Formats whose cells have types: JSON, Parquet and Excel workbooks."""

import json
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from qhead.base.errors import QheadError, suggest
from qhead.tables.formats.rows import PREVIEW_ROWS, Row, cell_text, open_text, text_encoding


def read_json_records(path: Path) -> Iterator[Row]:
    """The keys, then the values of each object."""
    records = _json_values(path)
    preview = list(islice(records, PREVIEW_ROWS))
    objects = [record for _, record in preview if isinstance(record, dict)]
    if not objects:
        raise QheadError(f"{path} holds no JSON objects. Write one on each line, or one list.")
    keys = list(dict.fromkeys(key for record in objects for key in record))
    yield Row(0, list(map(cell_text, keys)))
    for line, record in chain(preview, records):
        is_object = isinstance(record, dict)
        yield Row(line, [cell_text(record.get(key)) for key in keys] if is_object else None)


def _json_values(path: Path) -> Iterator[tuple[int, Any]]:
    # Numbers keep their spelling, as they do in a CSV file.
    decode = json.JSONDecoder(parse_int=str, parse_float=str).decode
    with open_text(path, text_encoding(path)) as lines:
        is_first = True
        for line, text in enumerate(lines, start=1):
            if not text.strip():
                continue
            if is_first and text.lstrip().startswith("["):
                with _naming_damage(path, "list of JSON objects"):
                    yield from enumerate(decode(text + "".join(lines)), start=1)
                return
            is_first = False
            try:
                yield line, decode(text)
            except (json.JSONDecodeError, RecursionError):
                yield line, None


def read_parquet(path: Path) -> Iterator[Row]:
    """The column names, then the rows."""
    import pyarrow.parquet

    with (
        _naming_damage(path, "Parquet file"),
        pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file,
    ):
        yield Row(0, file.schema_arrow.names)
        line = 0
        for batch in file.iter_batches(PREVIEW_ROWS):
            for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                line += 1
                yield Row(line, list(map(cell_text, values)))


def read_workbook(path: Path, sheet: str | None) -> tuple[str | None, Iterator[Row]]:
    """The rows of `sheet`, or of the first of the longest sheets, named if there was a choice."""
    from openpyxl import load_workbook

    with _naming_damage(path, "xlsx workbook"), warnings.catch_warnings(action="ignore"):
        book = load_workbook(BytesIO(path.read_bytes()), read_only=True, data_only=True)
    sheets = {page.title: page for page in book.worksheets}

    def read(name: str) -> Iterator[Row]:
        sheets[name].reset_dimensions()  # some programs record a wrong size
        with _naming_damage(path, "xlsx workbook"):
            for line, values in enumerate(sheets[name].iter_rows(values_only=True), start=1):
                yield Row(line, list(map(cell_text, values)))

    def length(name: str) -> int:
        return sum(any(row.cells or ()) for row in islice(read(name), PREVIEW_ROWS))

    sheet = sheet or max(sheets, key=length)
    if sheet not in sheets:
        raise QheadError(f"{path} has no sheet {sheet}. {suggest(sheet, sheets)}")
    return sheet if len(sheets) > 1 else None, read(sheet)


@contextmanager
def _naming_damage(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    # Broken XML is a SyntaxError, and a part missing from a workbook is a KeyError.
    except (ValueError, OSError, KeyError, SyntaxError, BadZipFile, zlib.error) as error:
        raise QheadError(f"{path} is not a readable {kind} ({error}). Export it again.") from None
