"""A family of differences in score, judged together."""

from math import nan
from typing import NamedTuple

from qhead.stats.columns import Row
from qhead.stats.intervals import (
    Interval,
    difference,
    holm,
    holm_alphas,
    interval,
    objection,
    verdict,
)
from qhead.stats.results import Result
from qhead.stats.scores import possible
from qhead.stats.settings import StatsSettings


class Contrast(NamedTuple):
    names: Row
    found: Interval
    note: str  # why no verdict may rest on it, if none may


def lead(model: Result, against: Result, metric: str = "accuracy") -> Contrast:
    pair = model.estimate(metric), against.estimate(metric)
    names = {"model": model.name, "against": against.name}
    return Contrast(names, difference(*pair), objection(*pair))


def unfinished(found: str, model: Result, against: Result) -> str:
    """Why the verdict `found` is withheld, or "": with more epochs, the loser might catch up."""
    loser = {"better": against, "worse": model}.get(found)
    if loser is None or not loser.still_improving:
        return ""
    return f"{loser.name} was still improving when it reached the cap on training"


def judge(family: list[Contrast], settings: StatsSettings) -> list[Row]:
    """Each contrast's interval and tests, with its verdict and interval after Holm's correction."""
    rows = [_test(contrast, settings) for contrast in family]
    p_values = [row["p"] for row in rows], [row["p_equivalence"] for row in rows]
    for row, (_, found, _), p, p_equivalence, of_difference, of_equivalence in zip(
        rows,
        family,
        *map(holm, p_values),
        holm_alphas(p_values[0], settings.alpha),
        holm_alphas(p_values[1], settings.alpha / 2),
        strict=True,
    ):
        judged = verdict(found.value, p, p_equivalence, settings.alpha)
        alpha = _agreeing(judged, found, of_difference, 2 * of_equivalence, settings.margin)
        low, high = found.bounds(alpha)
        row |= {"verdict": judged, "p_holm": p, "p_equivalence_holm": p_equivalence}
        row |= {"corrected_low": low, "corrected_high": high, "corrected_level": 1 - alpha}
    return rows


def score_bounds(result: Result, metric: str, alpha: float) -> tuple[float, float]:
    """The interval of a model's score, over both test rows and seeds."""
    low, high = interval(result.estimate(metric)).bounds(alpha)
    return possible(low, metric), possible(high, metric)


def _test(contrast: Contrast, settings: StatsSettings) -> Row:
    names, found, note = contrast
    low, high = found.bounds(settings.alpha)
    return names | {
        "difference": found.value,
        "low": low,
        "high": high,
        "se": found.se,
        "df": found.df,
        "p": nan if note else found.p,
        "p_equivalence": nan if note else found.p_equivalence(settings.margin),
        "note": note,
    }


def _agreeing(
    judged: str, found: Interval, of_difference: float, of_equivalence: float, margin: float
) -> float:
    """The error rate at which the interval shows the verdict. Its two tests each had their own."""
    if judged in ("better", "worse"):
        return of_difference
    stricter = min(of_difference, of_equivalence)
    fits = max(map(abs, found.bounds(stricter))) < margin
    return of_equivalence if judged == "equivalent" and not fits else stricter
