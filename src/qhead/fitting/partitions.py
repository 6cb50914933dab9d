"""A data set's rows under one feature set: split for the final model, and again for each fold."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from qhead.base.arrays import load_arrays
from qhead.base.partitions import FINAL, FOLD, SEARCH
from qhead.training.examples import Examples


class Partitions(NamedTuple):
    splits: Mapping[str, Mapping[str, Examples]]  # by partition, then split
    fold_of_row: NDArray[np.integer] | None = None

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, NDArray]) -> Self:
        """From `train/x`, `train/y`, `fold_0/train/x` and so on."""
        splits: dict[str, dict[str, Examples]] = defaultdict(dict)
        for stem in sorted(key.removesuffix("/x") for key in arrays if key.endswith("/x")):
            partition, _, split = stem.rpartition("/")
            splits[partition or FINAL][split] = Examples(arrays[f"{stem}/x"], arrays[f"{stem}/y"])
        return cls(dict(splits), arrays.get("fold"))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.of_arrays(load_arrays(folder / "rows.safetensors"))

    @property
    def final(self) -> Mapping[str, Examples]:
        return self.splits[FINAL]

    @property
    def folds(self) -> list[str]:
        count = sum(SEARCH not in partition for partition in self.splits) - 1
        return [f"{FOLD}{number}" for number in range(count)]

    def searches(self, partition: str) -> list[str]:
        """The folds in which its settings are chosen. Without any, it has validation rows."""
        return [name for name in self.splits if name.startswith(partition + SEARCH)]

    @property
    def classes(self) -> int:
        return max(int(rows.labels.max(initial=0)) for rows in self.final.values()) + 1

    @property
    def test_labels(self) -> NDArray[np.int64]:
        if not self.folds:
            return self.final["test"].labels
        return self.in_row_order([self.splits[fold]["test"].labels for fold in self.folds])

    def in_row_order(self, by_fold: Sequence[NDArray]) -> NDArray:
        """From values for each fold's test rows."""
        assert self.fold_of_row is not None
        return np.concatenate(by_fold)[np.argsort(np.argsort(self.fold_of_row, kind="stable"))]
