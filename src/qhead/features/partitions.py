"""A feature set fitted inside each partition, so that no test row shapes its own features."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qhead.base.errors import QheadError
from qhead.features.encoder_settings import EncoderSettings
from qhead.features.featuriser import Featuriser
from qhead.features.rows import Rows
from qhead.features.settings import FeatureSettings
from qhead.features.swaps import swapped_pairs
from qhead.tables.dataset import FINAL, Dataset


class Examples(NamedTuple):
    x: NDArray[np.float32]
    y: NDArray[np.int64]


Partitions = dict[str, dict[str, Examples]]  # by partition, then by split


def featurise(
    name: str,
    dataset: Dataset,
    rows: Rows,
    settings: FeatureSettings,
    encoder: EncoderSettings | None,
) -> tuple[Featuriser, Partitions]:
    """The set `name` as fitted for the final model, and the features of every partition."""
    labels = dataset.rows["label"].to_numpy(np.int64)
    swapped = settings.plus.swapped if name == "plus" and settings.plus else 0
    if swapped and len(dataset.schema.classes) != 2:
        raise QheadError(
            "features.plus.swapped needs two classes, the second meaning a paraphrase. Set it to 0."
        )
    featurisers, partitions = {}, {}
    for partition, members in dataset.partitions().items():
        train = members["train"]
        featuriser = Featuriser.fit(name, rows[train], settings, dataset.schema, encoder)
        splits = {s: Examples(featuriser.apply(rows[i]), labels[i]) for s, i in members.items()}
        if swapped:
            x, y = splits["train"]
            negatives = swapped_pairs(
                rows[train[y == 1]], round(swapped * len(y)), featuriser.state
            )
            splits["train"] = Examples(
                np.concatenate([x, featuriser.apply(negatives)]),
                np.concatenate([y, np.zeros(len(negatives), np.int64)]),
            )
        featurisers[partition], partitions[partition] = featuriser, splits
    return featurisers[FINAL], partitions


def as_arrays(dataset: Dataset, partitions: Partitions) -> dict[str, NDArray]:
    """As rows.safetensors holds them: `train/x`, ..., `fold_0/train/x`, ..., and `fold`."""
    arrays = {
        f"{partition}/{split}/{key}".removeprefix(f"{FINAL}/"): array
        for partition, splits in partitions.items()
        for split, examples in splits.items()
        for key, array in examples._asdict().items()
    }
    return arrays | ({"fold": dataset.rows["fold"].to_numpy(np.int64)} if dataset.folds else {})
