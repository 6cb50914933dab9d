"""The scores of the fine-tuned transformers: their study's metrics/runs.csv."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from qhead.base.errors import QheadError
from qhead.base.files import read_json
from qhead.stats.columns import VALIDATION_METRICS
from qhead.stats.scores import METRICS, Scored
from qhead.tables.dataset import Dataset
from qhead.tables.fingerprint import splits_fingerprint

COLUMNS = (
    *("dataset", "model", "seed", "parameters"),
    *METRICS,
    "one_class",
    *(f"validation_{metric}" for metric in VALIDATION_METRICS),
    *("seeds", "epochs", "total_parameters", "bytes_on_disk", "pretrained", "revision", "splits"),
)


def reference_row(run: Path, model: str, name: str, dataset: Dataset) -> dict[str, Any]:
    """`run` is what fine-tuning left for the data set `name`, and `model` one variant in it."""
    recipe, size = read_json(run / "recipe.json"), read_json(run / model / "size.json")
    if recipe["splits"] != splits_fingerprint(dataset):
        raise QheadError(
            f"{model} was fine-tuned on other rows than {name} has now. "
            "Run `dvc repro` to train it again."
        )
    probabilities = load_file(run / model / "probabilities.safetensors")
    labels = dataset.rows["label"].to_numpy(np.int64)
    validation, test = (
        Scored(labels[dataset.rows["split"] == split], probabilities[split])
        for split in ("validation", "test")
    )
    return {
        "dataset": name,
        "model": model,
        "seed": recipe["seed"],
        "parameters": size["parameters"],
        **test.scores,
        "one_class": test.one_class,
        **{f"validation_{metric}": validation.scores[metric] for metric in VALIDATION_METRICS},
        "seeds": 1,
        "epochs": recipe["epochs"],
        "total_parameters": size["parameters"],  # nothing is frozen
        "bytes_on_disk": size["bytes_on_disk"],
        "pretrained": recipe["name"],
        "revision": recipe["revision"],
        "splits": recipe["splits"],
    }
