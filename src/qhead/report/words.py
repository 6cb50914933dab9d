"""Numbers and names as the report prints them."""

from qhead.report.study import Row
from qhead.stats.wording import METRIC_NAMES, points

UNDEFINED = "\N{EN DASH}"
METRICS = METRIC_NAMES | {
    "precision": "precision",
    "mcc": "MCC",
    "macro_f1": "macro F1",
    "weighted_f1": "weighted F1",
    "validation_accuracy": "validation accuracy",
    "validation_f1": "validation F1",
}
Q_INPUTS = {"uniform": "uniform inputs", "rows": "training rows"}


def number(value: float | None, style: str = ",.0f") -> str:
    return UNDEFINED if value is None else format(value, style)


def percent(fraction: float | None) -> str:
    """Without the sign, which a heading gives once."""
    return UNDEFINED if fraction is None else f"{100 * fraction:z.2f}"


def with_deviation(value: float | None, deviation: float | None) -> str:
    return percent(value) + ("" if deviation is None else f" ± {percent(deviation)}")


def score_interval(score: Row) -> str:
    """Of a row of means.csv. A single run has none."""
    if score["low"] is None:
        return ""
    return f"{percent(score['low'])} to {percent(score['high'])}"


def difference_interval(comparison: Row) -> str:
    return f"{points(comparison['low'])} to {points(comparison['high'])}"


def count(amount: float, noun: str) -> str:
    return f"{amount:,.0f} {noun}{'' if amount == 1 else 's'}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def tally(verdicts: list[str]) -> str:
    return ", ".join(f"{verdicts.count(word)} {word}" for word in dict.fromkeys(verdicts))
