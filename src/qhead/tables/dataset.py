"""Labelled, split rows: the one shape that every source is brought to."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qhead.base.files import read_json, write_json
from qhead.tables.schema import Schema

FINAL = "final"  # the partition of the model that is kept


@dataclass(frozen=True)
class Dataset:
    """`rows` has the columns `split`, `label`, and `input_0`, `input_1`, ... in the schema's order.

    The splits are train, validation and test, then any further test sets under their own names.
    Cross-validated rows have no test split: `fold` says which fold tests each.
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

    def partitions(self) -> dict[str, dict[str, NDArray[np.intp]]]:
        """Each split's rows, for the final model and then for `fold_0`, `fold_1`, ..."""
        splits = self.rows["split"]
        masks = {FINAL: {name: splits == name for name in splits.unique()}}
        for fold in range(self.folds):
            test, validation = self.rows["fold"] == fold, self.rows[f"validates_{fold}"]
            train = ~test & ~validation
            masks[f"fold_{fold}"] = {"train": train, "validation": validation, "test": test}
        return {
            partition: {split: np.flatnonzero(mask) for split, mask in members.items()}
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
