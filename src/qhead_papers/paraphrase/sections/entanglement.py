"""Entanglement against accuracy, as the paper draws it."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Cell, Figure, Table, Text
from qhead.report.common import LEAST_POINTS, correlation_cells, model_cell, score_axis
from qhead.report.plot import Axis, Key, Plot
from qhead.report.study import Rows, Study
from qhead.report.style import model_key
from qhead.report.words import Q_INPUTS, number

BEFORE = Key("hollow: before training", hollow=True)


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
        "Means over seeds, on uniform inputs. Both of a model's points stand at its accuracy "
        "after training.",
        [_against_accuracy(study, own) for own in circuits.by("dataset").values()],
    )
    rows = []
    for theirs in study["paper"].where(metric="q_uniform_after"):
        if ours := circuits.first(dataset=theirs["dataset"], model=theirs["model"]):
            printed = Cell(number(theirs["value"], ".3f"), theirs["source"], "paper")
            q = number(ours["q_uniform_after"], ".3f")
            rows.append([model_cell(study, ours["model"]), ours["dataset"], q, printed])
    if rows:
        header = ["Model", "Trained on", "Ours", "The paper's"]
        yield Table("Q beside the paper's", "After training.", header, rows, words=(0, 1))
    if correlations := [row for row in study["correlations"] if row["points"] >= LEAST_POINTS]:
        yield Table(
            "Correlations of Q with accuracy",
            "Pearson's r, without correction. Across models, depth and wiring change along with Q.",
            ["A point for", "Test set", "Q on", "Points", "r", f"{study.level} interval", "p"],
            [
                [
                    f"each seed of {row['model']}" if row["model"] else "each circuit model",
                    row["dataset"],
                    Q_INPUTS[row["inputs"]],
                    *correlation_cells(row),
                ]
                for row in correlations
            ],
            words=(0, 1, 2),
            folded=True,
        )


def _against_accuracy(study: Study, circuits: Rows) -> Plot:
    dataset = circuits[0]["dataset"]
    x = Axis("Q", limits=(-0.04, 1.04))
    plot = Plot(f"Entanglement and accuracy on {dataset}", x, score_axis("accuracy"))
    for circuit in circuits:
        before, after = circuit["q_uniform_before"], circuit["q_uniform_after"]
        key = model_key(study, circuit["model"])
        accuracy = study.score(dataset, circuit["model"], "accuracy")["mean"]
        plot.add(key._replace(name="", hollow=True, size=6), [before], [accuracy])
        plot.interval(key, "x", accuracy, [after, before, after])
    plot.add(BEFORE, [], [])
    return plot
