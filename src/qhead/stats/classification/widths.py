"""The hybrid at each width: which is chosen, and how long each takes to train."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, PositiveFloat, ValidationError

from qhead.base.errors import QheadError
from qhead.base.settings import explain
from qhead.stats.classification import paper
from qhead.stats.results import Result, Results, Row


class TrainingTime(BaseModel):
    dataset: str
    qubits: int
    seconds: PositiveFloat
    encoding_seconds: float


class Benchmark(BaseModel):
    training: list[TrainingTime]


def read_times(path: Path) -> list[TrainingTime]:
    """From the file of benchmarks/classification.py, if that has been run."""
    if not path.is_file():
        return []
    try:
        return Benchmark.model_validate_json(path.read_bytes()).training
    except ValidationError as error:
        raise QheadError(explain(error, str(path))) from None


def hybrids(results: Results, dataset: str) -> list[Result]:
    """From the narrowest."""
    found = (own for own in results.tests.get(dataset, {}).values() if paper.is_hybrid(own.design))
    return sorted(found, key=lambda own: own.design.qubits or 0)


def chosen(results: Results, dataset: str) -> Result | None:
    """The width with the best weighted F1 on validation, and the narrowest of any that tie."""
    widths = hybrids(results, dataset)
    return max(widths, key=lambda own: results.validated(own, "weighted_f1"), default=None)


def width_rows(results: Results) -> Iterator[Row]:
    for dataset in results.validation:
        for result in hybrids(results, dataset):
            yield {
                "dataset": dataset,
                "model": result.design.name,
                "qubits": result.design.qubits,
                "validation_weighted_f1": results.validated(result, "weighted_f1"),
                "chosen": result is chosen(results, dataset),
            }
