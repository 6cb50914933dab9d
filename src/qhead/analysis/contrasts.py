"""A family of differences in accuracy, judged together."""

from math import nan
from typing import NamedTuple

from qhead.analysis.intervals import Interval, difference, holm, interval, objection, verdict
from qhead.analysis.results import Result, Row
from qhead.analysis.settings import StatsSettings


class Contrast(NamedTuple):
    names: Row
    found: Interval
    note: str  # why no verdict may rest on it, if none may


def lead(model: Result, against: Result) -> Contrast:
    pair = model.estimate("accuracy"), against.estimate("accuracy")
    names = {"model": model.design.name, "against": against.design.name}
    return Contrast(names, difference(*pair), objection(*pair))


def judge(family: list[Contrast], settings: StatsSettings) -> list[Row]:
    """With Holm's correction of the verdicts, as in comparisons.csv."""
    differs = holm([nan if note else found.p for _, found, note in family])
    agrees = holm([nan if note else own.p_equivalence(settings.margin) for _, own, note in family])
    rows = []
    for (names, found, note), p, p_equivalence in zip(family, differs, agrees, strict=True):
        low, high = found.bounds(settings.alpha)
        word = verdict(found.value, p, p_equivalence, settings.alpha)
        figures = {"difference": found.value, "low": low, "high": high, "p_holm": p}
        rows.append(names | figures | {"verdict": word, "note": note})
    return rows


def accuracy(result: Result, alpha: float) -> Row:
    """With an interval over both test rows and seeds."""
    found = interval(result.estimate("accuracy"))
    low, high = found.bounds(alpha)
    return {"accuracy": found.value, "accuracy_low": low, "accuracy_high": high}
