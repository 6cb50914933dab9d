"""Labelled, split rows: the one shape that every source is brought to."""

from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qhead.base.files import read_json, write_json
from qhead.base.partitions import FINAL, FOLD, SEARCH
from qhead.tables.schema import Schema


@dataclass(frozen=True)
class Dataset:
    """`rows` has the columns `split`, `label`, and `input_0`, `input_1`, ... in the schema's order.

    The splits are train, validation and test, then any further test sets under their own names.
    Cross-validated rows have no test split: `fold` says which fold tests each. Rows that are
    searched in folds have no validation split: `search_fold` says which of those judges each.
    """

    rows: pd.DataFrame
    schema: Schema
    dropped: dict[str, int] = field(default_factory=dict)  # rows left out, by reason
    dropped_lines: dict[str, list[int]] = field(default_factory=dict)  # the first few of each
    unused: dict[str, str] = field(default_factory=dict)  # columns left out, with the reason
    notes: list[str] = field(default_factory=list)
    headline: str = "test"  # the test set that a verdict should rest on
    # By feature set: the test sets that helped to choose it, and so must not score it.
    barred: dict[str, list[str]] = field(default_factory=dict)

    @property
    def inputs(self) -> pd.DataFrame:
        return self.rows[[f"input_{index}" for index in range(len(self.schema.columns))]]

    @property
    def folds(self) -> int:
        return sum(column.startswith("validates_") for column in self.rows.columns)

    @property
    def search_folds(self) -> int:
        return int(self.rows["search_fold"].max()) + 1 if "search_fold" in self.rows else 0

    def partitions(self) -> dict[str, dict[str, NDArray[np.intp]]]:
        """In each partition, the rows of each split that has any."""
        splits = self.rows["split"]
        masks = {FINAL: {name: splits == name for name in splits.unique()}}
        for fold in range(self.folds):
            test, validation = self.rows["fold"] == fold, self.rows[f"validates_{fold}"]
            train = ~test & ~validation
            masks[f"{FOLD}{fold}"] = {"train": train, "validation": validation, "test": test}
        for (partition, members), fold in product(masks.items(), range(self.search_folds)):
            train, judges = members["train"], self.rows["search_fold"] == fold
            inner = {"train": train & ~judges, "validation": train & judges}
            masks[f"{partition}{SEARCH}{fold}"] = inner
        return {
            partition: {
                split: np.flatnonzero(mask) for split, mask in members.items() if mask.any()
            }
            for partition, members in masks.items()
        }

    def save(self, folder: Path) -> None:
        description = {key: value for key, value in vars(self).items() if key != "rows"}
        write_json(folder / "dataset.json", description | {"schema": self.schema.model_dump()})
        self.rows.to_parquet(folder / "rows.parquet", index=False)

    @classmethod
    def load(cls, folder: Path) -> "Dataset":
        description = read_json(folder / "dataset.json")
        rows = pd.read_parquet(folder / "rows.parquet")
        return cls(rows, Schema(**description.pop("schema")), **description)
