"""A study's runs, scored and arranged by test set and model, and which the headline is about."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from qhead.base.errors import QheadError, suggest
from qhead.models.design import Design
from qhead.stats.held_out import HeldOut, held_out_sets
from qhead.stats.intervals import Estimate, estimate
from qhead.stats.runs import Run
from qhead.stats.scores import Floats, Scored
from qhead.stats.settings import StatsSettings
from qhead.tables.dataset import Dataset


@dataclass(frozen=True)
class Result:
    """One model's runs on one held-out split."""

    on: HeldOut
    runs: list[Run]
    _estimates: dict[str, Estimate] = field(default_factory=dict, init=False)

    @property
    def design(self) -> Design:
        return self.runs[0].design

    @property
    def name(self) -> str:
        return self.design.name

    @property
    def still_improving(self) -> bool:
        """Half of its runs or more. Fewer laggards show as spread, which widens the interval."""
        return 2 * sum(not run.converged for run in self.runs) >= len(self.runs)

    @cached_property
    def scored(self) -> list[Scored]:
        shape = len(self.on.labels), len(self.on.classes)
        for run in self.runs:
            if run.probabilities[self.on.split].shape != shape:
                raise QheadError(
                    f"{self.name}, seed {run.seed}, was scored on other rows than "
                    f"{self.on.name} has now. Run `dvc repro` to train it again."
                )
        return [Scored(self.on.labels, run.probabilities[self.on.split]) for run in self.runs]

    def scores(self, metric: str) -> Floats:
        return np.array([scored.scores[metric] for scored in self.scored])

    def mean(self, metric: str) -> float:
        return float(self.scores(metric).mean())

    def estimate(self, metric: str) -> Estimate:
        if metric not in self._estimates:
            self._estimates[metric] = estimate(
                self.scored,
                metric,
                self.on.groups,
                seeded=self.design.role != "rule",
                folds=self.on.fold_of,
            )
        return self._estimates[metric]


class Results:
    """`tests[test set][model]`, and `validation[data set][model]`, in the order given.

    That order is for display. Ties are settled by name, so no result depends on it.
    """

    def __init__(
        self, datasets: Mapping[str, Dataset], runs: Iterable[Run], settings: StatsSettings
    ) -> None:
        self.settings = settings
        self.runs: dict[tuple[str, str], list[Run]] = defaultdict(list)  # by data set and model
        self._designs: dict[str, Design] = {}
        for run in runs:
            self.runs[run.dataset, run.design.name].append(run)
            self._designs[run.design.name] = run.design

        self.test_sets: dict[str, HeldOut] = {}
        self.tests: dict[str, dict[str, Result]] = {}
        self.validation: dict[str, dict[str, Result]] = defaultdict(dict)
        for held_out in held_out_sets(datasets, settings.metric):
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
    def subject(self) -> str:
        """The name of the model under study."""
        if stated := _stated("model", self.settings.model, self._designs):
            return stated
        twinned = {twin.of for twin in self._twins.values()}

        def preference(name: str) -> tuple[bool | str, ...]:
            role = self._designs[name].role
            return name != "quantum", role != "circuit", name not in twinned, role == "rule", name

        return min(self._designs, key=preference)

    @cached_property
    def twin(self) -> Design | None:
        """The control of the primary comparison: the subject's own, if it has one."""
        if stated := _stated("twin", self.settings.twin, self._twins):
            return self._twins[stated]
        twins = self._twins.values()
        return min(twins, key=lambda twin: (twin.of != self.subject, twin.name), default=None)

    @cached_property
    def primary_set(self) -> HeldOut:
        """Where the headline is taken. Scores play no part in the choice."""
        sets = {
            on.trained_on: on for on in self.deciding_sets if self.subject in self.tests[on.name]
        }
        if stated := _stated("dataset", self.settings.dataset, sets):
            return sets[stated]
        pair = {self.twin.name, self.twin.of} if self.twin else set()

        def preference(on: HeldOut) -> tuple[bool, int, int, str]:
            has_pair = pair <= self.tests[on.name].keys()
            return not has_pair, -len(on.labels), -on.training_rows, on.trained_on

        return min(sets.values(), key=preference)

    @cached_property
    def deciding_sets(self) -> list[HeldOut]:
        """For each data set, the test set that its verdict is taken on."""
        by_dataset = defaultdict(list)
        for on in self.test_sets.values():
            by_dataset[on.trained_on].append(on)
        return [
            min(sets, key=lambda on: (not on.preferred, on.split != "test"))
            for sets in by_dataset.values()
        ]

    def validated(self, result: Result) -> Result | None:
        """The same runs on their validation split."""
        return self.validation[result.on.trained_on].get(result.name)

    def each(self) -> Iterable[Result]:
        return (result for results in self.tests.values() for result in results.values())

    @cached_property
    def _twins(self) -> dict[str, Design]:
        return {
            name: design
            for name, design in self._designs.items()
            if design.kind == "no_circuit"
            and any({name, design.of} <= results.keys() for results in self.tests.values())
        }


def _stated(key: str, name: str | None, choices: Collection[str]) -> str | None:
    if name is not None and name not in choices:
        remedy = suggest(name, choices) if choices else "Remove the key."
        raise QheadError(f"stats.{key}: the headline has no {key} {name} to take. {remedy}")
    return name
