"""Every cell is read as text. These are the spellings of numbers, and of no value."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from qhead.base.errors import QheadError

BLANK = re.compile(r"|\?|#N/A|#NV|#[A-Z/0]+[!?]")  # the last three are a spreadsheet's errors
NO_NUMBER = re.compile(
    rf"{BLANK.pattern}|[-–—.]+|(?i:n[/.]?a\.?|<na>|nan|null|none|missing|unknown|[+-]?inf)"  # noqa: RUF001
)
_CURRENCY = "[$€£¥₹₩₽]|USD|EUR|GBP|CHF"
_RESPELLINGS = {
    "\N{MINUS SIGN}": "-",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    rf" *({_CURRENCY}) *| *%$": "",
    r"^\((.+)\)$": r"-\1",  # as accountants write a loss
    r"^(.*[0-9])-$": r"-\1",
    "(?i)^(true|yes)$": "1",
    "(?i)^(false|no)$": "0",
}
_THOUSANDS = {".": ", '", ",": ". '", "both": " '"}


def as_text(frame: pd.DataFrame, decimal: str = ".") -> pd.DataFrame:
    """Typed cells as a CSV file would hold them."""

    def spelled(column: pd.Series) -> Any:
        if column.dtype.kind in "iuf":
            numbers = pa.array(column.astype(float) if column.dtype.kind == "f" else column)
            return pc.replace_substring(numbers.cast(pa.string()), ".", mark).fill_null("")
        values = column.astype(object).where(column.notna())
        return [
            cell_text(v).replace(".", mark) if isinstance(v, float | np.floating) else cell_text(v)
            for v in values
        ]

    mark = "," if decimal == "," else "."
    columns = {place: spelled(column) for place, (_, column) in enumerate(frame.items())}
    cells = pd.DataFrame({place: pd.array(c, dtype="str") for place, c in columns.items()})
    return cells.set_axis(frame.index).set_axis(frame.columns, axis=1)


def cell_text(value: object) -> str:
    """Lists and objects count as blank."""
    if value is None or isinstance(value, list | dict | np.ndarray) or value != value:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    # JSON can hold half of a surrogate pair, which no encoder accepts.
    return str(value).encode(errors="replace").decode().strip()


def parse_numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """NaN for a cell that holds no number, or one too large to train on in float32."""
    plain = pa.array(cells)
    try:
        if decimal == ",":
            plain = pc.replace_substring(plain, ".", "?")
        values = np.asarray(pc.if_else(pc.equal(plain, ""), None, plain).cast(pa.float64()))
    except pa.ArrowInvalid:
        places, distinct = cells.factorize(use_na_sentinel=False)
        values = _parse_written(pd.Series(distinct), decimal)[places]
    return pd.Series(np.where(abs(values) <= np.finfo("float32").max, values, np.nan), cells.index)


def _parse_written(cells: pd.Series, decimal: str) -> np.ndarray:
    # Full-width digits and narrow spaces become the usual ones, but a power must not.
    cells = cells.mask(cells.str.contains("[¹²³⁰-⁹]")).str.normalize("NFKC")
    scale = np.where(cells.str.endswith("%"), 100, 1)
    for pattern, usual in _RESPELLINGS.items():
        cells = cells.str.replace(pattern, usual, regex=True)
    mark, thousands = "[.,]" if decimal == "both" else f"[{decimal}]", f"[{_THOUSANDS[decimal]}]"
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}({thousands}[0-9]{{2,3}})*{thousands}[0-9]{{3}}"
    number = rf"[+-]?(({whole})({mark}[0-9]*)?|{mark}[0-9]+)([eE][+-]?[0-9]+)?"
    cells = cells.where(cells.str.fullmatch(number)).str.replace(thousands, "", regex=True)
    return cells.str.replace(",", ".").astype(float).to_numpy() / scale


def any_numbers(cells: pd.Series) -> pd.Series:
    """The numbers under whichever decimal mark reads them."""
    values = parse_numbers(cells, ".")
    return values.fillna(parse_numbers(cells, ",")) if values.hasnans else values


def decimal_mark(cells: pd.DataFrame, separator: str | None, source: object, ask: bool) -> str:
    """The mark that reads the most `cells`. With `ask`, any sign of the other is a question."""
    if separator != ";" and not any(
        c.str.contains(",", regex=False).any() for _, c in cells.items()
    ):
        return "."
    proofs = {".": 0, ",": 0}  # cells that only this mark reads
    doubts = []  # a cell that each mark reads differently, and the proofs in its column
    for name, column in cells.items():
        point, comma = parse_numbers(column, "."), parse_numbers(column, ",")
        own = {".": point.notna() & comma.isna(), ",": comma.notna() & point.isna()}
        proofs = {mark: count + own[mark].sum() for mark, count in proofs.items()}
        for mark, other in (".,", ",."):
            unsure = own[other] | (abs(point - comma) > 0) & ~own[mark].any()
            marked = column[unsure & column.str.contains(other, regex=False)]
            # Values that are all like 2.144 are as likely to be decimals. Sums like 58.500 are not.
            is_grouped = (separator, mark) == (",", ".") or not marked.str.match(r"\D*\d\D").all()
            for line, cell in marked[:1].items():
                doubts.append(
                    (mark, f"line {line}: {cell} in {name}", is_grouped and not own[other].any())
                )
    best = "," if proofs[","] > proofs["."] else "."
    is_open = proofs["."] == proofs[","]
    for mark, cell, is_thousands in doubts:
        if (mark == best and (is_open or (ask and not is_thousands))) or (
            is_open and separator == ";"
        ):
            raise QheadError(
                f"{source}, {cell} has a mark that could be for decimals or thousands. Settle it "
                "with --decimal point or --decimal comma (the other mark then groups thousands), "
                "or --decimal both if each is a decimal mark. In params.yaml it is format.decimal."
            )
    return best
