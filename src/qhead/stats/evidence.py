"""What the claims are judged on, and the measurements that they share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from qhead.stats import contrasts
from qhead.stats.classification.widths import TrainingTime
from qhead.stats.intervals import Interval, interval
from qhead.stats.paraphrase import paper
from qhead.stats.references import ReferenceRun
from qhead.stats.results import LARGE_SPLIT, Result, Results, Row
from qhead.stats.settings import StatsSettings
from qhead.stats.wording import METRIC_NAMES, points

SUPPORTED, NOT_SUPPORTED = "supported", "not supported"
INCONCLUSIVE, NOT_TESTED = "inconclusive", "not tested"

# The paper's test sets, and the larger ones of the same kind that we judge on when we have them.
LARGER = {"qqp": LARGE_SPLIT, "paws": "paws_test"}


class Transpiled(BaseModel):
    """One row of transpiled.csv."""

    ansatz: str
    layers: int
    qubits: int
    basis: str
    depth: int


class Untestable(Exception):
    """The study lacks something. The message completes "Not tested: ..."."""


@dataclass(frozen=True)
class Part:
    """One measurement behind a claim. Without a verdict it is only context."""

    measure: str
    dataset: str
    paper: str
    verdict: str
    reason: str
    ours: float | None = None
    low: float | None = None
    high: float | None = None
    level: float | None = None
    unit: str = "fraction"


# From an estimate and its bounds to a verdict and the clause that explains it.
Rule = Callable[[float, float, float], tuple[str, str]]


@dataclass(frozen=True)
class Evidence:
    results: Results
    settings: StatsSettings
    correlations: list[Row]
    encoder_parameters: Mapping[str, int]
    references: list[ReferenceRun]
    transpiled: list[Transpiled]
    times: Sequence[TrainingTime]

    def largest(self, dataset: str) -> str:
        larger = LARGER.get(dataset, dataset)
        return larger if larger in self.results.tests else dataset

    def result(self, model: str, dataset: str) -> Result:
        result = self.results.tests.get(dataset, {}).get(model)
        if result is None:
            raise Untestable(f"{model} was not run on {dataset}")
        if departure := paper.departure(result.design):
            raise Untestable(departure)
        return result

    def lead(
        self,
        model: str,
        against: str,
        dataset: str,
        metric: str,
        rule: Rule,
        *,
        corrected_for: int = 1,
        printed: str = "",
    ) -> Part:
        """`model` minus `against`. `printed` is the paper's figure, if not that same difference."""
        gap = paper.lead(model, against, dataset, metric)
        printed = printed or ("" if gap is None else as_printed(gap))
        measure = f"{METRIC_NAMES[metric]}, {model} minus {against}"
        dataset = self.largest(dataset)
        try:
            ours, theirs = (self.result(name, dataset) for name in (model, against))
        except Untestable as lack:
            return untested(measure, dataset, printed, lack)
        _, found, flaw = contrasts.lead(ours, theirs, metric)
        alpha = self.settings.alpha / corrected_for
        return judged(measure, dataset, printed, found, flaw, rule, alpha)

    def beside_reference(
        self, model: str, reference: str, dataset: str
    ) -> tuple[Interval, Interval, str]:
        """Both accuracies, and any objection. The reference's error counts its test rows alone."""
        result = self.result(model, dataset)
        theirs = self.reference(reference, dataset)
        if theirs is None:
            raise Untestable(f"{reference} was not run on this study's {dataset} splits")
        rows, ours = len(result.on.labels), result.estimate("accuracy")
        se = (theirs.accuracy * (1 - theirs.accuracy) / rows) ** 0.5
        return interval(ours), Interval(theirs.accuracy, se, rows - 1), ours.flaw

    def reference(self, model: str, dataset: str) -> ReferenceRun | None:
        found = (run for run in self.references if (run.model, run.dataset) == (model, dataset))
        return next(found, None)


def judged(
    measure: str,
    dataset: str,
    printed: str,
    found: Interval,
    flaw: str,
    rule: Rule,
    alpha: float,
    unit: str = "fraction",
) -> Part:
    low, high = found.bounds(alpha)
    verdict, clause = (INCONCLUSIVE, flaw) if flaw else rule(found.value, low, high)
    if unit == "fraction":
        figures = f"{points(found.value)} points ({points(low)} to {points(high)})"
    else:
        figures = f"{found.value:.3f} ({low:.3f} to {high:.3f})"
    reason = f"On {dataset}, {measure} is {figures}: {clause}."
    return Part(measure, dataset, printed, verdict, reason, found.value, low, high, 1 - alpha, unit)


def as_printed(lead: float) -> str:
    """In words, since a cell that starts with a sign is escaped for spreadsheets."""
    return f"{100 * abs(lead):.2f} points {'ahead' if lead > 0 else 'behind'}"


def untested(measure: str, dataset: str, printed: str, lack: Untestable) -> Part:
    return Part(measure, dataset, printed, NOT_TESTED, f"Not tested: {lack}.")


def ahead(margin: float) -> Rule:
    """There is a lead. It is refuted once a lead as large as the margin is ruled out."""

    def rule(value: float, low: float, high: float) -> tuple[str, str]:
        if low > 0:
            return SUPPORTED, "the interval lies above zero"
        if high < 0:
            return NOT_SUPPORTED, "the interval lies below zero"
        if high < margin:
            return NOT_SUPPORTED, f"a {100 * margin:g}-point lead is ruled out"
        return INCONCLUSIVE, f"the interval holds both zero and a {100 * margin:g}-point lead"

    return rule


def about(size: float, margin: float) -> Rule:
    """There is a lead, and it comes within the margin of `size`, or exceeds it."""

    def rule(value: float, low: float, high: float) -> tuple[str, str]:
        if low > 0 and value >= size - margin:
            return SUPPORTED, "a lead near the paper's size, or larger"
        if high < size - margin:
            return NOT_SUPPORTED, "a lead of the paper's size is ruled out"
        return INCONCLUSIVE, "a lead of the paper's size is neither shown nor ruled out"

    return rule


def at_least(threshold: float, named: str) -> Rule:
    def rule(value: float, low: float, high: float) -> tuple[str, str]:
        if low >= threshold:
            return SUPPORTED, f"the interval lies above {named}"
        if high < threshold:
            return NOT_SUPPORTED, f"the interval lies below {named}"
        return INCONCLUSIVE, f"the interval holds {named}"

    return rule


def within(size: float) -> Rule:
    band = f"±{100 * size:g} points"

    def rule(value: float, low: float, high: float) -> tuple[str, str]:
        if -size <= low and high <= size:
            return SUPPORTED, f"the interval lies within {band}"
        if low > size or high < -size:
            return NOT_SUPPORTED, f"the interval lies outside {band}"
        return INCONCLUSIVE, f"the interval reaches past {band}"

    return rule
