"""From a table's cells to a model's inputs, in the same way for training and for prediction."""

from collections.abc import Callable, Sequence

import pandas as pd

from qhead.base.errors import QheadError
from qhead.tables.formats.table import Table
from qhead.tables.limits import MAX_CHARACTERS
from qhead.tables.numbers import decimal_mark, parse_numbers


def input_reader(
    table: Table, columns: Sequence[str], kind: str
) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """A function from a chunk of `table` to `input_0`, ..., missing where a cell is unusable."""
    columns = list(columns)
    names = [f"input_{index}" for index in range(len(columns))]
    if kind == "numeric":
        mark = decimal_mark(table.preview[columns].to_numpy().ravel(), table)
        return lambda chunk: parse_numbers(chunk[columns], mark).set_axis(names, axis=1)
    return lambda chunk: _texts(chunk[columns], table).set_axis(names, axis=1)


def _texts(cells: pd.DataFrame, table: Table) -> pd.DataFrame:
    for column, texts in cells.items():
        too_long = texts.str.len() > MAX_CHARACTERS
        if too_long.any():
            raise QheadError(
                f"{table}, line {too_long.idxmax()}: {column} has over {MAX_CHARACTERS:,} "
                "characters. Shorten it: an encoder reads only the first few hundred words."
            )
    return composed(cells)


def composed(cells: pd.DataFrame) -> pd.DataFrame:
    """Blank texts as missing, and accents joined to their letters, which macOS can store apart."""
    return cells.apply(lambda texts: texts.str.normalize("NFC")).where(cells != "")
