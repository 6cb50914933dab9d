"""A comparison as a plain sentence, the same in the report and in the terminal."""

from collections.abc import Iterable, Mapping
from typing import Any

# A row of comparisons.csv. Its values may still be text, and an empty one "", None or NaN.
Comparison = Mapping[Any, Any]

METRIC_NAMES = {
    "accuracy": "accuracy",
    "f1": "F1",
    "balanced_accuracy": "balanced accuracy",
    "auroc": "AUROC",
    "recall": "recall",
    "specificity": "specificity",
}

ANSWERS = {
    "better": "The circuit helped.",
    "worse": "The circuit did not help: the model did better without it.",
    "equivalent": "The circuit made no practical difference.",
    "inconclusive": "This study cannot tell whether the circuit helped.",
}


def headline(comparisons: Iterable[Comparison]) -> str:
    """The answer to "did the circuit help?", then the primary comparison behind it."""
    for row in comparisons:
        if str(row["primary"]) == "True":
            return f"{ANSWERS[row['verdict']]} {sentence(row)}"
    return "This study does not test whether a circuit helps: it has no no_circuit control."


def sentence(row: Comparison) -> str:
    """The two scores, their difference with its interval, and what follows from it."""
    return (
        f"On {row['dataset']}, {row['model']} has {float(row['model_mean']):.2%} "
        f"{METRIC_NAMES[row['metric']]} and {row['against']} {float(row['against_mean']):.2%}, "
        f"a difference of {points(row['difference'])} points "
        f"({100 * (1 - float(row['alpha'])):g}% interval {points(row['low'])} to "
        f"{points(row['high'])}): {_conclusion(row)}."
    )


def points(fraction: float | str) -> str:
    return f"{100 * float(fraction):+z.2f}"


def _conclusion(row: Comparison) -> str:
    margin = f"the {100 * float(row['margin']):g}-point margin"
    low, high = float(row["low"]), float(row["high"])
    within_margin = max(-low, high) < float(row["margin"])
    if row["verdict"] == "equivalent":
        return f"equivalent within {margin}"
    if row["verdict"] != "inconclusive":
        finding = f"{row['model']} is {row['verdict']}"
        return f"{finding}, by less than {margin}" if within_margin else finding
    if isinstance(row["note"], str) and row["note"]:
        return f"inconclusive, because {row['note']}"
    if within_margin or low > 0 or high < 0:
        return f"inconclusive once corrected for {int(row['family_size'])} comparisons"
    return f"inconclusive, as the interval holds zero and reaches past {margin}"
