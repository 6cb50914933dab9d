"""Reads a study's copy of the fine-tuned transformers' scores."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, Field, PositiveInt

from qhead.stats.claims.records import read_records
from qhead.tables.dataset import Dataset
from qhead.tables.fingerprint import splits_fingerprint


class Reference(BaseModel):
    """One row of references.csv: a single run, scored on a test split."""

    dataset: str
    model: str
    seed: int
    parameters: PositiveInt
    accuracy: float = Field(gt=0, le=1)
    f1: float = Field(ge=0, le=1)
    validation_accuracy: float = Field(ge=0, le=1)
    validation_f1: float = Field(ge=0, le=1)
    total_parameters: PositiveInt
    bytes_on_disk: PositiveInt
    splits: str


def read_references(path: Path, datasets: Mapping[str, Dataset]) -> list[Reference]:
    """The runs that were made on these very splits. A study without the file has none."""
    runs = read_records(path, Reference)
    wanted = datasets.keys() & {run.dataset for run in runs}
    own = {name: splits_fingerprint(datasets[name]) for name in wanted}
    return [run for run in runs if own.get(run.dataset) == run.splits]
