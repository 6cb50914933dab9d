"""Intervals that count both sources of chance: the test rows, and the seeds.

A run's score is its model's true score, plus an effect of the seed, of the rows, and of the two
together. The last shows in the spread over seeds and again in the spread over rows, so it is
estimated and taken out of the second. docs/statistics.md has the formulas.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from qhead.stats.scores import Floats, Indices, Scored

# Runs that agree on every row have no spread, yet the next row might part them. So a standard
# error is never less than this many rows would move the score.
LEAST_ROWS = 2
# With fewer independent groups of rows, or rows of a class, the normal approximation is poor.
LEAST_GROUPS = 20
LEAST_OF_A_CLASS = 5
# In cross-validation two rows of different folds each help to train the other's model, so their
# errors go together. That adds nothing to the rows' variance for a stable learner, and doubles it
# if pairs of rows decide everything. No estimate from the folds is unbiased, so it is a constant,
# which benchmarks/calibration.py checks.
SHARED_TRAINING = 1.5

ONE_SEED = "one seed cannot show how much training varies"


class Growth(NamedTuple):
    """How many times more test rows and seeds a study is imagined to have."""

    rows: float
    seeds: int


NO_GROWTH = Growth(1, 1)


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


class OverBest(NamedTuple):
    """A lead over the best of several models, whichever that truly is: the least of its leads.

    To be above zero every one of them must be, so the lower end needs no correction. One suffices
    to put it below, so the upper end has Bonferroni's.
    """

    leads: Sequence[Interval]

    @property
    def value(self) -> float:
        return min(lead.value for lead in self.leads)

    def corrected_highs(self, alpha: float) -> list[float]:
        return [lead.bounds(alpha / len(self.leads))[1] for lead in self.leads]

    def bounds(self, alpha: float) -> tuple[float, float]:
        """Cut back to what a difference of two shares can be, which two seeds may far exceed."""
        low = min(lead.bounds(alpha)[0] for lead in self.leads)
        return max(low, -1.0), min(min(self.corrected_highs(alpha)), 1.0)


@dataclass(frozen=True)
class Estimate:
    """One model's mean score on one test set, and what makes it uncertain."""

    mean: float
    seeds: int
    seed_variance: float  # of the mean; includes `shared_variance`
    shared_variance: float  # the part that is also in the spread of `group_effects`
    group_effects: Floats  # each group of rows' influence on the mean
    fold_effects: Floats  # each fold's, or none without cross-validation
    group_df: float
    least_se: float
    rows_short: float  # above 1, how many times more rows a verdict needs
    flaw: str  # why no verdict may rest on this, if none may
    one_class: bool  # in every run


def estimate(
    runs: Sequence[Scored],
    metric: str,
    groups: Indices,
    *,
    seeded: bool,
    folds: Indices | None = None,
) -> Estimate:
    """Summarise a model's runs. `groups` numbers the rows from 0, giving linked rows one number.

    `seeded` is false for a rule, whose one run is all that there is to know of it.
    `folds` says which fold tested each row, if they were cross-validated.
    """
    seeds, sizes = len(runs), np.bincount(groups)
    scores = np.array([run.score(metric) for run in runs])
    influences = np.array([run.influence(metric) for run in runs])
    effects = np.array([np.bincount(groups, own) for own in influences])
    group_effects = effects.mean(axis=0)
    fold_effects = np.zeros(0) if folds is None else np.bincount(folds, influences.mean(axis=0))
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

    rarest = float(of_class.min()) if len(of_class) > 1 else 1
    groups_short = LEAST_GROUPS / even_groups
    class_short = 0 if metric == "accuracy" else LEAST_OF_A_CLASS / rarest

    flaw = ""
    if groups_short > 1:
        flaw = f"the test set has fewer than {LEAST_GROUPS} independent rows"
    elif class_short > 1:
        flaw = f"a class has fewer than {LEAST_OF_A_CLASS} test rows"
    elif seeded and seeds == 1:
        flaw = ONE_SEED
    return Estimate(
        mean=float(scores.mean()),
        seeds=seeds,
        seed_variance=seed_variance,
        shared_variance=shared_variance,
        group_effects=group_effects,
        fold_effects=fold_effects.astype(float),
        group_df=max(even_groups - 1, 1),
        least_se=LEAST_ROWS / float(rows),
        rows_short=max(groups_short, class_short),
        flaw=flaw,
        one_class=all(run.one_class for run in runs),
    )


