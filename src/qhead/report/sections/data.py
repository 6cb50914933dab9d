"""The data behind the scores, in counts. No text of a corpus appears."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Figure, Table, Text
from qhead.report.plot import Plot, named_axis, rows_axis
from qhead.report.study import Row, Rows, Study
from qhead.report.style import GREYS
from qhead.report.words import count, number
from qhead.tables.dropping import list_lines

KINDS = {"pair": "pairs of texts", "text": "single texts", "numeric": "numeric rows"}
MOST_CLASSES = 20  # in a table or a matrix
LONGEST_LABEL = 18


def data(study: Study) -> Iterator[Block]:
    for name, summary in study.summaries.items():
        yield Text(name, "heading")
        yield Text(" ".join(_account(study, name)))
        yield _sizes(name, summary)
        if summary["dropped"]:
            yield _dropped(name, summary)
        if shared := [two for two in summary["overlap"] if two["texts"] or two["rows"]]:
            yield _overlap(name, shared)
        yield _confusion(study, name)


def _account(study: Study, name: str) -> Iterator[str]:
    summary, encoder = study.summaries[name], study.encoders[name]
    classes = summary["classes"]
    yield f"It holds {KINDS[summary['kind']]}, in {len(classes):,} classes."
    if len(classes) == 2:
        yield f"The positive class is “{classes[1]}”."
    yield f"The commonest in training is “{study.test_set(name)['commonest']}”."
    if not summary["dropped"]:
        yield "No row was left out."
    if not any(two["texts"] or two["rows"] for two in summary["overlap"]):
        yield "No two splits overlap."
    if encoder["name"]:
        revision = f" (revision {encoder['revision'][:12]})" if encoder["revision"] else ""
        yield (
            f"Of {count(encoder['texts'], 'distinct text')}, {encoder['truncated']:,} were cut "
            f"short by {encoder['name']}{revision}, which reads "
            f"{number(encoder['max_tokens'])} tokens."
        )


def _sizes(name: str, summary: Row) -> Table:
    splits, classes = summary["splits"], summary["classes"]
    caption = "Rows, and their share of the split."
    if len(classes) > MOST_CLASSES:
        ranked = sorted(classes, key=splits["train"]["classes"].get, reverse=True)
        classes = ranked[: MOST_CLASSES // 2] + ranked[-MOST_CLASSES // 2 :]
        caption += f" Only the {MOST_CLASSES // 2} commonest and rarest classes are listed."

    def shares(label: str) -> Iterator[str]:
        for split in splits.values():
            rows = split["classes"][label]
            yield f"{rows:,} ({rows / split['rows']:.1%})"

    return Table(
        f"Sizes and balance of {name}",
        caption,
        ["Class", *splits],
        [
            *([label, *shares(label)] for label in classes),
            ["all classes", *(number(split["rows"]) for split in splits.values())],
        ],
    )


def _dropped(name: str, summary: Row) -> Table:
    lines = summary["dropped_lines"]
    rows = [
        [reason, number(rows), list_lines(lines[reason], rows) if lines.get(reason) else ""]
        for reason, rows in summary["dropped"].items()
    ]
    return Table(f"Rows left out of {name}", "", ["Reason", "Rows", "Where"], rows, words=(0, 2))


def _overlap(name: str, shared: list[Row]) -> Table:
    return Table(
        f"Overlap between the splits of {name}",
        "Case and spacing are ignored, and a pair counts in either order. Splits that are not "
        "listed share nothing.",
        ["Splits", "Shared texts", "Shared whole inputs"],
        [
            [" and ".join(two["splits"]), number(two["texts"]), number(two["rows"])]
            for two in shared
        ],
    )


def _confusion(study: Study, dataset: str) -> Block:
    models = study.models(dataset).column("model")
    model = study.subject if study.subject in models else models[0]
    cells = study["confusion"].where(dataset=dataset, model=model)
    label = study.label(dataset, model)
    if len(cells.distinct("actual")) <= MOST_CLASSES:
        caption = "Test rows, as a mean over seeds. The shade is the share of the actual class."
        return Figure(f"Confusion matrix of {label} on {dataset}", caption, [_matrix(cells)])
    mistakes = [cell for cell in cells if cell["actual"] != cell["predicted"]]
    mistakes.sort(key=lambda cell: cell["rows"], reverse=True)
    return Table(
        f"The commonest mistakes of {label} on {dataset}",
        "Test rows, as a mean over seeds. metrics/confusion.csv has the whole matrix.",
        ["Actual", "Predicted", "Rows"],
        [[c["actual"], c["predicted"], _rows(c["rows"])] for c in mistakes[:MOST_CLASSES]],
        words=(0, 1),
    )


def _matrix(cells: Rows) -> Plot:
    classes = cells.distinct("actual")
    found = {(cell["actual"], cell["predicted"]): cell["rows"] for cell in cells}
    counts = [[found.get((actual, guess), 0) for guess in classes] for actual in classes]
    shares = [[round(rows / (sum(row) or 1), 4) for rows in row] for row in counts]
    hover = [
        [
            f"{actual}, taken for {guess}: {_rows(found.get((actual, guess), 0))}"
            for guess in classes
        ]
        for actual in classes
    ]
    labels = [name[:LONGEST_LABEL] + "…" * (len(name) > LONGEST_LABEL) for name in classes]
    x, y = named_axis(labels, "predicted"), rows_axis(labels, "actual")
    plot = Plot.of("", x, y, 170 + 24 * len(classes))
    scale = {"zmin": 0, "zmax": 1, "colorscale": GREYS, "showscale": False}
    text = {"text": [list(map(_rows, row)) for row in counts], "texttemplate": "%{text}"}
    plot.add(None, hover, type="heatmap", z=shares, xgap=2, ygap=2, **scale | text)
    return plot


def _rows(mean: float) -> str:
    return f"{mean:,.1f}".removesuffix(".0")
