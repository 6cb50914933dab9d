"""The hybrid at each width: which is chosen, and how long each takes to train."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, PositiveFloat, ValidationError

from qhead.base.errors import QheadError
from qhead.base.settings import explain
from qhead.stats.columns import Row
from qhead.stats.results import Result, Results
from qhead_papers.classification import paper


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


def width(hybrid: Result) -> int:
    assert hybrid.design.circuit
    return hybrid.design.circuit.qubits


def hybrids(results: Results, dataset: str) -> list[Result]:
    """From the narrowest."""
    found = (own for own in results.tests.get(dataset, {}).values() if paper.is_hybrid(own.design))
    return sorted(found, key=lambda own: (width(own), own.name))


def chosen(results: Results, dataset: str) -> Result | None:
    """The width with the best weighted F1 on validation, and the narrowest of any that tie."""
    widths = hybrids(results, dataset)
    return max(widths, key=lambda own: _validated(results, own), default=None)


def width_rows(results: Results) -> Iterator[Row]:
    for dataset in results.tests:
        for result in hybrids(results, dataset):
            yield {
                "dataset": dataset,
                "model": result.design.name,
                "qubits": width(result),
                "validation_weighted_f1": _validated(results, result),
                "chosen": result is chosen(results, dataset),
            }


def _validated(results: Results, hybrid: Result) -> float:
    return results.validation[hybrid.on.trained_on][hybrid.name].mean("weighted_f1")
