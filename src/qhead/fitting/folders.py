"""Runs as files: a complete folder for each, and one archive for all that a stage trained."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from qhead.base.arrays import save_arrays
from qhead.base.files import read_json, replacing, write_csv
from qhead.base.partitions import FINAL, FOLD
from qhead.fitting.runs import FittedRun
from qhead.models.saved import save_model
from qhead.training.examples import Epoch

FEATURISER_FILES = ("features.json", "features.safetensors")


def write_run(run: FittedRun, test_labels: Iterable[int], features: Path, folder: Path) -> None:
    """`features` is the folder of the feature set that the run's final model reads."""
    save_model(folder, run.saved)
    for name in FEATURISER_FILES:
        shutil.copyfile(features / name, folder / name)
    save_arrays(folder / "probabilities.safetensors", run.probabilities)

    classes, shares = read_json(features / "features.json")["schema"]["classes"], run.probabilities
    answers = zip(test_labels, shares["test"].argmax(axis=1), shares["test"].tolist(), strict=True)
    predictions = (
        {"label": classes[label], "prediction": classes[answer]}
        | {f"p_{name}": share for name, share in zip(classes, row, strict=True)}
        for label, answer, row in answers
    )
    write_csv(folder / "predictions.csv", predictions)
    curve = (epoch._asdict() for epoch in run.saved.model.history.curve)
    write_csv(folder / "curve.csv", curve, Epoch._fields)
    if trials := trial_rows(run):
        write_csv(folder / "search.csv", trials)


def trial_rows(run: FittedRun) -> list[dict[str, object]]:
    return [
        {"fold": None if partition == FINAL else int(partition.removeprefix(FOLD))}
        | trial._asdict()
        for partition, trials in run.trials.items()
        for trial in trials
    ]


def pack(folder: Path, archive: Path) -> None:
    """One file, since DVC's time goes by the file. It holds no dates, so its bytes repeat."""
    with replacing(archive) as draft, ZipFile(draft, "w") as zipped:
        for file in sorted(path for path in folder.rglob("*") if path.is_file()):
            zipped.writestr(ZipInfo(file.relative_to(folder).as_posix()), file.read_bytes())
