"""The paper's statistics. They see one score a seed, and take the test rows as fixed.

A statistic that too few seeds, or seeds that all agree, leave undefined is NaN.
"""

from math import nan, sqrt
from typing import NamedTuple

import numpy as np
from scipy import stats

from qhead.stats.intervals import Interval
from qhead.stats.scores import Floats

# Equal scores can differ by rounding, and a test of that noise would mean nothing.
ROUNDING = 1e-12


class Summary(NamedTuple):
    mean: float
    sd: float = nan
    low: float = nan
    high: float = nan
    normal_low: float = nan
    normal_high: float = nan
    shapiro_p: float = nan


class Welch(NamedTuple):
    welch_t: float = nan
    welch_df: float = nan
    welch_p: float = nan
    cohens_d: float = nan


def summarise(scores: Floats, alpha: float) -> Summary:
    mean, seeds = float(scores.mean()), len(scores)
    if seeds < 2:
        return Summary(mean)
    sd = deviation(scores)
    se = sd / sqrt(seeds)
    return Summary(
        mean,
        sd,
        *Interval(mean, se, seeds - 1).bounds(alpha),
        *Interval(mean, se, np.inf).bounds(alpha),
        float(stats.shapiro(scores).pvalue) if seeds > 2 and sd > 0 else nan,
    )


def welch(first: Floats, second: Floats) -> Welch:
    """Two-sided, with Cohen's d over the pooled deviation."""
    sizes = np.array([len(first), len(second)])
    variances = np.array([deviation(first), deviation(second)]) ** 2
    if not variances.sum() > 0:
        return Welch()
    errors = variances / sizes
    df = float(errors.sum() ** 2 / (errors**2 / (sizes - 1)).sum())
    gap = Interval(float(first.mean() - second.mean()), sqrt(errors.sum()), df)
    pooled = sqrt(np.average(variances, weights=sizes - 1))
    return Welch(gap.value / gap.se, df, gap.p, gap.value / pooled)


def brown_forsythe(first: Floats, second: Floats) -> float:
    """The p-value of equal spread. It needs three seeds: two lie equally far from their median."""
    distances = [np.abs(scores - np.median(scores)) for scores in (first, second)]
    if min(len(first), len(second)) < 3 or not sum(map(deviation, distances)) > 0:
        return nan
    return float(stats.levene(first, second, center="median").pvalue)


def bonferroni(p_values: list[float]) -> list[float]:
    """Adjusted for the tests that could really be made."""
    return np.minimum(np.array(p_values) * np.isfinite(p_values).sum(), 1).tolist()


def deviation(scores: Floats) -> float:
    if len(scores) < 2:
        return nan
    return 0.0 if np.ptp(scores) < ROUNDING else float(scores.std(ddof=1))
