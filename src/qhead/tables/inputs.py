"""From a table's cells to a model's inputs, in the same way for training and for prediction."""

import pandas as pd

from qhead.base.errors import QheadError
from qhead.tables.cells import BLANK, NO_NUMBER, parse_numbers
from qhead.tables.labels import class_key
from qhead.tables.limits import MAX_CHARACTERS
from qhead.tables.schema import Schema


def read_cells(
    cells: pd.DataFrame, schema: Schema, decimal: str, source: object
) -> tuple[pd.DataFrame, pd.Series]:
    """`input_0`, ... from the schema's columns, and why each row cannot be used, or else ""."""
    inputs = {}
    faults = pd.Series("", cells.index, dtype=object)
    for place, name in enumerate(schema.columns):
        column = cells.iloc[:, place]
        if schema.kind != "numeric":
            values, fault = _texts(column, name, source), "blank text"
        elif name in schema.categorical:
            values, fault = categories_of(column, name in schema.cased), f"no category in {name}"
        else:
            values, fault = parse_numbers(column, decimal), f"no number in {name}"
        inputs[f"input_{place}"] = values
        if values.hasnans:
            unusable = values.isna()
            if schema.missing == "fill":
                unusable &= ~column.str.fullmatch(NO_NUMBER.pattern)
            faults[unusable & (faults == "")] = fault
    return pd.DataFrame(inputs), faults


def categories_of(cells: pd.Series, cased: bool) -> pd.Series:
    keys = {cell: class_key(cell, cased) for cell in cells.dropna().unique()}
    return cells.map(keys).astype("str").mask(cells.str.fullmatch(BLANK.pattern))


def _texts(cells: pd.Series, name: str, source: object) -> pd.Series:
    too_long = cells.str.len() > MAX_CHARACTERS
    if too_long.any():
        raise QheadError(
            f"{source}, line {too_long.idxmax()}: {name} has over {MAX_CHARACTERS:,} "
            "characters. Shorten it: an encoder reads only the first few hundred words."
        )
    # macOS can store an accent apart from its letter.
    return cells.str.normalize("NFC").where(cells != "")
