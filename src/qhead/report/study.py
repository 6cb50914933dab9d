"""What a report is made from: a study's result files, read once."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from qhead.base.files import FORMULA_STARTS
from qhead.models.settings import Design
from qhead.report.settings import StudySettings

Row = dict[str, Any]

PAWS_INFORMED, ONE_CLASS = "†", "‡"

# Columns that hold names, even when one looks like a number.
NAMES = ("dataset", "trained_on", "model", "against", "of", "actual", "predicted", "paper")
# The apostrophe by which `write_csv` keeps a spreadsheet from running a cell.
GUARD = re.compile(f"^'(?=[{re.escape(''.join(FORMULA_STARTS))}])")


class Rows(list[Row]):
    """A table of metrics/. An undefined value is None."""

    @classmethod
    def read(cls, path: Path) -> Self:
        names = (*NAMES, "commonest") if path.stem == "test_sets" else NAMES
        frame = pd.read_csv(
            path, dtype=dict.fromkeys(names, str), keep_default_na=False, na_values=[""]
        )
        frame = frame.replace(GUARD, "", regex=True).astype(object)
        return cls(frame.where(frame.notna(), None).to_dict("records"))

    def where(self, **wanted: Any) -> "Rows":
        return Rows(row for row in self if wanted.items() <= row.items())

    def having(self, column: str) -> "Rows":
        return Rows(row for row in self if row[column] is not None)

    def first(self, **wanted: Any) -> Row | None:
        return next(iter(self.where(**wanted)), None)

    def column(self, name: str) -> list[Any]:
        return [row[name] for row in self]

    def distinct(self, name: str) -> list[Any]:
        return list(dict.fromkeys(self.column(name)))


@dataclass(frozen=True)
class Study:
    """Throughout, `dataset` names a test set, as it does in metrics/."""

    settings: StudySettings
    alpha: float
    tables: Mapping[str, Rows]  # by file name, without .csv
    summaries: Mapping[str, Row]  # each data set's summary.json
    encoders: Mapping[str, Row]  # and its encoder.json
    design: Design  # of the model under study
    references: Rows = field(default_factory=Rows)  # fine-tuned on these very splits
    timings: Row | None = None  # from benchmarks/prediction.py

    def __getitem__(self, table: str) -> Rows:
        return self.tables[table]

    @property
    def subject(self) -> str:
        return self.design.name

    @property
    def level(self) -> str:
        return f"{100 * (1 - self.alpha):g}%"

    @property
    def primary(self) -> str:
        """The test set of the headline."""
        return self["test_sets"].where(primary=True)[0]["dataset"]

    @property
    def test_splits(self) -> list[str]:
        """One for each data set, and named as it is."""
        return self["test_sets"].where(split="test").column("dataset")

    @property
    def paws_sets(self) -> list[str]:
        return [row["dataset"] for row in self["test_sets"] if row["split"].startswith("paws")]

    @property
    def main_sets(self) -> list[str]:
        """The test sets that are drawn from the same source as their training rows."""
        return [name for name in self["test_sets"].column("dataset") if name not in self.paws_sets]

    def test_set(self, dataset: str) -> Row:
        return self["test_sets"].where(dataset=dataset)[0]

    def model(self, name: str) -> Row:
        """For what does not depend on the data set, such as its role."""
        return self["models"].where(model=name)[0]

    def models(self, dataset: str) -> Rows:
        """Those that were scored on a test set."""
        trained = self["models"].where(dataset=self.test_set(dataset)["trained_on"])
        return Rows(row for row in trained if self.score(dataset, row["model"]))

    def twin(self, model: str) -> str | None:
        """The same network with a classical layer in place of the circuit."""
        row = self["models"].first(kind="no_circuit", of=model)
        return row["model"] if row else None

    def score(self, dataset: str, model: str | None, metric: str = "accuracy") -> Row:
        """A row of means.csv, which is empty if the model was not scored there."""
        return self._means.get((dataset, model, metric), {})

    def commonest(self, dataset: str, metric: str = "accuracy") -> float:
        """The score of always giving the commonest training answer."""
        return self["means"].where(dataset=dataset, metric=metric)[0]["commonest"]

    def one_class_runs(self, dataset: str, model: str) -> int:
        return len(self["runs"].where(dataset=dataset, model=model, one_class=True))

    def label(self, dataset: str, model: str) -> str:
        """A model's name, with a mark for each reason to read its score there with care."""
        informed = PAWS_INFORMED if self.model(model)["features"] == "plus" else ""
        one_class = ONE_CLASS if self.one_class_runs(dataset, model) else ""
        return f"{model} {informed}{one_class}".rstrip()

    @cached_property
    def _means(self) -> dict[tuple[str, str | None, str], Row]:
        return {(row["dataset"], row["model"], row["metric"]): row for row in self["means"]}
