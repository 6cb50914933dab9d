"""One way to read every format: as chunks of text cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import mode

import pandas as pd

from qhead.base.errors import QheadError
from qhead.base.progress import progress
from qhead.tables import names
from qhead.tables.cells import as_text
from qhead.tables.formats import settle, typed
from qhead.tables.formats.text import PREVIEW_ROWS, Row, read_json, read_text
from qhead.tables.limits import MAX_FILE_BYTES, check_size
from qhead.tables.settings import Format

CHUNK_ROWS = 4096
TYPES = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
    **dict.fromkeys([".libsvm", ".svm", ".svmlight"], "libsvm"),
    **{".arff": "arff", ".npz": "npz"},
}
UNSUPPORTED = (".xls", ".xlsb", ".ods", ".numbers", ".gz", ".bz2", ".xz", ".zip", ".pkl", ".npy")


@dataclass(frozen=True)
class Table:
    """Its `chunks` can be read once. They are indexed by line, and a malformed row is all NaN."""

    source: Path | str
    format: Format
    columns: list[str]
    chunks: Iterator[pd.DataFrame]
    sheet: str | None = None
    categorical: Sequence[str] = ()  # as the file itself declares

    def __str__(self) -> str:
        return f"{self.source}, sheet {self.sheet}" if self.sheet else str(self.source)

    @property
    def in_memory(self) -> bool:
        return not isinstance(self.source, Path)

    def find(self, name: str) -> str:
        return names.find(name, self.columns, self)

    def read(self) -> pd.DataFrame:
        """The rows that are not blank, up to the most that a study takes."""
        if isinstance(self.source, Path) and self.source.stat().st_size > MAX_FILE_BYTES:
            raise QheadError(f"{self} is over {MAX_FILE_BYTES // 2**30} GiB. Use a sample of it.")
        parts: list[pd.DataFrame] = []
        with progress(None, Path(self.source).name, unit=" rows") as bar:
            for chunk in self.chunks:
                parts.append(chunk[(chunk != "").any(axis=1)])
                check_size(self, len(self.columns), sum(map(len, parts)))
                bar.update(len(chunk))
        if not sum(map(len, parts)):
            raise QheadError(f"{self} has no rows below its header.")
        return pd.concat(parts)


def open_table(
    path: Path,
    stated: Format,
    wanted: Sequence[str] = (),
    sheet: str | None = None,
    legacy_encoding: str | None = "cp1252",
) -> Table:
    """`wanted` are names that the header is expected to hold, which helps to find it."""
    if not path.is_file():
        raise QheadError(f"There is no file {path}. Check the path.")
    if path.suffix.lower() in UNSUPPORTED:
        raise QheadError(f"{path}: unpack or save it as CSV, TSV, JSON Lines, Parquet or xlsx.")
    format = stated.completed(type=TYPES.get(path.suffix.lower()))
    if sheet and format.type != "xlsx":
        raise QheadError(f"{path} is not a workbook, so it has no sheet {sheet}. Remove that key.")
    if format.type not in ("parquet", "npz", "xlsx"):
        encoding = format.encoding or settle.text_encoding(path, legacy_encoding)
        format = settle.text_layout(path, format.completed(encoding=encoding), wanted)
    match format.type:
        case "parquet":
            return typed_table(path, format, typed.read_parquet(path))
        case "npz":
            return typed_table(path, format, iter([typed.read_npz(path)]))
        case "arff":
            return typed_table(path, format, iter([typed.read_arff(path, format.encoding)]))
        case "libsvm":
            return typed_table(path, format, iter([typed.read_libsvm(path, wanted)]))
        case "xlsx":
            sheet, rows = typed.read_workbook(path, sheet)
            rows = islice(rows, format.skip, None)
        case "json":
            format, rows = format.completed(header=True, skip=0), read_json(path, format)
        case _:
            rows = read_text(path, format)
    return _table_of_rows(path, format, rows, wanted, sheet)


def typed_table(source: Path | str, format: Format, frames: Iterator[pd.DataFrame]) -> Table:
    first = next(frames, pd.DataFrame())
    check_size(source, first.shape[1])
    columns = column_names(list(map(str, first.columns)), first.shape[1])

    def chunks(line: int = 1) -> Iterator[pd.DataFrame]:
        for frame in chain([first], frames):
            yield as_text(frame).set_axis(columns, axis=1).set_axis(range(line, line + len(frame)))
            line += len(frame)

    declared = [
        name for name, kind in zip(columns, first.dtypes, strict=True) if kind == "category"
    ]
    return Table(source, format, columns, chunks(), categorical=declared)


def _table_of_rows(
    path: Path, format: Format, rows: Iterator[Row], wanted: Sequence[str], sheet: str | None
) -> Table:
    head = list(islice(rows, PREVIEW_ROWS))
    filled = {line: cells for line, cells in head if cells and any(cells)}
    if not filled:
        raise QheadError(f"{path} is empty.")
    lines, grid = list(filled), list(filled.values())
    check_size(path, max(map(len, grid)))
    is_stated = format.skip is not None and format.header is not None
    start, is_header = (0, None) if is_stated else settle.find_start(grid, wanted)
    if format.skip is not None and start:
        start, is_header = 0, False
    format = format.completed(skip=lines[start] - 1 if start or is_header else 0, header=is_header)
    header = grid[start] if format.header else []
    is_sheet = format.type == "xlsx"  # which leaves out the empty cells that end a row
    width = max(map(len, grid[start:])) if is_sheet else len(header) or mode(map(len, grid[start:]))
    named = 0 if is_sheet else max((n for n, name in enumerate(header, 1) if name), default=width)
    first = lines[start] + 1 if header else lines[start] if start else 0
    columns = column_names(header, width)

    def body() -> Iterator[tuple[int, Sequence[str | None]]]:
        for line, cells in chain(head, rows):
            # Joined files repeat their header. An empty line is a row only of a lone column.
            if line < first or (width > 1 and cells in (header, [""], [])):
                continue
            is_whole = cells is not None and (
                is_sheet or not any(cells) or (len(cells) >= named and not any(cells[width:]))
            )
            yield line, [*(cells or ()), *[""] * width][:width] if is_whole else [None] * width

    def chunks(remaining: Iterator[tuple[int, Sequence[str | None]]]) -> Iterator[pd.DataFrame]:
        while chunk := dict(islice(remaining, CHUNK_ROWS)):
            yield pd.DataFrame(list(chunk.values()), list(chunk), columns, dtype="str")

    return Table(path, format, columns, chunks(body()), sheet)


def column_names(header: list[str], width: int) -> list[str]:
    """Unnamed columns are called by their place, and so are repeats of a name."""
    columns: dict[str, None] = {}
    for place, cell in enumerate([*header, *[""] * width][:width], start=1):
        name = " ".join(cell.split()) or f"column_{place}"
        while name in columns:
            name = f"{name}_{place}"
        columns[name] = None
    return list(columns)
