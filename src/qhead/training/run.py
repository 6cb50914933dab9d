"""One run of a study: train on stored features, and leave a complete model folder."""

import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from safetensors.torch import load_file

from qhead.base.files import read_json, replacing, write_csv
from qhead.models.heads import repeatable
from qhead.models.saved import SavedModel, save_model
from qhead.models.settings import Design
from qhead.training.fit import fit
from qhead.training.loop import Epoch, Rows
from qhead.training.settings import TrainSettings

TRANSFORM_FILES = ("features.json", "features.safetensors")
PAWS_SPLITS = ("paws", "paws_test")  # scored by a stage of their own


def train_run(
    design: Design, seed: int, dataset: str, settings: TrainSettings, features: Path, target: Path
) -> None:
    splits = load_splits(features)
    model, curve = fit(design, seed, dataset, splits.pop("train"), splits["validation"], settings)
    scored = score(model, {name: rows for name, rows in splits.items() if name not in PAWS_SPLITS})
    classes = read_json(features / "features.json")["schema"]["classes"]
    predictions = (
        {
            "label": classes[label],
            "prediction": classes[int(np.argmax(row))],
            **{f"p_{name}": share for name, share in zip(classes, row, strict=True)},
        }
        for label, row in zip(splits["test"].labels.tolist(), scored["test"].tolist(), strict=True)
    )
    with replacing(target) as folder:
        save_model(folder, model)
        for name in TRANSFORM_FILES:
            shutil.copyfile(features / name, folder / name)
        save_file(scored, folder / "probabilities.safetensors")
        write_csv(folder / "predictions.csv", predictions)
        write_csv(folder / "curve.csv", (epoch._asdict() for epoch in curve), Epoch._fields)


def load_splits(features: Path) -> dict[str, Rows]:
    arrays = load_file(features / "rows.safetensors")
    names = sorted({key.partition("/")[0] for key in arrays})
    return {name: Rows(arrays[f"{name}/x"], arrays[f"{name}/y"]) for name in names}


def score(model: SavedModel, splits: dict[str, Rows]) -> dict[str, NDArray[np.floating]]:
    """Class probabilities for each split. Any shots are drawn from the run's seed."""
    with repeatable(model.description.seed):
        return {
            name: model.head.probabilities(rows.features.numpy()) for name, rows in splits.items()
        }


def paws_splits(design: Design, splits: dict[str, Rows]) -> dict[str, Rows]:
    """Those that a model may be scored on. The first PAWS rows helped to choose `plus`."""
    allowed = ("paws_test",) if design.features == "plus" else PAWS_SPLITS
    return {name: splits[name] for name in allowed if name in splits}