def pooled(estimates: Sequence[Estimate]) -> Estimate:
    """A model's mean score over test sets that share no rows, as if they were one."""
    count = len(estimates)
    return Estimate(
        mean=sum(own.mean for own in estimates) / count,
        seeds=min(own.seeds for own in estimates),
        seed_variance=sum(own.seed_variance for own in estimates) / count**2,
        shared_variance=sum(own.shared_variance for own in estimates) / count**2,
        group_effects=np.concatenate([own.group_effects for own in estimates]) / count,
        fold_effects=np.concatenate([own.fold_effects for own in estimates]) / count,
        # Satterthwaite's, for variances that go as one over the rows.
        group_df=sum(1 / own.group_df for own in estimates) ** 2
        / sum(own.group_df**-3 for own in estimates),
        least_se=max(own.least_se for own in estimates) / count,
        rows_short=max(own.rows_short for own in estimates),
        flaw=next(filter(None, (own.flaw for own in estimates)), ""),
        one_class=all(own.one_class for own in estimates),
    )


def interval(model: Estimate) -> Interval:
    """For one model's score."""
    return _sum([model], NO_GROWTH)


def difference(model: Estimate, against: Estimate, growth: Growth = NO_GROWTH) -> Interval:
    """For `model` minus `against`: paired by row, with independent seeds."""
    return contrast((1, -1), (model, against), growth)


def over_best(
    model: Estimate, opponents: Iterable[Estimate], growth: Growth = NO_GROWTH
) -> OverBest:
    return OverBest([difference(model, against, growth) for against in opponents])


def contrast(
    weights: Iterable[float], models: Sequence[Estimate], growth: Growth = NO_GROWTH
) -> Interval:
    """For a weighted sum of scores on the same rows."""
    terms = [
        replace(
            model,
            mean=weight * model.mean,
            seed_variance=weight**2 * model.seed_variance,
            shared_variance=weight**2 * model.shared_variance,
            group_effects=weight * model.group_effects,
            fold_effects=weight * model.fold_effects,
        )
        for weight, model in zip(map(float, weights), models, strict=True)
    ]
    return _sum(terms, growth)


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


def holm_alphas(p_values: Sequence[float], alpha: float) -> list[float]:
    """The error rate that Holm's method holds each test to. From its first failure, that stays."""
    rejected = np.sum(np.array(holm(p_values)) < alpha)
    steps = np.minimum(np.argsort(np.argsort(p_values)), rejected)
    return (alpha / (len(p_values) - steps)).tolist()


def verdict(value: float, p: float, p_equivalence: float, alpha: float) -> str:
    """Equivalence is tested at `alpha / 2`, so that one interval decides every verdict."""
    if p < alpha:
        return "better" if value > 0 else "worse"
    return "equivalent" if p_equivalence < alpha / 2 else "inconclusive"


def _sum(models: list[Estimate], growth: Growth) -> Interval:
    first, seeded = models[0], [model for model in models if model.seeds > 1]
    shared = sum(model.shared_variance for model in seeded)
    of_rows = _variance_of_sum(np.sum([m.group_effects for m in models], axis=0)) - shared
    if len(first.fold_effects):
        # A search that chose differently in one fold moves all of that fold's rows together.
        of_folds = _variance_of_sum(np.sum([m.fold_effects for m in models], axis=0)) - shared
        of_rows = max(SHARED_TRAINING * of_rows, of_folds)
    of_rows = max(of_rows, 0) / growth.rows
    # More rows shrink only the part of a seed's variance that it shares with them.
    of_each = [
        (m.seed_variance - m.shared_variance * (1 - 1 / growth.rows)) / growth.seeds for m in seeded
    ]
    of_seeds, df = sum(of_each), first.group_df * growth.rows
    if of_seeds > 0:
        seed_df = 1 / sum(  # Welch's
            (own / of_seeds) ** 2 / (model.seeds * growth.seeds - 1)
            for own, model in zip(of_each, seeded, strict=True)
        )
        # Satterthwaite would square these shares, and trust a few seeds that happen to agree.
        share = of_seeds / (of_seeds + of_rows)
        df = 1 / (share / seed_df + (1 - share) / df)
    se = max((of_seeds + of_rows) ** 0.5, first.least_se / growth.rows)
    return Interval(sum(model.mean for model in models), se, df)


def _variance_of_sum(group_effects: Floats) -> float:
    groups = group_effects.shape[-1]
    return float((group_effects**2).sum()) * groups / max(groups - 1, 1)
