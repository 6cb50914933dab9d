"""Intervals that count both sources of chance: the test rows, and the seeds.

A run's score is its model's true score, plus an effect of the seed, of the rows, and of the two
together. The last shows in the spread over seeds and again in the spread over rows, so it is
estimated and taken out of the second. docs/statistics.md has the formulas.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from qhead.stats.scores import Floats, Indices, Scored

# Runs that agree on every row have no spread, yet the next row might part them. So a standard
# error is never less than this many rows would move the score.
LEAST_ROWS = 2
# With fewer independent groups of rows, or rows of a class, the normal approximation is poor.
LEAST_GROUPS = 20
LEAST_OF_A_CLASS = 5


@dataclass(frozen=True)
class Interval:
    """An estimate whose error follows Student's t."""

    value: float
    se: float
    df: float

    def bounds(self, alpha: float) -> tuple[float, float]:
        reach = float(stdtrit(self.df, 1 - alpha / 2)) * self.se
        return self.value - reach, self.value + reach

    @property
    def p(self) -> float:
        """Two-sided, that the true value is zero."""
        return 2 * float(stdtr(self.df, -abs(self.value) / self.se))

    def p_equivalence(self, margin: float) -> float:
        """The larger of two one-sided p-values, that the true value is `margin` or more away."""
        return float(stdtr(self.df, (abs(self.value) - margin) / self.se))


@dataclass(frozen=True)
class Estimate:
    """One model's mean score on one test set, and what makes it uncertain."""

    mean: float
    seeds: int
    seed_variance: float  # of the mean; includes `shared_variance`
    shared_variance: float  # the part that is also in the spread of `group_effects`
    group_effects: Floats  # each group of rows' influence on the mean
    group_df: float
    least_se: float
    flaw: str  # why no verdict may rest on this, if none may
    one_class: bool  # in every run


def estimate(runs: Sequence[Scored], metric: str, groups: Indices, *, seeded: bool) -> Estimate:
    """Summarise a model's runs. `groups` numbers the rows from 0, giving linked rows one number.

    `seeded` is false for a rule, whose one run is all that there is to know of it.
    """
    seeds, sizes = len(runs), np.bincount(groups)
    scores = np.array([run.score(metric) for run in runs])
    effects = np.array([np.bincount(groups, run.influence(metric)) for run in runs])
    group_effects = effects.mean(axis=0)
    shared_variance = seed_variance = 0.0
    if seeds > 1:
        shared_variance = _variance_of_sum(effects - group_effects) / (seeds * (seeds - 1))
        seed_variance = max(float(scores.var(ddof=1)) / seeds, shared_variance)

    # A few large groups tell less than their number suggests.
    even_groups = float(len(groups) ** 2 / (sizes**2).sum())
    of_class = runs[0].confusion.sum(axis=1)
    of_class = of_class[of_class > 0]
    # Other scores weigh the classes alike, so a row of the rarest moves them most.
    rows = len(groups) if metric == "accuracy" else len(of_class) * of_class.min()

    flaw = ""
    if even_groups < LEAST_GROUPS:
        flaw = f"the test set has fewer than {LEAST_GROUPS} independent rows"
    elif metric != "accuracy" and (len(of_class) < 2 or of_class.min() < LEAST_OF_A_CLASS):
        flaw = f"a class has fewer than {LEAST_OF_A_CLASS} test rows"
    elif seeded and seeds == 1:
        flaw = "one seed cannot show how much training varies"
    return Estimate(
        mean=float(scores.mean()),
        seeds=seeds,
        seed_variance=seed_variance,
        shared_variance=shared_variance,
        group_effects=group_effects,
        group_df=max(even_groups - 1, 1),
        least_se=LEAST_ROWS / float(rows),
        flaw=flaw,
        one_class=all(run.one_class for run in runs),
    )


def interval(model: Estimate) -> Interval:
    """For one model's score."""
    return _combine(model.mean, model.group_effects, [model])


def difference(model: Estimate, against: Estimate) -> Interval:
    """For `model` minus `against`: paired by row, with independent seeds."""
    return contrast((1, -1), (model, against))


def contrast(weights: Iterable[float], models: Sequence[Estimate]) -> Interval:
    """For a weighted sum of scores on the same rows."""
    terms = [
        replace(
            model,
            mean=weight * model.mean,
            seed_variance=weight**2 * model.seed_variance,
            shared_variance=weight**2 * model.shared_variance,
            group_effects=weight * model.group_effects,
        )
        for weight, model in zip(map(float, weights), models, strict=True)
    ]
    effects = np.sum([term.group_effects for term in terms], axis=0)
    return _combine(sum(term.mean for term in terms), effects, terms)


def objection(model: Estimate, against: Estimate) -> str:
    """Why no verdict may rest on their difference, or "" if one may."""
    if model.one_class and against.one_class:
        return "every run of both gives all rows the same answer"
    return model.flaw or against.flaw


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values. A NaN stays one, and still counts toward the family's size."""
    order = np.argsort(p_values)
    scaled = np.take(p_values, order) * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)].tolist()


def verdict(value: float, p: float, p_equivalence: float, alpha: float) -> str:
    """Equivalence is tested at `alpha / 2`, so that one interval decides every verdict."""
    if p < alpha:
        return "better" if value > 0 else "worse"
    return "equivalent" if p_equivalence < alpha / 2 else "inconclusive"


def _combine(value: float, group_effects: Floats, models: list[Estimate]) -> Interval:
    seeded = [model for model in models if model.seeds > 1]
    of_seeds = sum(model.seed_variance for model in seeded)
    of_rows = max(_variance_of_sum(group_effects) - sum(m.shared_variance for m in seeded), 0)
    df = models[0].group_df
    if of_seeds > 0:
        seed_df = of_seeds**2 / sum(m.seed_variance**2 / (m.seeds - 1) for m in seeded)  # Welch's
        # Satterthwaite would square these shares, and trust a few seeds that happen to agree.
        share = of_seeds / (of_seeds + of_rows)
        df = 1 / (share / seed_df + (1 - share) / df)
    return Interval(value, max((of_seeds + of_rows) ** 0.5, models[0].least_se), df)


def _variance_of_sum(group_effects: Floats) -> float:
    groups = group_effects.shape[-1]
    return float((group_effects**2).sum()) * groups / max(groups - 1, 1)
