"""Numbers and names as the report prints them."""

from collections.abc import Iterable

from qhead.analysis.wording import METRIC_NAMES, points

UNDEFINED = "\N{EN DASH}"
METRICS = METRIC_NAMES | {
    "precision": "precision",
    "mcc": "MCC",
    "validation_accuracy": "validation accuracy",
}
INPUTS = {"pair": "pairs of texts", "text": "texts", "numeric": "tabular rows"}
Q_INPUTS = {"uniform": "uniform inputs", "rows": "training rows"}


def number(value: float | None, style: str = ",.0f") -> str:
    return UNDEFINED if value is None else format(value, style)


def percent(fraction: float | None) -> str:
    """Without the sign, which a heading gives once."""
    return UNDEFINED if fraction is None else f"{100 * fraction:z.2f}"


def with_deviation(value: float | None, deviation: float | None) -> str:
    return percent(value) + ("" if deviation is None else f" ± {percent(deviation)}")


def score_interval(low: float | None, high: float | None) -> str:
    return UNDEFINED if low is None else f"{percent(low)} to {percent(high)}"


def lead(fraction: float | None) -> str:
    return UNDEFINED if fraction is None else points(fraction)


def lead_interval(low: float | None, high: float | None) -> str:
    return UNDEFINED if low is None else f"{lead(low)} to {lead(high)}"


def count(amount: float, noun: str, style: str = ",.0f") -> str:
    return f"{amount:{style}} {noun}{'' if amount == 1 else 's'}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def clause(sentence: str) -> str:
    """A sentence, to stand inside another."""
    text = sentence.removesuffix(".")
    return text if text[1:2].isupper() else text[:1].lower() + text[1:]


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def tally(verdicts: list[str]) -> str:
    return ", ".join(f"{verdicts.count(word)} {word}" for word in dict.fromkeys(verdicts))
