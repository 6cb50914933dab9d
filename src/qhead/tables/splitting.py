"""Stratified splits that keep related rows on one side."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from qhead.tables.repeats import families, input_codes, row_codes

SPLITS = ("train", "validation", "test")
SPLIT_SPELLINGS = {
    **dict.fromkeys(["train", "training", "trn"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "validate", "dev", "development"], "validation"),
    **dict.fromkeys(["test", "testing", "tst", "holdout"], "test"),
}


def draw_splits(
    rows: pd.DataFrame, kind: str, held_out: Mapping[str, float], seed: int
) -> np.ndarray:
    """A split for each row: the `held_out` ones at their shares, and train for the rest.

    `rows` has `label`, the inputs, and perhaps `group`. Rows that share a text or
    a group stay together. Where shared texts chain most pairs into one lump, as when every
    question is compared with several others, only repeats of a whole pair do.
    """
    shares = np.array([1 - sum(held_out.values()), *held_out.values()])
    return np.array(["train", *held_out])[_draw(rows, kind, shares, seed)]


def draw_folds(
    rows: pd.DataFrame, kind: str, folds: int, validation: float, seed: int
) -> dict[str, np.ndarray]:
    """Gives `fold`, which tests a row, and `validates_0`, ...: each fold's validation rows."""
    fold = deal_folds(rows, kind, folds, seed)
    validates = np.zeros((folds, len(rows)), dtype=bool)
    for index, chosen in enumerate(validates):
        if validation and (rest := fold != index).any():
            chosen[rest] = _draw(rows[rest], kind, np.array([1 - validation, validation]), seed)
    return {"fold": fold, **{f"validates_{i}": mask for i, mask in enumerate(validates)}}


def deal_folds(rows: pd.DataFrame, kind: str, folds: int, seed: int) -> np.ndarray:
    return _draw(rows, kind, np.full(folds, 1 / folds), seed)


def in_split_order(rows: pd.DataFrame) -> pd.DataFrame:
    """The columns and the order of a Dataset's rows."""
    rows = rows.sort_values("split", key=lambda names: names.map(SPLITS.index), kind="stable")
    others = rows.filter(regex="^(input_|group|fold|validates_|search_fold)")
    return rows[["split", "label", *others]].reset_index(drop=True)


def group_codes(groups: pd.Series) -> np.ndarray:
    """A row with no group is a group of its own."""
    codes = input_codes(groups.to_frame(), "text")[:, 0]
    return np.where(groups == "", len(codes) + np.arange(len(codes)), codes)


def _draw(rows: pd.DataFrame, kind: str, shares: np.ndarray, seed: int) -> np.ndarray:
    labels = rows["label"].to_numpy()
    texts = input_codes(rows.filter(like="input_"), kind)
    groups = [group_codes(rows["group"])[:, None]] if "group" in rows else []
    drawn = _deal(families([texts, *groups]), labels, shares, seed)
    if kind == "pair" and not _is_fair(drawn, labels, shares):
        drawn = _deal(families([row_codes(texts)[:, None], *groups]), labels, shares, seed)
    return drawn


def _deal(family_of: np.ndarray, labels: np.ndarray, shares: np.ndarray, seed: int) -> np.ndarray:
    """Give each family, largest first, to the split furthest from its quota of its classes."""
    table = coo_array((np.ones(len(labels)), (family_of, pd.factorize(labels)[0]))).tocsr()
    totals = table.sum(axis=0)
    # Every split has room for one typical family of each class, however rare the class.
    typical = totals / np.bincount(table.indices)
    held_out = np.maximum(np.outer(shares[1:], totals), typical)
    quotas = np.vstack([np.maximum(totals - held_out.sum(axis=0), typical), held_out]).tolist()

    order = np.random.RandomState(seed).permutation(table.shape[0])
    order = order[np.argsort(-table.sum(axis=1)[order], kind="stable")]
    members = list(zip(table.indices.tolist(), table.data.tolist(), strict=True))
    starts = table.indptr.tolist()
    dealt = [[0.0] * len(totals) for _ in shares]
    chosen = np.empty(len(order), dtype=int)
    for family in order.tolist():
        classes = members[starts[family] : starts[family + 1]]
        fullness = [
            sum(count * (has[label] + count / 2) / quota[label] for label, count in classes)
            for has, quota in zip(dealt, quotas, strict=True)
        ]
        chosen[family] = split = fullness.index(min(fullness))
        for label, count in classes:
            dealt[split][label] += count
    return chosen[family_of]


def _is_fair(drawn: np.ndarray, labels: np.ndarray, shares: np.ndarray) -> bool:
    """Whether every split has at least two thirds of its share of each class, to the whole row."""
    counts = np.zeros((len(shares), labels.max() + 1))
    np.add.at(counts, (drawn, labels), 1)
    due = np.outer(shares, counts.sum(axis=0))
    return bool(np.all(counts >= np.floor(due * 2 / 3)) and np.all((counts > 0).sum(axis=1) > 1))
