"""Columns that nearly give the label away, as one that was recorded after the outcome does."""

from typing import Any

import numpy as np
import pandas as pd

from qhead.tables.dataset import Dataset
from qhead.tables.repeats import input_codes

SUSPECT_ACCURACY = 0.95
MOST_ROWS = 20_000


def giveaways(dataset: Dataset) -> list[dict[str, Any]]:
    if dataset.schema.kind != "numeric":
        return []
    train = np.flatnonzero(dataset.rows["split"] == "train")
    # Shuffled, so that equal values are not left in the order of their classes.
    chosen = np.random.RandomState(0).permutation(train)[:MOST_ROWS]
    labels = dataset.rows["label"].to_numpy()[chosen]
    inputs = dataset.inputs.iloc[chosen]
    codes = input_codes(inputs, "numeric")[:, 0]
    firsts = ~pd.DataFrame({"input": codes, "label": labels}).duplicated().to_numpy()
    # In a column that tells most rows apart, a row's nearest would be its own repeat.
    many = max(codes.max() / 2, len(dataset.schema.classes))
    scores = {}
    for name, (_, values) in zip(dataset.schema.columns, inputs.items(), strict=True):
        kept = firsts | (values.nunique() <= many)
        scores[name] = _neighbour_accuracy(values[kept], labels[kept])
    return [
        {"column": name, "accuracy": round(score, 4)}
        for name, score in scores.items()
        if score >= SUSPECT_ACCURACY
    ]


def _neighbour_accuracy(column: pd.Series, labels: np.ndarray) -> float:
    """The balanced accuracy of giving each row the label of the nearest other in this column."""
    values = column.to_numpy() if column.dtype.kind == "f" else column.factorize()[0]
    values = np.nan_to_num(values, nan=-1e300)  # being missing can tell too
    order = np.argsort(values, kind="stable")
    gaps = np.diff(values[order], prepend=-np.inf, append=np.inf)
    nearest = np.arange(len(order)) + np.where(gaps[:-1] <= gaps[1:], -1, 1)
    labels = labels[order]
    sizes = np.bincount(labels)
    return float(
        np.mean(np.bincount(labels, labels[nearest] == labels)[sizes > 0] / sizes[sizes > 0])
    )
