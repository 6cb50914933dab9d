"""Tells whether two studies hold the same splits."""

import json
from hashlib import sha256

from qhead.tables.dataset import Dataset


def splits_fingerprint(dataset: Dataset) -> str:
    """A hash of the training, validation and test rows, in order, and of no further test set."""
    rows = dataset.rows[["label", *dataset.inputs.columns]]
    splits = [
        rows[dataset.rows["split"] == split].to_numpy(dtype=object).tolist()
        for split in ("train", "validation", "test")
    ]
    return sha256(json.dumps(splits).encode()).hexdigest()[:16]
