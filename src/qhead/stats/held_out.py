"""The rows of each data set that models are scored on."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.util import hash_pandas_object

from qhead.stats.imbalance import has_rare_class
from qhead.stats.scores import Indices, always
from qhead.tables.dataset import Dataset
from qhead.tables.repeats import families, few_inputs, input_codes


@dataclass(frozen=True)
class HeldOut:
    """Rows whose answers come from models that were not trained on them."""

    name: str
    trained_on: str
    split: str
    labels: Indices
    groups: Indices
    classes: tuple[str, ...]
    commonest: int  # in training
    training_rows: int
    metric: str  # the primary one
    preferred: bool  # by its data set, for a verdict
    fold_of: Indices | None  # each row, if cross-validation tests every row of the data set
    fingerprint: bytes  # alike for the same rows in the same order
    input_hashes: NDArray[np.uint64]

    @property
    def folds(self) -> int | None:
        return None if self.fold_of is None else int(self.fold_of.max()) + 1

    @cached_property
    def always_commonest(self) -> dict[str, float]:
        return always(self.commonest, self.labels, len(self.classes)).scores

    @cached_property
    def always_positive(self) -> dict[str, float]:
        return always(1, self.labels, len(self.classes)).scores


def held_out_sets(datasets: Mapping[str, Dataset], metric: str | None) -> Iterator[HeldOut]:
    """Each data set's test split, then its others. Without a `metric`, its classes choose one."""
    splits = {name: _scored_rows(dataset) for name, dataset in datasets.items()}
    uses = Counter([*datasets, *(split for own in splits.values() for split in own)])
    for name, dataset in datasets.items():
        labels = dataset.rows["label"].to_numpy(np.int64)
        trained = labels[dataset.rows["split"] == "train"]
        default = "balanced_accuracy" if has_rare_class(trained) else "accuracy"
        is_parted = dataset.schema.missing == "fill" and bool(few_inputs(dataset.inputs))
        for split, chosen in splits[name].items():
            rows = dataset.rows[chosen]
            further = split if uses[split] == 1 else f"{name}/{split}"
            yield HeldOut(
                name=name if split == "test" else further,
                trained_on=name,
                split=split,
                labels=labels[chosen],
                groups=linked_groups(
                    dataset.inputs[chosen], dataset.schema.kind, rows.get("group"), is_parted
                ),
                classes=dataset.schema.classes,
                commonest=int(np.bincount(trained).argmax()),
                training_rows=len(trained),
                metric=metric or default,
                preferred=split == dataset.headline,
                fold_of=rows["fold"].to_numpy() if split == "test" and dataset.folds else None,
                fingerprint=hash_pandas_object(rows, index=False).to_numpy().tobytes(),
                input_hashes=hash_pandas_object(dataset.inputs[chosen], index=False).to_numpy(),
            )


def linked_groups(
    inputs: pd.DataFrame, kind: str, stated: pd.Series | None = None, is_parted: bool = False
) -> Indices:
    """A number for each row, shared by rows that a chain of common inputs or groups joins.

    Where the splits part repeated inputs, because there are so few, those join nothing.
    """
    links = [] if is_parted else [input_codes(inputs, kind)]
    if stated is not None:
        links.append(pd.factorize(stated)[0][:, None])
    return families(links) if links else np.arange(len(inputs))


def _scored_rows(dataset: Dataset) -> dict[str, np.ndarray]:
    column = dataset.rows["split"]
    names = sorted(column[column != "train"].unique(), key=lambda split: split != "test")
    every_row = {"test": np.ones(len(column), bool)} if dataset.folds else {}
    return every_row | {split: (column == split).to_numpy() for split in names}
