"""Where a study keeps its files, and which copy of qhead its stages run.

Every stage imports this before qhead. Paths are relative to the study's folder.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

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
    from qhead.models.settings import Design

T = TypeVar("T")

PARAMS = Path("params.yaml")
VALIDATED = Path("data/validated")
DESIGNS = Path("data/designs")
MODEL_NAMES = DESIGNS / "all-models.json"
SPLITS = Path("data/splits")
EMBEDDINGS = Path("data/embeddings")
FEATURES = Path("data/features")
RUNS = Path("data/runs")
PAWS = Path("data/paws.safetensors")
MEASURES = Path("data/measures")
METRICS = Path("metrics")
REPORT = Path("report/index.html")


class Run(NamedTuple):
    design: "Design"
    seed: int
    dataset: str

    @property
    def folder(self) -> Path:
        return RUNS / self.design.name / str(self.seed) / self.dataset

    @property
    def features(self) -> Path:
        return FEATURES / self.design.features / self.dataset


def params(key: str, kind: type[T]) -> T:
    return read_settings(PARAMS, kind, key)


def design(model: str) -> "Design":
    from qhead.models.settings import Design

    return Design(**read_json(DESIGNS / f"{model}.json"))


def runs() -> Iterator[Run]:
    """The runs that the parameters name now. Removed ones may still lie on disk."""
    for model in read_json(MODEL_NAMES):
        yield from runs_of(design(model))


def runs_of(model: "Design", seeds: list[int] | None = None) -> list[Run]:
    seeds = [0] if model.role == "rule" else seeds or params("seeds", list[int])
    return [Run(model, seed, dataset) for seed in seeds for dataset in model.datasets]


def execute(stage: Callable[..., None]) -> None:
    """Run a stage on its command's arguments."""
    with plain_errors():
        stage(*sys.argv[1:])
