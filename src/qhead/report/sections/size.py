"""What depth and parameters buy, and what a prediction costs."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from math import log10

from qhead.report.blocks import Block, Cell, Figure, Table
from qhead.report.common import describe_score, describe_set
from qhead.report.plot import Plot, axis, literal, percent_axis, whiskers
from qhead.report.study import Row, Rows, Study
from qhead.report.style import COMMONEST, PAPER, REFERENCE, model_key, role_key, twin_key
from qhead.report.words import count, number, percent

LOGARITHMIC = {"type": "log", "dtick": 1, "exponentformat": "SI"}
TIMES = {"ms_alone": "one pair at a time", "ms_batched": "in a batch"}
# Keeps apart the names of a model and its quantised copy, and of a larger one with a like score.
REFERENCE_SIDES = ("bottom left", "top left", "middle right")


def depth(study: Study) -> Iterator[Block]:
    if study["depth"]:  # three depths or more have a section of their own
        return
    plots = [
        _depth(study, dataset, circuits)
        for dataset in study.main_sets
        if (circuits := _varying_in_depth(study, dataset))
    ]
    if plots:
        yield Figure(
            "Depth, by data set",
            f"Circuits that are alike but for their layers, with {study.level} t intervals over "
            "seeds.",
            plots,
        )


def size(study: Study) -> Iterator[Block]:
    plots = []
    for dataset in study.test_splits:
        models = Rows(row for row in study.models(dataset) if row["parameters"])
        if len(models) + len(study.references.where(dataset=dataset)) > 1:
            plots.append(_parameters(study, dataset, models, frozen=0))
            if frozen := study.encoders[dataset]["parameters"]:
                plots.append(_parameters(study, dataset, models, frozen))
    if plots:
        yield Figure(
            "Accuracy against parameters",
            "A head on text trains few parameters, but needs the whole frozen encoder for each "
            "prediction, so both counts are shown. Point at a model for its name.",
            plots,
        )
    if study.references:
        yield _references(study)
    if study.timings:
        yield _times(study, study.timings)


def _varying_in_depth(study: Study, dataset: str) -> Rows:
    alike: dict[tuple[object, ...], Rows] = defaultdict(Rows)
    for row in study.models(dataset).where(role="circuit").having("layers"):
        alike[row["ansatz"], row["encoding"], row["qubits"], row["features"]].append(row)
    return Rows(row for own in alike.values() if len(own.distinct("layers")) > 1 for row in own)


def _depth(study: Study, dataset: str, circuits: Rows) -> Plot:
    layers = sorted(circuits.distinct("layers"))
    x = axis("layers", tickvals=layers, range=[layers[0] - 1, layers[-1] + 1])
    plot = Plot.of(describe_set(study, dataset), x, percent_axis("accuracy"), 260)
    for circuit in circuits:
        model, at = circuit["model"], [circuit["layers"]]
        score, key = study.score(dataset, model), model_key(study, dataset, model)
        spread = whiskers(score["mean"], score["low"], score["high"], key.colour)
        hover = describe_score(study, dataset, model)
        plot.points(key, at, [score["mean"]], hover, error_y=spread)
        if theirs := study["paper"].first(dataset=dataset, model=model, metric="accuracy"):
            plot.points(PAPER, at, [theirs["value"]], f"the paper's {model}: {theirs['value']:.2%}")
    for twin in filter(None, map(study.twin, circuits.column("model"))):
        plot.rule(twin_key(study, twin), "y", study.score(dataset, twin).get("mean"))
    plot.rule(COMMONEST, "y", study.commonest(dataset))
    return plot


def _parameters(study: Study, dataset: str, models: Rows, frozen: int) -> Plot:
    """`frozen` is added to each head's count."""
    what = "all parameters, the frozen encoder's included" if frozen else "trained parameters"
    references = study.references.where(dataset=dataset)
    references.sort(key=lambda row: (row["total_parameters"], row["accuracy"]))
    sizes = [row["parameters"] + frozen for row in models]
    sizes += [row["total_parameters"] for row in references]
    low, high = log10(min(sizes)), log10(max(sizes))
    x = axis(what, **LOGARITHMIC, range=[low - 0.7, high + max(0.7, (high - low) / 4)])
    plot = Plot.of(f"{dataset}, {'total' if frozen else 'trained'}", x, percent_axis("accuracy"))
    # The model under study goes last, so that no other point hides it.
    for row in sorted(models, key=lambda row: row["model"] == study.subject):
        model, parameters = row["model"], row["parameters"] + frozen
        hover = f"{describe_score(study, dataset, model)}, {count(parameters, 'parameter')}"
        accuracy = study.score(dataset, model)["mean"]
        # The other models are too close together to name.
        is_plus = (row["role"], row["features"]) == ("circuit", "plus")
        is_named = model == study.subject or is_plus or (row["role"] == "rule" and not frozen)
        side = "middle left" if frozen else "middle right"
        name = _named(study.label(dataset, model), side) if is_named else {}
        plot.points(role_key(study, model), [parameters], [accuracy], hover, **name)
    for row, side in zip(references, cycle(REFERENCE_SIDES)):
        parameters = row["total_parameters" if frozen else "parameters"]
        hover = f"{row['model']}: accuracy {row['accuracy']:.2%}, {count(parameters, 'parameter')}"
        name = _named(row["model"], side)
        plot.points(REFERENCE, [parameters], [row["accuracy"]], hover, **name)
    plot.rule(COMMONEST, "y", study.commonest(dataset))
    return plot


def _named(name: str, position: str) -> Row:
    label = {"text": [literal(name)], "textposition": position, "textfont": {"size": 11}}
    return label | {"mode": "markers+text", "cliponaxis": False}


def _references(study: Study) -> Table:
    return Table(
        "The fine-tuned references",
        "One seed each, on this study's splits. Scores are in per cent.",
        ["Model", "Test set", "Parameters", "MB on disk", "Accuracy", "F1", "Commonest answer"],
        [
            [
                Cell(row["model"], style="model reference"),
                row["dataset"],
                number(row["parameters"]),
                number(row["bytes_on_disk"] / 1e6),
                percent(row["accuracy"]),
                percent(row["f1"]),
                f"{percent(study.commonest(row['dataset']))} accuracy, "
                f"{percent(study.commonest(row['dataset'], 'f1'))} F1",
            ]
            for row in study.references
        ],
        words=(0, 1),
    )


def _times(study: Study, timings: Row) -> Figure:
    timed, ours = Rows(timings["models"]), study["models"].distinct("model")
    plots = []
    for column, title in TIMES.items():
        x = axis("milliseconds a pair", range=[0, 1.2 * max(timed.column(column))])
        plot = Plot.of_rows(title, x, timed.column("model"))
        for position, row in enumerate(timed):
            key = role_key(study, row["model"]) if row["model"] in ours else REFERENCE
            label = {"text": [f"{row[column]:.1f}"], "textposition": "outside"}
            plot.bar(key, position, row[column], f"{row['model']}: {row[column]:.1f} ms", **label)
        plots.append(plot)
    return Figure(
        "Time for a prediction",
        f"Processor time on one core, from raw text to an answer, over {timings['pairs']} pairs. "
        "It comes from benchmarks/prediction.py, and not from this run.",
        plots,
    )
