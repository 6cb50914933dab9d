"""What training did to the circuits: their angles and their entanglement."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Cell, Figure, Fold, Table, Text
from qhead.report.common import correlation_cells, describe_score, model_cell
from qhead.report.plot import INK, Key, Plot, axis, percent_axis
from qhead.report.study import Rows, Study
from qhead.report.style import COMMONEST, ZERO, model_key, role_key
from qhead.report.words import Q_INPUTS, number
from qhead.stats.columns import Q

BEFORE = Key("hollow: before training", INK, "circle-open")
MOVEMENTS = {
    "angles_moved": Key("root mean square", INK),
    "angles_moved_max": Key("largest", INK, "square-open"),
}


def angles(study: Study) -> Iterator[Block]:
    if runs := study["entanglement"].having("angles_moved"):
        yield Figure(
            "How far the angles moved",
            "From their initial to their trained values, with a point for each run. A half turn "
            "is 3.14 radians.",
            [_movement(study, runs.where(dataset=name)) for name in runs.distinct("dataset")],
        )


def entanglement(study: Study) -> Iterator[Block]:
    circuits = study["models"].having("q_uniform_after")
    if not circuits:
        return
    yield Text(
        "Q is the Meyer-Wallach measure: 0 for a product state, and at most 1. A circuit's wiring "
        "entangles before any training, so Q is given before as well as after."
    )
    yield Figure(
        "Entanglement against accuracy",
        "Means over seeds. Both of a model's points stand at its accuracy after training.",
        [
            _against_accuracy(study, circuits.where(dataset=dataset), inputs)
            for dataset in circuits.distinct("dataset")
            for inputs in Q_INPUTS
        ],
    )
    yield _table(study, circuits)
    if study["correlations"]:
        yield Fold("Correlations of Q with accuracy", _correlations(study))


def _movement(study: Study, runs: Rows) -> Plot:
    dataset, models = runs[0]["dataset"], runs.distinct("model")
    labels = [study.label(dataset, model) for model in models]
    plot = Plot.of_rows(dataset, axis("radians"), labels)
    positions = [models.index(run["model"]) for run in runs]
    marker = {"color": [role_key(study, run["model"]).colour for run in runs], "opacity": 0.7}
    for column, key in MOVEMENTS.items():
        hover = [
            f"{labels[position]}, seed {run['seed']}: {run[column]:.3f}"
            for position, run in zip(positions, runs, strict=True)
        ]
        plot.points(key, runs.column(column), positions, hover, marker=marker)
    plot.rule(ZERO, "x", 0)
    return plot


def _against_accuracy(study: Study, circuits: Rows, inputs: str) -> Plot:
    dataset = circuits[0]["dataset"]
    x = axis("Q", range=[-0.04, 1.04])
    plot = Plot.of(f"{dataset}, {Q_INPUTS[inputs]}", x, percent_axis("accuracy"), 260)
    for circuit in circuits:
        model = circuit["model"]
        q = [circuit[f"q_{inputs}_{when}"] for when in ("before", "after")]
        key, accuracy = model_key(study, dataset, model), study.score(dataset, model)["mean"]
        hover = f"{describe_score(study, dataset, model)}, Q from {q[0]:.3f} to {q[1]:.3f}"
        marker = {"symbol": [f"{key.shape}-open", key.shape], "size": [12, 8], "opacity": 1}
        plot.points(key, q, [accuracy] * 2, hover, mode="lines+markers", marker=marker)
    plot.keys.append(BEFORE)
    plot.rule(COMMONEST, "y", study.commonest(dataset))
    return plot


def _table(study: Study, circuits: Rows) -> Table:
    printed = study["paper"].where(metric="q_uniform_after")
    header = ["Model", "Trained on", "Uniform, before", "Uniform, after"]
    header += ["Rows, before", "Rows, after", *(["The paper's"] if printed else [])]
    rows = []
    for circuit in circuits:
        dataset, model = circuit["dataset"], circuit["model"]
        row: list[str | Cell] = [model_cell(study, dataset, model), dataset]
        row += [number(circuit[column], ".3f") for column in Q]
        if printed:
            theirs = printed.first(dataset=dataset, model=model) or {}
            row.append(Cell(number(theirs.get("value"), ".3f"), theirs.get("source", ""), "paper"))
        rows.append(row)
    caption = "On inputs uniform from -π to π, and on the training rows as the model encodes them."
    return Table("Q before and after training", caption, header, rows, words=(0, 1))


def _correlations(study: Study) -> Table:
    return Table(
        "",
        "Pearson's r, without correction. Across models, depth and wiring change along with Q.",
        ["Test set", "Q on", "A point for", "Points", "r", f"{study.level} interval", "p"],
        [
            [
                row["dataset"],
                Q_INPUTS[row["inputs"]],
                f"each seed of {row['model']}" if row["model"] else "each circuit model",
                *correlation_cells(row),
            ]
            for row in study["correlations"]
        ],
        words=(0, 1, 2),
    )
