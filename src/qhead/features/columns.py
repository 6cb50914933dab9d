"""A table's columns as one vector: holes are filled, and categories are one-hot encoded."""

import numpy as np
import pandas as pd

from qhead.features.projection import Array
from qhead.features.rows import Rows, State
from qhead.tables.limits import MAX_CATEGORIES

Categories = tuple[tuple[str, ...], ...]  # of each categorical column, the commonest first


def fit_columns(train: Rows) -> tuple[State, Categories]:
    medians = pd.DataFrame(train.sides()[0]).median().fillna(0).to_numpy()
    counts = (pd.Series(column).value_counts().sort_index() for column in train.row_categories().T)
    ranked = (count.sort_values(ascending=False, kind="stable").index for count in counts)
    return {"fill": medians}, tuple(tuple(names[:MAX_CATEGORIES]) or ("",) for names in ranked)


def apply_columns(rows: Rows, state: State, categories: Categories) -> Rows:
    (numbers,) = rows.sides()
    parts = [np.where(np.isnan(numbers), state.get("fill", np.nan), numbers)]
    if categories:
        parts.append(_one_hot(rows.row_categories(), categories))
    return Rows(np.arange(len(rows))[:, None], np.hstack(parts), [])


def _one_hot(cells: np.ndarray, categories: Categories) -> Array:
    """A missing category is the commonest, and a new one is none. Two need only one column."""
    from sklearn.preprocessing import OneHotEncoder

    filled = np.where(pd.isna(cells), np.array([names[0] for names in categories], object), cells)
    marked = [list(names[1:] if len(names) == 2 else names) for names in categories]
    encoder = OneHotEncoder(categories=marked, handle_unknown="ignore", sparse_output=False)
    return np.asarray(encoder.fit_transform(filled))
