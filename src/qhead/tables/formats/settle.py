"""What a `Format` leaves unstated, found from the file. `qhead init` writes the result down."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from qhead.base.errors import QheadError
from qhead.tables import names
from qhead.tables.formats.text import PREVIEW_ROWS, Row, read_lines, split_fields
from qhead.tables.limits import MAX_ROWS, check_size
from qhead.tables.repeats import folded
from qhead.tables.settings import Format

PREVIEW_BYTES = 2**24
MAX_TITLE_ROWS = 20
UNICODE = ["utf_8", "utf_16"]
SEPARATORS = "\t;,|"  # a tie goes to the one less usual in prose and numbers
_NUMBER = re.compile(r"[-+($€£\N{MINUS SIGN}]*[.,]?\d([\d.,' \xa0]*\d)?\.?([eE][-+]?\d+)?[ %)€]*")


def text_encoding(path: Path, legacy: str | None) -> str:
    """Unicode, or else `legacy`. With none to expect, Windows-1252 if that reads best."""
    with path.open("rb") as file:
        head = bytearray(file.read(PREVIEW_BYTES))
        while not head[-2:].isascii() and (more := file.read(2)):  # end on a whole character
            head += more
    pages = [legacy] if legacy else [f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1257)]
    # Tables are fuller of symbols than the prose that the default threshold and ranking suit.
    fits = from_bytes(head, cp_isolation=UNICODE + pages, threshold=0.5, preemptive_behaviour=False)
    likeliest = [fit.could_be_from_charset for fit in fits]
    found = [name for name in UNICODE if any(name in alike for alike in likeliest)]
    if found or (likeliest and (legacy or "cp1252" in likeliest[0])):
        return (found or pages)[0].replace("_", "-")
    raise QheadError(
        f"{path} is not UTF-8, and its encoding is unclear. Save it as UTF-8, or name the encoding "
        "with --encoding: cp1252 for Western Europe, cp1250 for Central Europe, cp1251, gbk, ..."
    )


def text_layout(path: Path, stated: Format, wanted: Sequence[str]) -> Format:
    """`stated` with the type, and for a delimited file its separator and quoting."""
    if not stated.separator and stated.type in (None, "delimited"):
        preview = islice(read_lines(path, stated.encoding), stated.skip or 0, PREVIEW_ROWS)
        lines = [line for line in preview if line.strip()] or [""]
        stated = stated.completed(**_layout(lines, wanted, path))
    if (stated.type or "delimited") != "delimited":
        return stated
    quoted = True
    if stated.separator == "\t" and stated.quoted is None:
        # Excel quotes its tab-separated fields; in other files a quotation mark is text.
        # Any line may be the first to tell them apart, so a preview is not enough.
        fits = [
            _fit(split_fields(read_lines(path, stated.encoding), "\t", q)) for q in (True, False)
        ]
        quoted = fits[0] >= fits[1]
    return stated.completed(type="delimited", quoted=quoted)


def _layout(lines: list[str], wanted: Sequence[str], path: Path) -> dict[str, str]:
    if re.match(r"\S+(\s+\d+:\S+)+\s*(#|$)", max(lines[:MAX_TITLE_ROWS], key=len)):
        return {"type": "libsvm"}
    rows = {s: [c for _, c in split_fields(lines, s, quoted=True) if c] for s in SEPARATORS + " "}
    if all("\t" in line for line in lines):
        rows["\t"] = [line.split("\t") for line in lines]  # whatever their quotation marks
    for separator in SEPARATORS:
        first = next(iter(rows[separator]), [])
        check_size(path, len(first))
        if wanted and all(names.match(name, first) for name in wanted):
            return {"separator": separator}
    widths = {s: Counter(len(row) for row in cells if row[1:]) for s, cells in rows.items()}
    agreement = {s: max(widths[s].values(), default=0) / (len(rows[s]) or 1) for s in rows}
    best = max(SEPARATORS, key=agreement.__getitem__)
    is_spaced = agreement[" "] > 0.9 and any(
        sum(map(_is_number, column)) > 0.9 * len(column) - 1
        for column in islice(zip_longest(*rows[" "][:50], fillvalue=""), 1, 50)
    )
    is_plain = path.suffix.lower() != ".csv" and best != "\t"
    if agreement[best] > (0.9 if is_plain else 0.5):
        has_decimal_commas = best == "," and is_spaced and all(map(_is_number, rows[" "][-1]))
        return {"separator": " " if has_decimal_commas else best}
    if (is_spaced and len(lines) > 1) or all(map(_is_number, lines[0].split())):
        return {"separator": " "}
    if all(re.match(r"[+-]?\d+ +\S", line) for line in lines):
        return {"type": "labelled_lines"}
    return {"separator": "\t"}  # a lone column


def _fit(rows: Iterable[Row]) -> tuple[bool, int, int]:
    """Greater for the better reading: one that parses, has fewer ragged rows, and merges none."""
    widths = Counter(len(c or ()) for _, c in islice(rows, MAX_ROWS) if c is None or any(c))
    usual = max(widths.values(), default=0)
    # One column fits any reading, so there a quoted line break is taken at its word.
    return 0 not in widths, usual - widths.total(), usual if max(widths, default=1) > 1 else 0


def find_start(rows: list[list[str]], wanted: Sequence[str]) -> tuple[int, bool]:
    """The index of the table's first row among non-blank `rows`, and whether that is a header."""
    top = rows[:MAX_TITLE_ROWS]
    for index, row in enumerate(top):
        if wanted and all(names.match(name, row) for name in wanted):
            return index, True
    filled = np.array(list(zip_longest(*(map(bool, row) for row in rows[:100]), fillvalue=False))).T
    usual = filled.mean(axis=0) > 0.5
    # A title has one cell. A header covers the usual columns, but pandas leaves its index unnamed.
    wide = [index for index in range(len(top)) if filled[index].sum() >= min(2, usual.sum())]
    covering = [index for index in wide if (filled[index] >= usual)[1:].all()]
    familiar = [index for index in wide if sum(map(names.is_familiar, top[index])) >= 2]
    header = next(iter(familiar or covering), None)
    if header is not None and _names_columns(rows[header], rows[header + 1 :]):
        return header, True
    return min(wide, default=0), False


def _names_columns(first: list[str], below: list[list[str]]) -> bool:
    """A header's cells are unlike the numbers and the categories beneath them."""
    alike, below = [], [row for row in below if row != first]
    for top, *column in zip_longest(first, *below[: 20_000 // len(first) + 20], fillvalue=""):
        cells = [folded(cell) for cell in column if cell]
        if names.is_familiar(top) and folded(top) not in cells:
            return True
        if top not in ("", "?", "NA") and sum(map(_is_number, cells)) > len(cells) / 2:
            alike.append(_is_number(top))
        elif top and 0 < len(set(cells)) <= len(cells) / 2:
            alike.append(folded(top) in cells)
    if first[2:] and first == [str(place) for place in range(len(first))]:
        return True  # as pandas names an array's columns
    if alike:
        return sum(alike) <= len(alike) / 2
    return all(len(cell.split()) <= 1 and not _is_number(cell) for cell in first)


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))
