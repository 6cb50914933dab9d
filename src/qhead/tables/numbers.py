"""Numbers as people in different countries write them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from qhead.base.errors import QheadError


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '][0-9]{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"


_THOUSANDS = {".": ",", ",": "."}
_PATTERNS = {mark: _pattern(mark, thousands) for mark, thousands in _THOUSANDS.items()}
_NUMBER = re.compile("|".join(_PATTERNS.values()))
_SPELLINGS = str.maketrans("\N{MINUS SIGN}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}", "-  ")


def _respelled(cell: str) -> str:
    return cell if cell.isascii() else cell.translate(_SPELLINGS)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(_respelled(cell)))


def decimal_mark(cells: Iterable[str], source: object) -> str:
    """The mark under which more of a table's `cells` are numbers."""
    plain = [_respelled(cell) for cell in cells]
    unclear = next((cell for cell in plain if "," in cell and is_number(cell)), None)
    if unclear is None:
        return "."
    point, comma = (sum(map(bool, map(re.compile(_PATTERNS[m]).fullmatch, plain))) for m in ".,")
    if point == comma:
        raise QheadError(
            f"{source}: the comma in {unclear} could mark decimals or thousands. "
            "Save the numbers with a decimal point and no thousands separator."
        )
    return "," if comma > point else "."


def parse_numbers(cells: pd.DataFrame, mark: str) -> pd.DataFrame:
    """NaN for a cell that holds no number, or one too large to train on in float32."""
    flat = pd.concat([column for _, column in cells.items()], ignore_index=True)
    for odd, usual in _SPELLINGS.items():
        flat = flat.str.replace(chr(odd), chr(usual))
    flat = flat.where(flat.str.fullmatch(_PATTERNS[mark]))
    flat = flat.str.replace(f"[{_THOUSANDS[mark]} ']", "", regex=True).str.replace(mark, ".")
    values = flat.astype("float64").to_numpy().reshape(cells.shape[::-1]).T
    values = np.where(np.abs(values) <= np.finfo(np.float32).max, values, np.nan)
    return pd.DataFrame(values, index=cells.index, columns=cells.columns)
