"""A family of differences in score, judged together."""

from math import nan
from typing import NamedTuple

from qhead.stats.intervals import Interval, difference, holm, interval, objection, verdict
from qhead.stats.results import Result, Row
from qhead.stats.scores import possible
from qhead.stats.settings import StatsSettings


class Contrast(NamedTuple):
    names: Row
    found: Interval
    note: str  # why no verdict may rest on it, if none may


def lead(model: Result, against: Result, metric: str = "accuracy") -> Contrast:
    pair = model.estimate(metric), against.estimate(metric)
    names = {"model": model.design.name, "against": against.design.name}
    return Contrast(names, difference(*pair), objection(*pair))


def judge(family: list[Contrast], settings: StatsSettings) -> list[Row]:
    """Each contrast's interval and tests, with its verdict after Holm's correction."""
    rows = [_test(contrast, settings) for contrast in family]
    for test in ("p", "p_equivalence"):
        for row, p in zip(rows, holm([row[test] for row in rows]), strict=True):
            row[f"{test}_holm"] = p
    for row in rows:
        corrected = row["p_holm"], row["p_equivalence_holm"]
        row["verdict"] = verdict(row["difference"], *corrected, settings.alpha)
    return rows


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


def accuracy(result: Result, alpha: float) -> Row:
    """With an interval over both test rows and seeds."""
    found = interval(result.estimate("accuracy"))
    low, high = (possible(end, "accuracy") for end in found.bounds(alpha))
    return {"accuracy": found.value, "accuracy_low": low, "accuracy_high": high}
