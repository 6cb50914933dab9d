"""One way to read every format, in bounded memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import mode

import pandas as pd

from qhead.base.errors import QheadError
from qhead.tables import names
from qhead.tables.formats.delimited import read_delimited
from qhead.tables.formats.header import column_names, find_start
from qhead.tables.formats.rows import PREVIEW_ROWS, Row
from qhead.tables.formats.typed import read_json_records, read_parquet, read_workbook
from qhead.tables.limits import MAX_FILE_BYTES, MAX_ROWS

CHUNK_CELLS = 200_000
SELF_DESCRIBING = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], read_json_records),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
}
WORKBOOKS = (".xlsx", ".xlsm")
UNSUPPORTED = (".xls", ".xlsb", ".ods", ".numbers", ".gz", ".bz2", ".xz", ".zip", ".pkl", ".npy")


@dataclass(frozen=True)
class Table:
    """An opened file. Its `rows` can be read once; each is as wide as `columns`, or malformed."""

    path: Path
    sheet: str | None
    columns: list[str]
    has_header: bool
    preview: pd.DataFrame  # the first rows, which `rows` gives again
    rows: Iterator[Row]

    def __str__(self) -> str:
        return f"{self.path}, sheet {self.sheet}" if self.sheet else str(self.path)

    def find(self, name: str) -> str:
        return names.find(name, self.columns, self)

    def chunks(
        self, rows: Iterator[Row], columns: Sequence[str], size: int = 0
    ) -> Iterator[pd.DataFrame]:
        """`columns` of `rows` as text, indexed by line. A malformed row's cells are missing."""
        while chunk := list(islice(rows, size or CHUNK_CELLS // len(self.columns) + 1)):
            yield _frame(chunk, self.columns, columns)

    def filled_rows(self) -> Iterator[Row]:
        """The rows that are not blank, up to the most that a study takes."""
        for count, row in enumerate(filter(is_filled, self.rows)):
            if count == MAX_ROWS:
                raise QheadError(f"{self} has over {MAX_ROWS:,} rows. Use a sample of them.")
            yield row


def open_table(
    path: Path, wanted: Sequence[str] = (), sheet: str | None = None, *, any_size: bool = False
) -> Table:
    """`wanted` are names that the header is expected to hold, which helps to find it."""
    if not path.is_file():
        raise QheadError(f"There is no file {path}. Check the path.")
    if path.stat().st_size > MAX_FILE_BYTES and not any_size:
        raise QheadError(f"{path} is over {MAX_FILE_BYTES // 2**30} GiB. Use a sample of it.")
    suffix = path.suffix.lower()
    if suffix in UNSUPPORTED:
        raise QheadError(f"{path}: unpack or save it as CSV, TSV, JSON Lines, Parquet or xlsx.")
    if suffix in WORKBOOKS:
        sheet, rows = read_workbook(path, sheet)
    elif sheet:
        raise QheadError(f"{path} is not a workbook, so it has no sheet {sheet}. Remove that key.")
    else:
        rows = (
            SELF_DESCRIBING[suffix](path)
            if suffix in SELF_DESCRIBING
            else read_delimited(path, wanted)
        )

    head = list(islice(rows, PREVIEW_ROWS))
    filled = [(row.line, row.cells) for row in head if row.cells and any(row.cells)]
    if not filled:
        raise QheadError(f"{path} is empty.")
    lines, grid = (list(part) for part in zip(*filled, strict=True))
    start, has_header = (0, True) if suffix in SELF_DESCRIBING else find_start(grid, wanted)
    header = grid[start] if has_header else []
    head = [row for row in head if row.line >= lines[start] + has_header]

    if suffix in WORKBOOKS:  # a sheet leaves out the empty cells that end a row
        width = max(map(len, grid[start:]))
        body: Iterator[Row] = (_resized(row, width) for row in chain(head, rows))
    else:
        width = len(header) or mode(map(len, grid[start:]))
        body = _checked(chain(head, rows), width, header)
    columns = column_names(header, width)
    preview = list(islice(body, PREVIEW_ROWS))
    first_rows = _frame(list(filter(is_filled, preview)), columns, columns).dropna()
    return Table(path, sheet, columns, has_header, first_rows, chain(preview, body))


def is_filled(row: Row) -> bool:
    return row.cells is None or any(row.cells)


def _checked(rows: Iterable[Row], width: int, header: list[str]) -> Iterator[Row]:
    """Mark rows with a wrong number of fields. An empty line is a row only of a lone column."""
    named = max((place for place, name in enumerate(header, start=1) if name), default=width)
    for row in rows:
        cells = row.cells
        if cells is None or len(cells) == width:
            yield row
        elif named <= len(cells) < width or (len(cells) > 1 and not any(cells)):
            yield _resized(row, width)
        elif any(cells):
            yield Row(row.line, None)


def _resized(row: Row, width: int) -> Row:
    return Row(row.line, [*(row.cells or ()), *[""] * width][:width])


def _frame(rows: list[Row], columns: list[str], chosen: Sequence[str]) -> pd.DataFrame:
    places = {column: place for place, column in enumerate(columns)}
    cells = {
        column: [row.cells[places[column]] if row.cells else None for row in rows]
        for column in chosen
    }
    return pd.DataFrame(cells, index=pd.Index([row.line for row in rows], name="line"), dtype="str")
