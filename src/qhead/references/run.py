"""One reference on one data set, doing only the work that has not been done before.

DVC deletes a stage's outputs before it reruns, and reruns it for any edit to a folder that it
depends on. So the hours of work are kept in the user's cache, under a hash of what decides them.
"""

import json
import shutil
from collections.abc import Iterable
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

from qhead.base.errors import QheadError
from qhead.base.files import cache_folder, replacing, write_json
from qhead.base.quiet import no_warnings
from qhead.base.sources import source_digest
from qhead.references.settings import FinetuneSettings, Reference, variants
from qhead.tables.dataset import Dataset
from qhead.tables.fingerprint import splits_fingerprint

TRAINING_CODE = ("batches.py", "loop.py")
EVALUATION_CODE = ("evaluate.py",)


def run_reference(
    model: str, reference: Reference, dataset: Dataset, settings: FinetuneSettings, target: Path
) -> Path:
    """Write a folder of results under `target` for each variant, and return the trained model."""
    _refuse_what_would_fail_late(reference, dataset)
    splits = splits_fingerprint(dataset)
    recipe = {"name": reference.name, "revision": reference.revision, "splits": splits}
    recipe |= settings.model_dump()
    work = cache_folder() / "references" / _digest(TRAINING_CODE, json.dumps(recipe))
    trained = work / "trained"
    if not trained.exists():
        from qhead.references.loop import finetune

        with no_warnings():  # that the new output layer has no pretrained weights
            finetune(reference, dataset, settings, trained)

    with replacing(target) as folder:
        write_json(folder / "recipe.json", recipe)
        shutil.copy(trained / "curve.csv", folder)
        for name, quantised in variants(model, reference).items():
            shutil.copytree(_results(trained, quantised, dataset, settings), folder / name)
    return trained


def _results(trained: Path, quantised: bool, dataset: Dataset, settings: FinetuneSettings) -> Path:
    home = trained.with_name(_digest(EVALUATION_CODE))
    results = home / ("results_4bit" if quantised else "results")
    if not results.exists():
        from qhead.references.evaluate import evaluate, quantise

        model = home / "4bit" if quantised else trained
        if quantised:
            quantise(trained, model)
        evaluate(model, dataset, settings.max_tokens, results)
    return results


def _refuse_what_would_fail_late(reference: Reference, dataset: Dataset) -> None:
    if dataset.schema.kind == "numeric":
        raise QheadError(f"{reference.name} reads text. Remove the numeric data set from datasets.")
    for package in ["accelerate", *(["bitsandbytes"] if reference.quantise else [])]:
        if not find_spec(package):
            raise QheadError(f"{package} is not installed. Run: pip install -e '.[references]'")


def _digest(modules: Iterable[str], *texts: str) -> str:
    code = source_digest(*(Path(__file__).with_name(name) for name in modules))
    return sha256("\0".join([code, *texts]).encode()).hexdigest()[:16]
