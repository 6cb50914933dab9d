"""Depth against training size, and what depth does to entanglement and to gradients."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Cell, Figure, Table, Text
from qhead.report.common import (
    LEAST_POINTS,
    correlation_cells,
    lead_cells,
    model_cell,
    score_axis,
    twin_rule,
    verdict_rule,
)
from qhead.report.plot import Axis, Key, Plot, marked_axis
from qhead.report.study import Row, Rows, Study
from qhead.report.style import COMMONEST, MARKERS, SHADES, role_key
from qhead.report.words import METRICS, Q_INPUTS, capital, count, number, percent, tally

STARTS = {"uniform": "uniform angles", "near_zero": "angles near zero, as in training"}


def depth(study: Study) -> Iterator[Block]:
    cells = study["depth"]
    if not cells:
        return
    ladders, metric = cells.by("dataset").values(), METRICS[study.metric(cells[0]["dataset"])]
    yield Text(" ".join(_finding(study, ladder) for ladder in ladders))
    yield Figure(
        f"{capital(metric)} by depth and training size",
        f"The {study.level} intervals count test rows and seeds.",
        [_ladder(study, ladder) for ladder in ladders],
    )
    yield Table(
        f"Each depth against {study.subject}",
        "Scores in per cent, and leads in points. The intervals are widened within a training "
        f"size, by Holm's method. {verdict_rule(study)}",
        ["Model", "Training rows", "Layers", capital(metric), "Lead", "Interval", "This depth is"],
        [
            [
                *_names(study, row),
                percent(study.score(row["dataset"], row["model"])["mean"]),
                *lead_cells(row),
            ]
            for row in cells
        ],
        words=(0, 6),
    )
    if changes := study["depth_by_size"]:
        yield Table(
            "Whether the best depth depends on the training size",
            f"A depth's lead over {study.subject} on fewer rows, minus its lead on "
            f"{number(changes[0]['largest_rows'])}, in points. If shallow circuits suit small "
            f"data, they are better here. The verdicts: {tally(changes.column('verdict'))}.",
            ["Model", "Training rows", "Layers", "Change", "Interval", "On fewer rows it does"],
            [[*_names(study, row), *lead_cells(row)] for row in changes],
            words=(0, 5),
        )
    if correlations := [r for r in study["depth_correlations"] if r["points"] >= LEAST_POINTS]:
        yield Table(
            f"Entanglement against {metric} at a fixed depth",
            "Depth alone moves the Meyer-Wallach measure Q, so each run is taken relative to the "
            "mean of its own depth and size. Pearson's r, without correction.",
            ["Test set", "Q on", "Runs", "r", f"{study.level} interval", "p"],
            [[r["dataset"], Q_INPUTS[r["inputs"]], *correlation_cells(r)] for r in correlations],
            words=(0, 1),
        )


def gradients(study: Study) -> Iterator[Block]:
    if rows := study["gradient_variance"]:
        yield Figure(
            "Variance of the gradient, by width and depth",
            "Of the first qubit's Z with respect to an angle, over "
            f"{count(rows[0]['draws'], 'draw')} of the angles and the input, averaged over the "
            "angles. A straight fall on this scale is exponential, as on a barren plateau.",
            [_variance(own, STARTS[start]) for start, own in rows.by("start").items()],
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
    model = model_cell(study, row["model"], row["dataset"])
    return [model, number(row["training_rows"]), number(row["layers"])]


def _ladder(study: Study, ladder: Rows) -> Plot:
    dataset = ladder[0]["dataset"]
    title = f"Depth on {dataset}, with {count(ladder[0]['training_rows'], 'training row')}"
    x = marked_axis(ladder.column("layers"), "layers")
    plot = Plot(title, x, score_axis(study.metric(dataset)))
    for row in ladder:
        score = study.score(dataset, row["model"])
        values = [score[column] for column in ("mean", "full_low", "full_high")]
        plot.interval(role_key(study, row["model"]), "y", row["layers"], values)
    twin_rule(study, plot, dataset, study.subject)
    plot.rule(COMMONEST, "y", study.commonest(dataset))
    return plot


def _variance(rows: Rows, start: str) -> Plot:
    x = marked_axis(rows.distinct("qubits"), "qubits")
    plot = Plot(f"Variance of the gradient at {start}", x, Axis("variance", "log"))
    shapes = dict.fromkeys((row["ansatz"], row["encoding"], row["layers"]) for row in rows)
    colours = SHADES["circuit"] + SHADES["rule"]
    for place, (ansatz, encoding, layers) in enumerate(shapes):
        own = rows.where(ansatz=ansatz, encoding=encoding, layers=layers)
        name = f"{ansatz}, {encoding}, {count(layers, 'layer')}"
        key = Key(name, colours[place % len(colours)], MARKERS[place % len(MARKERS)], "-", 3.5)
        plot.add(key, own.column("qubits"), [mean or None for mean in own.column("mean")])
    return plot
