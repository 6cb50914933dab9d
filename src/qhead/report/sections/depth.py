"""Depth against training size, and what depth does to entanglement and to gradients."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Cell, Figure, Table, Text
from qhead.report.common import (
    accuracy_cell,
    correlation_cells,
    describe_set,
    lead_cells,
    model_cell,
)
from qhead.report.plot import Key, Plot, axis, percent_axis, whiskers
from qhead.report.study import Row, Rows, Study
from qhead.report.style import COMMONEST, SHADES, SYMBOLS, role_key, twin_key
from qhead.report.words import Q_INPUTS, count, number, tally
from qhead.stats.columns import Q

STARTS = {"uniform": "uniform angles", "near_zero": "angles near zero, as in training"}


def depth(study: Study) -> Iterator[Block]:
    cells = study["depth"]
    if not cells:
        return
    ladders = [cells.where(dataset=dataset) for dataset in cells.distinct("dataset")]
    yield Text(" ".join(_finding(study, ladder) for ladder in ladders))
    yield Figure(
        "Accuracy by depth and training size",
        f"The {study.level} intervals count test rows and seeds. Depths share their test rows, so "
        "a difference is known more closely than these suggest.",
        [_ladder(study, ladder) for ladder in ladders],
    )
    yield Table(
        f"Each depth against {study.subject}",
        f"Accuracy in per cent and leads in points, with {study.level} intervals. Verdicts are "
        "corrected within a training size (Holm).",
        ["Model", "Training rows", "Layers", "Accuracy", "Lead", "This depth is"],
        [[*_names(study, row), accuracy_cell(row), *lead_cells(row)] for row in cells],
        words=(0, 5),
    )
    if changes := study["depth_by_size"]:
        yield from _interactions(study, changes)
    yield from _entanglement(study, cells)


def gradients(study: Study) -> Iterator[Block]:
    if rows := study["gradient_variance"]:
        yield Figure(
            "Variance of the gradient, by width and depth",
            "Of the first qubit's ⟨Z⟩ with respect to an angle, over "
            f"{count(rows[0]['draws'], 'draw')} of the angles and the input, averaged over the "
            "angles. A straight fall on this scale is exponential, as on a barren plateau.",
            [_variance(rows.where(start=start), title) for start, title in STARTS.items()],
        )


def _finding(study: Study, ladder: Rows) -> str:
    others = ladder.having("verdict")
    opening = f"On {count(ladder[0]['training_rows'], 'training row')}"
    differing = [
        f"{row['model']} is {row['verdict']}"
        for row in others
        if row["verdict"] in ("better", "worse")
    ]
    if differing:
        return f"{opening}, depth matters: against {study.subject}, {', '.join(differing)}."
    if others.distinct("verdict") == ["equivalent"]:
        return f"{opening}, every depth is equivalent to {study.subject}."
    return f"{opening}, no depth is shown to differ from {study.subject}, nor all to be equivalent."


def _names(study: Study, row: Row) -> list[str | Cell]:
    model = model_cell(study, row["dataset"], row["model"])
    return [model, number(row["training_rows"]), number(row["layers"])]


def _ladder(study: Study, ladder: Rows) -> Plot:
    dataset, layers = ladder[0]["dataset"], ladder.column("layers")
    x = axis("layers", tickvals=layers, range=[layers[0] - 1, layers[-1] + 1])
    title = f"{count(ladder[0]['training_rows'], 'training row')}: {dataset}"
    plot, key = Plot.of(title, x, percent_axis("accuracy"), 260), role_key(study, study.subject)
    for row in ladder:
        spread = whiskers(row["accuracy"], row["accuracy_low"], row["accuracy_high"], key.colour)
        hover = f"{study.label(dataset, row['model'])}: {row['accuracy']:.2%}"
        plot.points(key, [row["layers"]], [row["accuracy"]], hover, error_y=spread)
    if twin := study.twin(study.subject):
        plot.rule(twin_key(study, twin), "y", study.score(dataset, twin).get("mean"))
    plot.rule(COMMONEST, "y", study.commonest(dataset))
    return plot


def _interactions(study: Study, changes: Rows) -> Iterator[Block]:
    verdicts, largest = changes.column("verdict"), number(changes[0]["largest_rows"])
    yield Table(
        "Whether the best depth depends on the training size",
        f"A depth's lead over {study.subject} on fewer rows, minus its lead on {largest}, in "
        f"points with {study.level} intervals. If shallow circuits suit small data, they are "
        f"better here. The verdicts, corrected together (Holm): {tally(verdicts)}.",
        ["Model", "Training rows", "Layers", "Change in lead", "On fewer rows it does"],
        [[*_names(study, row), *lead_cells(row)] for row in changes],
        words=(0, 4),
    )


def _entanglement(study: Study, cells: Rows) -> Iterator[Block]:
    header = ["Uniform, before", "Uniform, after", "Rows, before", "Rows, after"]
    yield Table(
        "Q by depth",
        "The Meyer-Wallach measure before and after training, as means over seeds.",
        ["Model", "Training rows", "Layers", *header],
        [[*_names(study, row), *(number(row[column], ".3f") for column in Q)] for row in cells],
    )
    if correlations := study["depth_correlations"]:
        yield Table(
            "Q against accuracy at a fixed depth",
            "Depth alone moves Q, so each run is taken relative to the mean of its own depth and "
            "size. Pearson's r, without correction.",
            ["Test set", "Q on", "Runs", "r", f"{study.level} interval", "p"],
            [
                [
                    describe_set(study, row["dataset"]),
                    Q_INPUTS[row["inputs"]],
                    *correlation_cells(row),
                ]
                for row in correlations
            ],
            words=(0, 1),
        )


def _variance(rows: Rows, title: str) -> Plot:
    y = axis("variance", type="log", dtick=1, exponentformat="power")
    plot = Plot.of(title, axis("qubits", tickvals=rows.distinct("qubits")), y)
    shapes = dict.fromkeys((row["ansatz"], row["encoding"], row["layers"]) for row in rows)
    colours = SHADES["circuit"] + SHADES["rule"]
    for place, (ansatz, encoding, layers) in enumerate(shapes):
        own = rows.where(ansatz=ansatz, encoding=encoding, layers=layers)
        name = f"{ansatz}, {encoding}, {count(layers, 'layer')}"
        key = Key(name, colours[place % len(colours)], SYMBOLS[place % len(SYMBOLS)])
        hover = [f"{name}: {variance:.2g}" for variance in own.column("mean")]
        plot.points(key, own.column("qubits"), own.column("mean"), hover, mode="lines+markers")
    return plot
