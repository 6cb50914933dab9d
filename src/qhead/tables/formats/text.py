"""Files of lines, read as their `Format` states."""

import csv
import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from qhead.base.errors import QheadError
from qhead.tables.cells import cell_text
from qhead.tables.limits import MAX_CHARACTERS
from qhead.tables.settings import Format

PREVIEW_ROWS = 1000  # enough to judge a file's layout

Row = tuple[int, list[str] | None]  # the line where it starts, and its cells unless malformed


def read_lines(path: Path, encoding: str | None) -> Iterator[str]:
    try:
        with path.open(encoding=encoding) as file:
            yield from (line.removeprefix("\N{BYTE ORDER MARK}") for line in file)
    except UnicodeError:
        raise QheadError(
            f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding with "
            "--encoding (format.encoding in params.yaml)."
        ) from None


def read_text(path: Path, format: Format) -> Iterator[Row]:
    skip = format.skip or 0
    lines = islice(read_lines(path, format.encoding), skip, None)
    if format.type != "delimited":
        cuts = int(format.type == "labelled_lines")
        yield from enumerate((text.strip().split(None, cuts) or [""] for text in lines), skip + 1)
        return
    for line, cells in split_fields(lines, format.separator or ",", bool(format.quoted)):
        if cells is None:
            raise QheadError(
                f"{path}, line {line + skip}: a quotation mark is left open or misplaced, or a "
                f"text has over {MAX_CHARACTERS:,} characters. Mend that row (inside a quoted "
                'field, a quotation mark is written ""), or read the marks as text: --no-quoted.'
            )
        yield line + skip, cells


def split_fields(lines: Iterable[str], separator: str, quoted: bool) -> Iterator[Row]:
    if separator == " ":
        lines = (text.replace("\t", " ") for text in lines)
    reader = csv.reader(
        (text.rstrip(" \n") + "\n" for text in lines),  # strict mode refuses `"a" `
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    while True:
        line = reader.line_num + 1
        try:
            yield line, list(map(str.strip, next(reader))) or [""]
        except csv.Error:
            yield line, None
        except StopIteration:
            return


def read_json(path: Path, format: Format) -> Iterator[Row]:
    """The keys, then the values of each object."""
    # Numbers keep their spelling, as they do in a CSV file.
    decode = json.JSONDecoder(parse_int=str, parse_float=str).decode

    def value(text: str) -> Any:
        try:
            return decode(text)
        except (json.JSONDecodeError, RecursionError):
            return None

    lines = (pair for pair in enumerate(read_lines(path, format.encoding), 1) if pair[1].strip())
    head = list(islice(lines, 1))
    records: Iterator[tuple[int, Any]] = ((n, value(text)) for n, text in chain(head, lines))
    if head and head[0][1].lstrip().startswith("["):
        records = enumerate(value("".join(text for _, text in chain(head, lines))) or (), 1)
    preview = list(islice(records, PREVIEW_ROWS))
    keys = list({key: 0 for _, record in preview if isinstance(record, dict) for key in record})
    if not keys:
        raise QheadError(f"{path} holds no JSON objects. Write one on each line, or one list.")
    yield 0, list(map(cell_text, keys))
    for line, record in chain(preview, records):
        yield line, [cell_text(record.get(k)) for k in keys] if isinstance(record, dict) else None
