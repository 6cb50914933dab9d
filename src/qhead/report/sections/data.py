"""The data behind the scores, in counts. No text of a corpus appears."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Cell, Table, Text
from qhead.report.common import ranked
from qhead.report.study import Row, Study
from qhead.report.words import INPUTS, count, listed, number
from qhead.tables.dropping import list_lines

MOST_LISTED = 20  # classes, columns or mistakes
WIDEST_MATRIX = 10


def data(study: Study) -> Iterator[Block]:
    for name in study.details("models"):
        summary = study.summaries[name]
        folded = name != study.source(study.primary)
        if len(study.summaries) > 1:
            yield Text(name, "heading")
        yield Text(" ".join(_account(study, name)))
        yield _sizes(name, summary, folded)
        if left_out := list(_left_out(summary)):
            header = ["What", "Why"]
            yield Table(f"Left out of {name}", "", header, left_out, (0, 1), folded)
        if shared := [two for two in summary["overlap"] if two["texts"] or two["rows"]]:
            yield _overlap(name, shared)
        yield _confusion(study, name, folded)


def _account(study: Study, name: str) -> Iterator[str]:
    summary = study.summaries[name]
    classes = summary["classes"]
    yield f"{name} holds {INPUTS[summary['kind']]}, in {len(classes):,} classes."
    if len(classes) == 2:
        yield f"The positive class is “{classes[1]}”."
    yield f"The commonest in training is “{study.test_set(name)['commonest']}”."
    if columns := summary["categorical"]:
        yield f"Read as categories: {some([f'“{column}”' for column in columns])}."
    if missing := summary["missing"]:
        cells = some([f"{cells:,} in “{column}”" for column, cells in missing.items()])
        yield f"Missing values were filled from the training rows: {cells}."
    if encoder := study.encoders.get(name):
        yield (
            f"Of {count(encoder['texts'], 'distinct text')}, {encoder['truncated']:,} were cut "
            f"short at {number(encoder['max_tokens'])} tokens."
        )
    yield from summary["notes"]


def some(names: list[str]) -> str:
    rest = len(names) - MOST_LISTED
    return listed([*names[:MOST_LISTED], f"{rest:,} more"] if rest > 0 else names)


def _sizes(name: str, summary: Row, folded: bool) -> Table:
    splits, classes = summary["splits"], summary["classes"]
    caption = "Rows, and their share of the split."
    if folds := summary["folds"]:
        caption += f" These are the final model's. The scores come from {len(folds)} other splits."
    if len(classes) > MOST_LISTED:
        by_size = sorted(classes, key=splits["train"]["classes"].get, reverse=True)
        classes = by_size[: MOST_LISTED // 2] + by_size[-MOST_LISTED // 2 :]
        caption += f" Only the {MOST_LISTED // 2} commonest and rarest classes are listed."

    def shares(label: str) -> Iterator[str]:
        for split in splits.values():
            rows = split["classes"][label]
            yield f"{rows:,} ({rows / split['rows']:.1%})"

    rows = [[label, *shares(label)] for label in classes]
    rows.append(["all classes", *(number(split["rows"]) for split in splits.values())])
    return Table(f"Sizes and balance of {name}", caption, ["Class", *splits], rows, folded=folded)


def _left_out(summary: Row) -> Iterator[list[str | Cell]]:
    for reason, rows in summary["dropped"].items():
        lines = summary["dropped_lines"].get(reason)
        yield [Cell(count(rows, "row"), list_lines(lines, rows) if lines else ""), reason]
    for reason in dict.fromkeys(summary["unused"].values()):
        columns = [f"“{name}”" for name, why in summary["unused"].items() if why == reason]
        yield [f"column{'s' * (len(columns) > 1)} {some(columns)}", reason]


def _overlap(name: str, shared: list[Row]) -> Table:
    return Table(
        f"Overlap between the splits of {name}",
        "Case and spacing are ignored, and a pair counts in either order. Splits that are not "
        "listed share nothing.",
        ["Splits", "Shared texts", "Shared whole inputs"],
        [[listed(two["splits"]), number(two["texts"]), number(two["rows"])] for two in shared],
        folded=True,
    )


def _confusion(study: Study, dataset: str, folded: bool) -> Table:
    model = study.subject if study.score(dataset, study.subject) else ranked(study, dataset)[0]
    cells = study["confusion"].where(dataset=dataset, model=model)
    found = {(cell["actual"], cell["predicted"]): cell["rows"] for cell in cells}
    classes = cells.distinct("actual")

    def rows(actual: str, guess: str) -> Cell:
        mean = f"{found.get((actual, guess), 0):,.1f}".removesuffix(".0")
        return Cell(mean, style="shaded" * (actual == guess))

    if len(classes) <= WIDEST_MATRIX:
        return Table(
            f"Confusion matrix of {model} on {dataset}",
            "Test rows, as a mean over seeds, with a column for each predicted class.",
            ["Actual class", *classes],
            [[actual, *(rows(actual, guess) for guess in classes)] for actual in classes],
            folded=folded,
        )
    mistakes = sorted((pair for pair in found if pair[0] != pair[1]), key=lambda p: -found[p])
    return Table(
        f"The commonest mistakes of {model} on {dataset}",
        "Test rows, as a mean over seeds.",
        ["Actual", "Predicted", "Rows"],
        [[*pair, rows(*pair)] for pair in mistakes[:MOST_LISTED]],
        (0, 1),
        folded,
    )
