"""A feature set fitted inside each partition, so that no test row shapes its own features."""

import numpy as np
from numpy.typing import NDArray

from qhead.base.errors import QheadError
from qhead.base.partitions import FINAL
from qhead.features.encoder_settings import EncoderSettings
from qhead.features.featuriser import Featuriser
from qhead.features.rows import Rows
from qhead.features.settings import FeatureSettings
from qhead.features.swaps import swapped_pairs
from qhead.tables.dataset import Dataset


def featurise(
    name: str,
    dataset: Dataset,
    rows: Rows,
    settings: FeatureSettings,
    encoder: EncoderSettings | None,
) -> tuple[Featuriser, dict[str, NDArray]]:
    """The set `name` as fitted for the final model, and the features of every partition.

    Their keys are `train/x`, `train/y` and so on, and with folds `fold_0/train/x`, ... and `fold`.
    """
    labels = dataset.rows["label"].to_numpy(np.int64)
    swapped = settings.plus.swapped if name == "plus" and settings.plus else 0
    if swapped and len(dataset.schema.classes) != 2:
        raise QheadError(
            "features.plus.swapped needs two classes, the second meaning a paraphrase. Set it to 0."
        )
    featurisers = {}
    arrays = {"fold": dataset.rows["fold"].to_numpy(np.int64)} if dataset.folds else {}
    for partition, members in dataset.partitions().items():
        featuriser = Featuriser.fit(name, rows[members["train"]], settings, dataset.schema, encoder)
        featurisers[partition] = featuriser
        for split, chosen in members.items():
            x, y = featuriser.apply(rows[chosen]), labels[chosen]
            if swapped and split == "train":
                count = round(swapped * len(y))
                negatives = swapped_pairs(rows[chosen[y == 1]], count, featuriser.state)
                x = np.concatenate([x, featuriser.apply(negatives)])
                y = np.concatenate([y, np.zeros(len(negatives), np.int64)])
            stem = split if partition == FINAL else f"{partition}/{split}"
            arrays |= {f"{stem}/x": x, f"{stem}/y": y}
    return featurisers[FINAL], arrays
