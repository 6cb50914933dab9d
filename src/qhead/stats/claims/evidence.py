"""What a paper's claims are judged on, and whether the study still follows the paper."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from qhead.stats.columns import Row
from qhead.stats.results import Result, Results
from qhead.stats.settings import StatsSettings
from qhead.tables.dataset import Dataset


class Untestable(Exception):
    """The study lacks something. The message completes "Not tested: ..."."""


class PaperStudy(NamedTuple):
    """A study that sets out to reproduce a paper."""

    paper: str  # its folder in qhead_papers
    params: Mapping[str, Any]  # as params.yaml has them
    folder: Path  # the study's, where the paper finds any files of its own


class Figure(NamedTuple):
    """As a paper prints it: a row of paper.csv."""

    dataset: str
    model: str
    metric: str
    value: float
    sd: float | None
    source: str


@dataclass(frozen=True)
class PaperProtocol:
    """The blocks of params.yaml under which a study tests the paper, and not something like it."""

    params: Mapping[str, Any]
    free: Collection[str] = ()  # keys that are our additions, or that only redraw a sample

    def require(self, params: Mapping[str, Any], dataset: str) -> None:
        """Keys about other data sets do not count. An absent key equals one that is off."""
        ours, theirs = (self._flat(own, dataset) for own in (params, self.params))
        for key in sorted(ours.keys() | theirs.keys()):
            if (ours.get(key) or None) != (theirs.get(key) or None):
                stated, expected = (own.get(key, "not set") for own in (ours, theirs))
                raise Untestable(f"{key} is {stated}, where the paper's protocol has {expected}")

    def _flat(self, params: Mapping[str, Any], dataset: str) -> Row:
        blocks = {
            f"data.{dataset}": params.get("data", {}).get(dataset),
            "encoder": params.get("encoder"),
            "features.pca": (params.get("features") or {}).get("pca"),
            "train": params.get("train"),
        }
        return {
            f"{name}.{key}": value.get(dataset) if isinstance(value, Mapping) else value
            for name, block in blocks.items()
            for key, value in (block or {}).items()
            if key not in self.free
        }


@dataclass(frozen=True)
class Evidence:
    study: PaperStudy
    datasets: Mapping[str, Dataset]
    results: Results
    tables: Mapping[str, list[Row]]  # those that any study has

    @property
    def settings(self) -> StatsSettings:
        return self.results.settings

    def result(self, model: str, test_set: str, protocol: PaperProtocol) -> Result:
        """Raises `Untestable` unless the model was run there as the protocol says."""
        result = self.results.tests.get(test_set, {}).get(model)
        if result is None:
            raise Untestable(f"{model} was not run on {test_set}")
        protocol.require(self.study.params, result.on.trained_on)
        # A model's own block can override the study's.
        own = result.design.train.model_dump(include=set(protocol.params["train"]))
        protocol.require({**protocol.params, "train": own}, result.on.trained_on)
        if result.runs[0].trials:
            raise Untestable(f"{model} had settings searched that the paper's protocol fixes")
        return result
