"""Rows that come from Python, read as the same rows in a file would be."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from qhead.base.errors import QheadError
from qhead.tables.cells import as_text
from qhead.tables.columns import settle_columns
from qhead.tables.dataset import Dataset
from qhead.tables.formats.table import typed_table
from qhead.tables.settings import Format


def dataset_of(X: Any, y: Any, groups: Any = None, **keys: Any) -> Dataset:
    """`X` is a data frame, an array, or a list of texts or of pairs. Rows are matched by position.

    `keys` are those of a table's block, such as `validation`, `test`, `folds`, `split_seed` and
    `positive`. One that is absent or None is chosen as `qhead init` would choose it.
    """
    frame = _frame(X)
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
    table = typed_table("X", Format(), iter([pd.concat([frame, extra], axis=1)]))
    named = dict(zip(roles, table.columns[frame.shape[1] :], strict=True))
    return settle_columns(table, table.read(), **keys | named)[1]


def _frame(X: Any) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(X.toarray() if issparse(X) else X).reset_index(drop=True)
    except ValueError as error:
        raise QheadError(f"X is not a table ({error}). Give it a row for each example.") from None
    if frame.empty:
        raise QheadError("X is empty. Give it a row for each example.")
    if not isinstance(frame.columns, pd.RangeIndex):
        return frame
    is_text = all(dtype == "str" for dtype in frame.dtypes) and frame.shape[1] <= 2
    stem = "text" if is_text else "column"
    return frame.set_axis([f"{stem}_{place + 1}" for place in range(frame.shape[1])], axis=1)
