"""What a reader should know about a data set before trusting a score on it."""

from itertools import combinations
from typing import Any

import numpy as np

from qhead.tables.dataset import Dataset
from qhead.tables.dropping import list_lines
from qhead.tables.giveaways import giveaways
from qhead.tables.repeats import input_codes, row_codes


def summarise(dataset: Dataset) -> dict[str, Any]:
    """Counts only, and none of the texts. The keys are:

    kind      pair, text or numeric
    classes   the class names; of two, the second is positive
    splits    split -> {"rows": count, "classes": {class name: count}}, in the data set's order
    dropped   reason -> number of rows left out
    dropped_lines
              reason -> the lines of the first few such rows, for a user's table
    overlap   for every two splits, {"splits": [first, second], "texts": n, "rows": n}: the distinct
              texts that both hold (null for numeric data), and the distinct whole inputs that both
              hold, a pair counting in either order. Case and spacing are ignored.
    folds     as for a split, each fold's test rows; empty without cross-validation
    search_folds
              the folds in which settings are chosen, or 0 where a validation split does that
    categorical, unused, notes
              the categorical inputs; column -> why it is no input; sentences for the reader
    missing   column -> number of cells that are filled
    giveaways {"column", "accuracy"} for each column that nearly gives the label by itself
    """
    schema, labels = dataset.schema, dataset.rows["label"].to_numpy()
    names = dataset.rows["split"]
    members = {name: (names == name).to_numpy() for name in names.unique()}
    texts = input_codes(dataset.inputs, schema.kind)
    rows = row_codes(texts)
    holes = zip(schema.columns, dataset.inputs.isna().sum().tolist(), strict=True)

    def shared(codes: np.ndarray, first: str, second: str) -> int:
        return len(np.intersect1d(codes[members[first]], codes[members[second]]))

    def sizes(member: np.ndarray) -> dict[str, Any]:
        counts = np.bincount(labels[member], minlength=len(schema.classes)).tolist()
        return {"rows": sum(counts), "classes": dict(zip(schema.classes, counts, strict=True))}

    return {
        "kind": schema.kind,
        "classes": list(schema.classes),
        "splits": {name: sizes(member) for name, member in members.items()},
        "dropped": dataset.dropped,
        "dropped_lines": dataset.dropped_lines,
        "overlap": [
            {
                "splits": list(two),
                "texts": None if schema.kind == "numeric" else shared(texts, *two),
                "rows": shared(rows, *two),
            }
            for two in combinations(members, 2)
        ],
        "folds": [
            sizes((dataset.rows["fold"] == fold).to_numpy()) for fold in range(dataset.folds)
        ],
        "search_folds": dataset.search_folds,
        "categorical": list(schema.categorical),
        "unused": dataset.unused,
        "notes": dataset.notes,
        "missing": {name: count for name, count in holes if count},
        "giveaways": giveaways(dataset),
    }


def describe(summary: dict[str, Any]) -> list[str]:
    """A summary as lines for the terminal: the sizes, then what was left out or is shared."""
    lines = [", ".join(f"{name} {size['rows']:,}" for name, size in summary["splits"].items())]
    if summary["folds"]:
        lines[0] += f"; every row is tested, in {len(summary['folds'])} folds"
    if summary["missing"]:
        holes = ", ".join(f"{name} {count:,}" for name, count in summary["missing"].items())
        lines.append(f"missing, and filled from the training rows: {holes}")
    for reason, count in summary["dropped"].items():
        shown = summary["dropped_lines"].get(reason)
        where = f" ({list_lines(shown, count)})" if shown else ""
        lines.append(f"left out, {reason}: {count:,}{where}")
    for shared in summary["overlap"]:
        if shared["splits"] == ["train", "test"] and (shared["texts"] or shared["rows"]):
            counts = (f"{key} {shared[key]:,}" for key in ("texts", "rows") if shared[key])
            lines.append(f"in both train and test: {', '.join(counts)}")
    for found in summary["giveaways"]:
        lines.append(
            f"warning: {found['column']} alone gives the label, at {found['accuracy']:.0%} "
            "balanced accuracy. Leave it out if it would not be known beforehand."
        )
    return lines + summary["notes"]
