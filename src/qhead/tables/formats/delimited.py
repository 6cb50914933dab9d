"""CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from qhead.base.errors import QheadError
from qhead.tables import names
from qhead.tables.formats.rows import PREVIEW_ROWS, Row, open_text, text_encoding
from qhead.tables.limits import MAX_CHARACTERS, MAX_ROWS

SEPARATORS = "\t;,|"  # a tie goes to the one less usual in prose and numbers


def read_delimited(path: Path, wanted: Sequence[str]) -> Iterator[Row]:
    encoding = text_encoding(path)
    with open_text(path, encoding) as lines:
        preview = [line for line in islice(lines, PREVIEW_ROWS) if line.strip()]
    separator = _separator(preview, wanted, is_plain_text=path.suffix.lower() != ".csv")

    def read(quoted: bool) -> Iterator[Row]:
        with open_text(path, encoding) as lines:
            yield from _parse(lines, separator, quoted)

    # Quora's and Excel's tab-separated files quote their fields. In GLUE's, a quotation mark is
    # text. Any line may be the first to tell them apart, so a preview is not enough.
    quoted = separator != " " and (separator != "\t" or _fit(read(True)) >= _fit(read(False)))
    for row in read(quoted):
        if row.cells is None:
            raise QheadError(
                f"{path}, line {row.line}: a quotation mark is left open or misplaced, or a text "
                f"has over {MAX_CHARACTERS:,} characters. Mend that row: inside a quoted field, a "
                'quotation mark is written "".'
            )
        yield row


def _parse(lines: Iterable[str], separator: str, quoted: bool) -> Iterator[Row]:
    if not quoted:
        most_cuts = 1 if separator == " " else -1
        for line, text in enumerate(lines, start=1):
            yield Row(line, [cell.strip() for cell in text.split(separator, most_cuts)])
        return
    trimmed = (text.rstrip(" \n") + "\n" for text in lines)  # strict mode refuses `"a" `
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            yield Row(line, [cell.strip() for cell in next(reader)] or [""])
        except csv.Error:
            yield Row(line, None)
        except StopIteration:
            return


def _fit(rows: Iterable[Row]) -> tuple[bool, int, int]:
    """Greater for the better reading: one that parses, has fewer ragged rows, and merges none."""
    widths: Counter[int] = Counter()
    for row in islice(rows, MAX_ROWS):
        if row.cells is None:
            return False, 0, 0
        if any(row.cells):
            widths[len(row.cells)] += 1
    usual = max(widths.values(), default=0)
    # One column fits any reading, so there a quoted line break is taken at its word.
    return True, usual - widths.total(), usual if max(widths, default=1) > 1 else 0


def _separator(lines: list[str], wanted: Sequence[str], is_plain_text: bool) -> str:
    """The one that gives most rows the same width. A lone column is read as tab-separated."""
    agreement = {separator: _agreement(lines, separator) for separator in SEPARATORS}
    best = max(agreement, key=agreement.__getitem__)
    first = lines[0].strip().strip('"') if lines else ""
    if len(wanted) == 1 and names.match(wanted[0], [first]):
        return "\t"
    if agreement[best] > (0.9 if is_plain_text and best != "\t" else 0.5):
        return best
    # A number, a space and a sentence, as the Stanford sentiment files have it.
    return " " if lines and all(re.match(r"\d+ \S", line) for line in lines) else "\t"


def _agreement(lines: list[str], separator: str) -> float:
    widths = [len(row.cells) for row in _parse(lines, separator, quoted=True) if row.cells]
    if separator == "\t" and all("\t" in line for line in lines):
        widths = [line.count("\t") + 1 for line in lines]  # whatever their quotation marks
    counts = Counter(width for width in widths if width > 1)
    if not counts:
        return 0
    return max(counts.values()) / len(widths)
