"""What depth and parameters buy, and what a prediction costs."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Cell, Figure, Table
from qhead.report.common import score_axis, set_name, twin_rule
from qhead.report.plot import Axis, Key, Plot, marked_axis
from qhead.report.study import Rows, Study
from qhead.report.style import COMMONEST, PAPER, model_key, role_key
from qhead.report.words import number, percent

REFERENCE = Key("fine-tuned, one seed", "#cc79a7")
REFERENCE_MARKERS = "sD^v"
TIMES = {"ms_alone": "one at a time", "ms_batched": "in a batch"}
DEPTHS = ("quantum_v1", "quantum")


def size(study: Study) -> Iterator[Block]:
    names = list(study.summaries)
    if deep := [name for name in names if all(study.score(name, model) for model in DEPTHS)]:
        caption = f"The paper's two depths, with {study.level} t intervals over seeds."
        yield Figure("Depth, by data set", caption, [_depth(study, name) for name in deep])
    yield Figure(
        "Accuracy against parameters",
        "A head on text trains few parameters, but needs the whole frozen encoder for each "
        "prediction, so both counts are shown.",
        [_parameters(study, name, total) for name in names for total in (False, True)],
    )
    if study["references"]:
        yield _references(study["references"])
    if timings := study["timings"]:
        yield Figure(
            "Time for a prediction",
            f"Processor time on one core, from raw text to an answer, over {timings[0]['pairs']} "
            "pairs. It comes from benchmarks/prediction.py, and not from this run.",
            [_times(study, timings, column) for column in TIMES],
        )


def _depth(study: Study, dataset: str) -> Plot:
    layers = [study.model(model)["layers"] for model in DEPTHS]
    x = marked_axis(layers, "layers")._replace(limits=(min(layers) - 1, max(layers) + 1))
    plot = Plot(f"Depth on {set_name(study, dataset)}", x, score_axis("accuracy"), 110)
    for model, at in zip(DEPTHS, layers, strict=True):
        score = study.score(dataset, model, "accuracy")
        plot.interval(model_key(study, model), "y", at, [score[k] for k in ("mean", "low", "high")])
        if theirs := study["paper"].first(dataset=dataset, model=model, metric="accuracy"):
            plot.add(PAPER, [at], [theirs["value"]])
        twin_rule(study, plot, dataset, model, "accuracy")
    plot.rule(COMMONEST, "y", study.commonest(dataset, "accuracy"))
    return plot


def _parameters(study: Study, dataset: str, total: bool) -> Plot:
    frozen = study.encoders.get(dataset, {}).get("parameters", 0) * total
    what = "all parameters" if total else "trained parameters"
    plot = Plot(f"Accuracy against {what} on {dataset}", Axis(what, "log"), score_axis("accuracy"))
    # The model under study goes last, so that no other point hides it.
    for row in sorted(study.models(dataset), key=lambda row: row["model"] == study.subject):
        model, key = row["model"], role_key(study, row["model"])
        if model in (study.subject, study.verdict.get("smallest_winner")):
            key = key._replace(name=model, marker="*", size=11)
        if row["parameters"]:
            accuracy = study.score(dataset, model, "accuracy")["mean"]
            plot.add(key, [row["parameters"] + frozen], [accuracy])
    for row in study["references"].where(dataset=dataset):
        place = study["references"].distinct("model").index(row["model"])
        marker = REFERENCE_MARKERS[place % len(REFERENCE_MARKERS)]
        key = REFERENCE._replace(name=row["model"], marker=marker, hollow=True)
        plot.add(key, [row["total_parameters" if total else "parameters"]], [row["accuracy"]])
    plot.rule(COMMONEST, "y", study.commonest(dataset, "accuracy"))
    return plot


def _references(references: Rows) -> Table:
    return Table(
        "The fine-tuned references",
        "Whole transformers, with one seed each, on this study's splits. Scores are in per cent.",
        ["Model", "Test set", "Parameters", "MB on disk", "Accuracy", "F1"],
        [
            [
                Cell(row["model"], style="model reference"),
                row["dataset"],
                number(row["parameters"]),
                number(row["bytes_on_disk"] / 1e6),
                percent(row["accuracy"]),
                percent(row["f1"]),
            ]
            for row in references
        ],
        words=(0, 1),
    )


def _times(study: Study, timings: Rows, column: str) -> Plot:
    x = Axis("milliseconds a pair", limits=(0, 1.25 * max(timings.column(column))))
    plot = Plot(f"Time for a prediction, {TIMES[column]}", x, timings.column("model"))
    for place, row in enumerate(timings):
        key = role_key(study, row["model"]) if study.model(row["model"]) else REFERENCE
        plot.add(key.as_line()._replace(weight=7), [0, row[column]], [place, place])
        plot.label(f"{row[column]:.1f}", row[column], place)
    return plot
