"""Verdicts and comparisons as plain sentences, the same in the report and in the terminal."""

from collections.abc import Iterable, Mapping
from typing import Any

# A row of a table. Its values may still be text, and an empty one "", None or NaN.
Cells = Mapping[Any, Any]

METRIC_NAMES = {
    "accuracy": "accuracy",
    "f1": "F1",
    "balanced_accuracy": "balanced accuracy",
    "macro_f1": "macro F1",
    "weighted_f1": "weighted F1",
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
REMEDIES = {
    "rows": "It needs more test rows.",
    "seeds": "It needs more seeds, rather than more rows.",
    "epochs": "Raise train.epochs, or search train.learning_rate.",
    "twin": "Add a rival of kind no_circuit.",
}


def answer(row: Cells) -> str:
    """ "Did the circuit help?" in one sentence, from a row of verdict.csv."""
    verdict, margin = row["verdict"], _margin(row)
    is_small = str(row["below_margin"]) == "True"
    if verdict == "better" and is_small:
        return f"The circuit led every classical model, but by less than {margin}."
    if verdict == "worse":
        by = f", by less than {margin}" if is_small else ""
        return f"The circuit did not help: a classical model did better{by}."
    is_open = verdict == "inconclusive" and not _has(row, "note")
    if is_open and float(row["high"]) < float(row["margin"]):
        return "The circuit gave no practical gain, and a classical model may be better."
    return ANSWERS[verdict]


def same_inputs(features: str, other: str) -> bool:
    """A table's two feature sets hold the same columns, with and without scaling."""
    return features == other or {features, other} == {"pca", "columns"}


def explanation(row: Cells) -> list[str]:
    """What is behind `answer`, a sentence at a time."""
    count, best = int(row["opponents"]), row["best"]
    rank = "The only classical model" if count == 1 else f"The best of {count} classical models"
    is_alike = same_inputs(row["best_features"], row["features"])
    features = "" if is_alike else f", on other features ({row['best_features']})"
    said = []
    if _has(row, "difference"):
        said += [
            f"On {row['dataset']}, {row['model']} has {float(row['model_mean']):.2%} "
            f"{METRIC_NAMES[row['metric']]}.",
            f"{rank} is {best}{features}, with {float(row['best_mean']):.2%}.",
            f"The circuit's lead over it is {points(row['difference'])} points ({_interval(row)}).",
        ]
    if _has(row, "smallest_winner") and row["smallest_winner"] != best:
        size = int(float(row["smallest_winner_parameters"]))
        plural = "" if size == 1 else "s"
        said.append(f"It also loses to {row['smallest_winner']}, with {size:,} parameter{plural}.")
    if _has(row, "best_alike_mean") and not is_alike:
        said.append(
            f"On the circuit's own features the best is {row['best_alike']}, "
            f"with {float(row['best_alike_mean']):.2%}."
        )
    if _has(row, "twin") and row["twin"] != best:
        said.append(
            f"Against its twin, {row['twin']}, the lead is {points(row['twin_difference'])} points "
            f"({points(row['twin_low'])} to {points(row['twin_high'])}): {row['twin_verdict']}."
        )
    if _has(row, "note"):
        withheld = (
            f'"{row["withheld"]}" is withheld' if _has(row, "withheld") else "No verdict holds"
        )
        said.append(f"{withheld}, because {row['note']}.")
    elif _has(row, "unconverged"):
        names = ", ".join(row["unconverged"].split())
        said.append(f"Still improving at the cap on training: {names}.")
    if _has(row, "needs"):
        said.append(_remedy(row))
    return said


def headline(comparisons: Iterable[Cells]) -> str:
    """The primary row of comparisons.csv, the circuit against its twin, with what follows."""
    rows = list(comparisons)
    row = next((row for row in rows if str(row["primary"]) == "True"), None)
    if row is None:
        return "This study does not test whether a circuit helps: it has no no_circuit control."
    is_rivalled = any(
        other["verdict"] != "better"
        for other in rows
        if other["family"] in ("baselines", "rules")
        and all(other[key] == row[key] for key in ("dataset", "metric", "model"))
    )
    if row["verdict"] == "better" and is_rivalled:
        return f"The circuit beat its twin, but not every classical model. {sentence(row)}"
    return f"{ANSWERS[row['verdict']]} {sentence(row)}"


def sentence(row: Cells) -> str:
    """The two scores, their difference with its interval, and what follows from it."""
    return (
        f"On {row['dataset']}, {row['model']} has {float(row['model_mean']):.2%} "
        f"{METRIC_NAMES[row['metric']]} and {row['against']} {float(row['against_mean']):.2%}, "
        f"a difference of {points(row['difference'])} points "
        f"({_interval(row)}): {_conclusion(row)}."
    )


def points(fraction: float | str) -> str:
    return f"{100 * float(fraction):+z.2f}"


def _has(row: Cells, column: str) -> bool:
    value = row[column]
    return value not in (None, "") and value == value


def _margin(row: Cells) -> str:
    return f"the {100 * float(row['margin']):g}-point margin"


def _interval(row: Cells) -> str:
    level = 100 * (1 - float(row["alpha"]))
    return f"{level:g}% interval {points(row['low'])} to {points(row['high'])}"


def _remedy(row: Cells) -> str:
    if not _has(row, "rows_needed"):
        return REMEDIES[row["needs"]]
    kind = "rows" if _has(row, "folds") else "test rows"
    seeds = ", with more seeds," if row["needs"] == "rows and seeds" else ""
    return (
        f"If these leads held, about {int(float(row['rows_needed'])):,} {kind}{seeds} would "
        f"settle it; there are {int(row['rows']):,}."
    )


def _conclusion(row: Cells) -> str:
    margin = _margin(row)
    low, high = float(row["low"]), float(row["high"])
    within_margin = max(-low, high) < float(row["margin"])
    if row["verdict"] == "equivalent":
        return f"equivalent within {margin}"
    if row["verdict"] != "inconclusive":
        finding = f"{row['model']} is {row['verdict']}"
        return f"{finding}, by less than {margin}" if within_margin else finding
    if _has(row, "note"):
        return f"inconclusive, because {row['note']}"
    if within_margin or low > 0 or high < 0:
        return f"inconclusive once corrected for {int(row['family_size'])} comparisons"
    return f"inconclusive, as the interval holds zero and reaches past {margin}"
