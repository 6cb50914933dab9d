"""A study's runs, scored and arranged by test set and model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object
from safetensors.numpy import load_file

from qhead.base.errors import QheadError
from qhead.base.files import read_json
from qhead.models.settings import Design
from qhead.stats.intervals import Estimate, estimate
from qhead.stats.scores import Floats, Indices, Scored, always
from qhead.tables.dataset import Dataset
from qhead.tables.repeats import families, input_codes

Row = dict[str, Any]

# Made to settle small differences, so the headline is taken there when a study has it.
LARGE_SPLIT = "qqp_large"


@dataclass(frozen=True)
class Run:
    """What training left of one model, seed and data set."""

    design: Design
    seed: int
    dataset: str
    parameters: int
    best_epoch: int
    epochs: int
    curve: pd.DataFrame
    probabilities: dict[str, Floats]  # by split

    @classmethod
    def load(cls, folder: Path, design: Design, further: Mapping[str, Floats]) -> "Run":
        """`further` holds the probabilities on splits that were scored after training."""
        # Not through `load_model`, which would import torch.
        saved = read_json(folder / "model.json")
        keys = ("seed", "dataset", "parameters", "best_epoch", "epochs")
        return cls(
            design,
            **{key: saved[key] for key in keys},
            curve=pd.read_csv(folder / "curve.csv"),
            probabilities={**load_file(folder / "probabilities.safetensors"), **further},
        )


@dataclass(frozen=True)
class HeldOut:
    """The labels of a split that no model was trained on."""

    name: str
    trained_on: str
    split: str
    labels: Indices
    groups: Indices
    classes: tuple[str, ...]
    commonest: int  # in training
    training_rows: int
    fingerprint: bytes  # alike for the same rows in the same order

    @cached_property
    def always_commonest(self) -> dict[str, float]:
        return always(self.commonest, self.labels, len(self.classes)).scores

    @cached_property
    def always_positive(self) -> dict[str, float]:
        return always(1, self.labels, len(self.classes)).scores


@dataclass(frozen=True)
class Result:
    """One model's runs on one held-out split."""

    on: HeldOut
    runs: list[Run]
    _estimates: dict[str, Estimate] = field(default_factory=dict, init=False)

    @property
    def design(self) -> Design:
        return self.runs[0].design

    @cached_property
    def scored(self) -> list[Scored]:
        shape = len(self.on.labels), len(self.on.classes)
        for run in self.runs:
            if run.probabilities[self.on.split].shape != shape:
                raise QheadError(
                    f"{run.design.name}, seed {run.seed}, was scored on other rows than "
                    f"{self.on.name} has now. Run `dvc repro` to train it again."
                )
        return [Scored(self.on.labels, run.probabilities[self.on.split]) for run in self.runs]

    def scores(self, metric: str) -> Floats:
        return np.array([scored.scores[metric] for scored in self.scored])

    def mean(self, metric: str) -> float:
        return float(self.scores(metric).mean())

    def estimate(self, metric: str) -> Estimate:
        if metric not in self._estimates:
            seeded = self.design.role != "rule"
            self._estimates[metric] = estimate(self.scored, metric, self.on.groups, seeded=seeded)
        return self._estimates[metric]


class Results:
    """`tests[test set][model]`, and `validation[data set][model]`, in the order given."""

    def __init__(self, datasets: Mapping[str, Dataset], runs: Iterable[Run]) -> None:
        self.runs: dict[tuple[str, str], list[Run]] = defaultdict(list)  # by data set and model
        self.designs: dict[str, Design] = {}
        for run in runs:
            self.runs[run.dataset, run.design.name].append(run)
            self.designs[run.design.name] = run.design

        self.test_sets: dict[str, HeldOut] = {}
        self.tests: dict[str, dict[str, Result]] = {}
        self.validation: dict[str, dict[str, Result]] = {}
        for held_out in _held_out(datasets):
            results = {
                model: Result(held_out, own)
                for (dataset, model), own in self.runs.items()
                if dataset == held_out.trained_on and held_out.split in own[0].probabilities
            }
            if held_out.split == "validation":
                self.validation[held_out.trained_on] = results
            elif results:
                self.test_sets[held_out.name] = held_out
                self.tests[held_out.name] = results

    @cached_property
    def subject(self) -> Design:
        """The model under study."""
        designs = self.designs.values()
        return min(designs, key=lambda design: (design.name != "quantum", design.role != "circuit"))

    @cached_property
    def twin(self) -> Design | None:
        """The control of the primary comparison: the subject's own, if it has one."""
        twins = [
            design
            for design in self.designs.values()
            if design.kind == "no_circuit"
            and any({design.name, design.of} <= results.keys() for results in self.tests.values())
        ]
        return min(twins, key=lambda design: design.of != self.subject.name, default=None)

    @cached_property
    def primary_set(self) -> HeldOut:
        """Where the headline is taken. Scores play no part in the choice."""
        models = {self.twin.name, self.twin.of} if self.twin else {self.subject.name}
        sets = [on for name, on in self.test_sets.items() if models <= self.tests[name].keys()]
        return min(sets, key=_preference)

    @cached_property
    def deciding_sets(self) -> list[HeldOut]:
        """For each data set, the test set that a headline would be taken on."""
        by_dataset = defaultdict(list)
        for on in self.test_sets.values():
            by_dataset[on.trained_on].append(on)
        return [min(sets, key=_preference) for sets in by_dataset.values()]

    def validated(self, result: Result, metric: str) -> float:
        """The mean score of the same runs on their validation split."""
        return self.validation[result.on.trained_on][result.design.name].mean(metric)

    def each(self) -> Iterable[Result]:
        return (result for results in self.tests.values() for result in results.values())


def linked_groups(inputs: pd.DataFrame, kind: str) -> Indices:
    """A number for each row, shared by rows that a chain of common texts joins."""
    return np.arange(len(inputs)) if kind == "numeric" else families([input_codes(inputs, kind)])


def _preference(on: HeldOut) -> tuple[bool, bool]:
    return on.split != LARGE_SPLIT, on.split != "test"


def _held_out(datasets: Mapping[str, Dataset]) -> Iterable[HeldOut]:
    splits = {name: list(dataset.rows["split"].unique()) for name, dataset in datasets.items()}
    uses = Counter([*datasets, *(split for own in splits.values() for split in own)])
    for name, dataset in datasets.items():
        labels = dataset.rows["label"].to_numpy(np.int64)
        commonest = int(np.bincount(labels[dataset.rows["split"] == "train"]).argmax())
        for split in sorted(splits[name], key=lambda split: split != "test"):
            if split == "train":
                continue
            rows = (dataset.rows["split"] == split).to_numpy()
            further = split if uses[split] == 1 else f"{name}/{split}"
            hashes = hash_pandas_object(dataset.rows[rows], index=False)
            yield HeldOut(
                name=name if split == "test" else further,
                trained_on=name,
                split=split,
                labels=labels[rows],
                groups=linked_groups(dataset.inputs[rows], dataset.schema.kind),
                classes=dataset.schema.classes,
                commonest=commonest,
                training_rows=int((dataset.rows["split"] == "train").sum()),
                fingerprint=hashes.to_numpy().tobytes(),
            )
