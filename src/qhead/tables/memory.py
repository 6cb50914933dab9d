"""Rows that come from Python. All of X is features, and no column has a role by its name."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from qhead.base.errors import QheadError
from qhead.tables import names
from qhead.tables.cells import NO_NUMBER, as_text, parse_numbers
from qhead.tables.columns import CATEGORY_WORDS, PROSE_WORDS, settle_block
from qhead.tables.contents import CATEGORIES, NUMBERS, PHRASES, WORDS, Column
from qhead.tables.dataset import Dataset
from qhead.tables.formats.table import Table, typed_table
from qhead.tables.settings import Format

KINDS = ("text", "numeric", "categorical")


def dataset_of(X: Any, y: Any, groups: Any = None, **keys: Any) -> Dataset:
    """`X` is a data frame, an array, or a list of texts or of pairs. Rows are matched by position.

    `text`, `numeric`, `categorical` and `ignore` each take a column or several (an array's by
    place, from 0), and overrule what they seem to hold. The other `keys` are those of a table's
    block, such as `validation`, `test`, `folds`, `split_seed` and `positive`. One that is absent
    or None is chosen as `qhead init` would choose it.
    """
    given = _frame(X)
    frame = _named(given)
    roles = {}
    for role, name, values in (("label", "y", y), ("group", "groups", groups)):
        if values is None and role == "group":
            continue
        if np.shape(values) not in ((len(frame),), (len(frame), 1)):
            raise QheadError(
                f"X has {len(frame):,} rows, but {name} has the shape {np.shape(values)}. "
                "Give one value for each row."
            )
        roles[role] = np.asarray(values, dtype=object).ravel()
    extra = as_text(pd.DataFrame(roles))
    table = typed_table("X", Format(decimal="."), iter([pd.concat([frame, extra], axis=1)]))
    cells, own = table.read(), table.columns[: frame.shape[1]]
    places = dict(zip(given.columns, own, strict=True))
    block: dict[str, Any] = {}
    for key in (*KINDS, "ignore"):
        stated = keys.pop(key, None)
        stated = [] if stated is None else [stated] if np.isscalar(stated) else stated
        block[key] = [places.get(name) or names.find(str(name), own, "X") for name in stated]
    taken = {name for stated in block.values() for name in stated}
    unused = dict.fromkeys(block.pop("ignore"), "ignored")
    dtypes = {name: t for name, t in zip(own, frame.dtypes, strict=True) if name not in taken}
    if block["text"]:
        unused |= dict.fromkeys(dtypes, "beside the text")
    else:
        unused |= _choose_inputs(block, table, cells, dtypes, is_list=frame is not given)
    block |= {key: value for key, value in keys.items() if value is not None}
    block |= dict(zip(roles, table.columns[len(own) :], strict=True))
    dataset = settle_block(table, cells, block, unused)[1]
    return replace(dataset, schema=dataset.schema.model_copy(update={"file_columns": tuple(own)}))


def _choose_inputs(
    block: dict[str, Any], table: Table, cells: pd.DataFrame, dtypes: dict[str, Any], is_list: bool
) -> dict[str, str]:
    """Add the columns of `dtypes` to the block, and give the reason for each that is left."""
    left, worded = [], []
    for name, dtype in dtypes.items():
        column = Column(name, cells[name], in_memory=True)
        if len(column.values) < 2:
            left.append(column)
        elif dtype.kind in "iufb":
            block["numeric"].append(name)
        elif name in table.categorical:
            block["categorical"].append(name)
        elif column.holds == NUMBERS:
            _refuse_odd_cells(column)
            block["numeric"].append(name)
        elif column.holds == CATEGORIES:
            block["categorical"].append(name)
            worded += [name] * (column.words > (1 if is_list else CATEGORY_WORDS))
        else:
            left.append(column)
    features = block["numeric"] + block["categorical"]
    phrases = [column for column in left if column.holds == PHRASES]
    texts = [c.name for c in phrases] or [c.name for c in left if c.holds == WORDS]
    if 0 < len(dtypes) <= 2 and features == worded and len(worded + texts) == len(dtypes):
        block["text"], block["categorical"] = list(dtypes), []  # texts may recur
    elif not features and len(texts) in (1, 2):
        block["text"] = texts
    elif not features:
        raise QheadError(
            "X has no column of numbers or categories that varies, nor one or two of texts. "
            "Name the inputs with text=, numeric= or categorical=."
        )
    elif prose := [c.name for c in phrases if c.words >= PROSE_WORDS or len(features + texts) < 3]:
        raise QheadError(
            f"X: the input could be the text in {prose[0]} or the other columns. "
            f"Settle it with text={prose[:2]} or ignore={prose}."
        )
    return {column.name: column.holds for column in left if column.name not in block["text"]}


def _refuse_odd_cells(column: Column) -> None:
    cells, named = column.distinct, [column.name]
    odd = cells[parse_numbers(cells, ".").isna() & ~cells.str.fullmatch(NO_NUMBER.pattern)]
    if len(odd):
        raise QheadError(
            f"X: {column.name} holds numbers, and also {odd.iloc[0][:40]!r}. Mend it, or settle it "
            f"with categorical={named}, ignore={named}, or numeric={named} to leave such rows out."
        )


def _frame(X: Any) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(X.toarray() if issparse(X) else X).reset_index(drop=True)
    except ValueError as error:
        raise QheadError(f"X is not a table ({error}). Give it a row for each example.") from None
    if frame.empty:
        raise QheadError("X is empty. Give it a row for each example.")
    return frame


def _named(frame: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(frame.columns, pd.RangeIndex):
        return frame
    is_text = all(dtype == "str" for dtype in frame.dtypes) and frame.shape[1] <= 2
    stem = "text" if is_text else "column"
    return frame.set_axis([f"{stem}_{place + 1}" for place in range(frame.shape[1])], axis=1)
