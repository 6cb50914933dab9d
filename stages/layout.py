"""Where a study keeps its files, and which copy of qhead its stages run.

Every stage imports this before qhead. Paths are relative to the study's folder.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

ROOT = Path(__file__).resolve().parents[1]
HAS_OWN_SOURCE = (ROOT / "src/qhead").is_dir()

# `dvc exp run --temp` hashes a copy of the repository. An editable install would run the original.
if HAS_OWN_SOURCE:
    sys.path.insert(0, str(ROOT / "src"))

from qhead.base import fingerprints  # noqa: E402
from qhead.base.errors import plain_errors  # noqa: E402
from qhead.base.files import read_json  # noqa: E402
from qhead.base.settings import read_settings  # noqa: E402

if not HAS_OWN_SOURCE:
    with plain_errors():
        fingerprints.require_current(ROOT)

if TYPE_CHECKING:
    from qhead.fitting.contender import Contender
    from qhead.models.design import Design
    from qhead.models.saved import SavedModel

T = TypeVar("T")

PARAMS = Path("params.yaml")
VALIDATED = Path("data/validated")
OWN_CODE = Path("data/code.json")
SPLITS = Path("data/splits")
EMBEDDINGS = Path("data/embeddings")
FEATURES = Path("data/features")
DESIGNS = Path("data/designs")
MODELS = DESIGNS / "all-models.json"
FITS = Path("data/fits")
RUNS = Path("data/runs")
RUN_LIST = Path("data/runs.json")
EVALUATIONS = Path("data/evaluations")
MEASURES = Path("data/measures")
METRICS = Path("metrics")
REPORT = Path("report/index.html")
KEPT = Path("models")


class StoredRun(NamedTuple):
    design: "Design"  # as its search chose it
    seed: int
    dataset: str

    @property
    def folder(self) -> Path:
        return RUNS / self.design.name / str(self.seed) / self.dataset

    @property
    def features(self) -> Path:
        return FEATURES / self.design.features / self.dataset

    def load(self) -> "SavedModel":
        from qhead.models.saved import load_model

        return load_model(self.folder, trust_code=True)


def params(key: str, kind: type[T]) -> T:
    return read_settings(PARAMS, kind, key)


def contender(model: str) -> "Contender":
    from qhead.fitting.contender import Contender

    return Contender.load(DESIGNS / f"{model}.json")


def absent() -> dict[str, dict[str, str]]:
    """By data set, the models that could not be made, and why."""
    reasons: dict[str, dict[str, str]] = defaultdict(dict)
    for model, about in read_json(MODELS).items():
        for dataset, reason in about["absent"].items():
            reasons[dataset][model] = reason
    return reasons


def evaluated() -> dict[str, dict[str, Any]]:
    """By "model/seed/dataset", the probabilities on the test sets that a later stage scored."""
    from qhead.base.arrays import load_arrays

    by_run: dict[str, dict[str, Any]] = defaultdict(dict)
    for file in sorted(EVALUATIONS.glob("*.safetensors")):
        for key, probabilities in load_arrays(file).items():
            run, _, split = key.rpartition("/")
            by_run[run][split] = probabilities
    return by_run


def barred(dataset: str, features: str) -> tuple[str, ...]:
    """The test sets that helped to choose a feature set, and so must not score it."""
    return tuple(read_json(SPLITS / dataset / "dataset.json")["barred"].get(features, ()))


def seeds() -> list[int]:
    return read_json(RUN_LIST)["seeds"]


def runs() -> Iterator[StoredRun]:
    from qhead.models.saved import read_description

    listed = read_json(RUN_LIST)
    for model, own in listed["models"].items():
        designs = {
            dataset: read_description(RUNS / model / str(own["seeds"][0]) / dataset).design
            for dataset in own["datasets"]
        }
        for seed in own["seeds"]:
            yield from (StoredRun(design, seed, dataset) for dataset, design in designs.items())


def execute(stage: Callable[..., Any]) -> None:
    """Run a stage on its command's arguments."""
    with plain_errors():
        stage(*sys.argv[1:])
