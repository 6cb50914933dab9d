"""Our scores beside the paper's, and its radar chart."""

from collections.abc import Iterator
from math import cos, pi, sin

from qhead.report.blocks import Block, Cell, Figure, Table, Text
from qhead.report.common import constant_answers, describe_set, model_cell, set_name
from qhead.report.plot import Axis, Key, Plot
from qhead.report.study import Rows, Study
from qhead.report.style import COMMONEST, model_key
from qhead.report.words import METRICS, capital, with_deviation

# Specificity stands next to recall.
ORDER = tuple(dict.fromkeys(["accuracy", "recall", "specificity", *METRICS]))
RADAR = ("accuracy", "precision", "recall", "f1")
WEB = Key("", "#d5dae0", "", "-", weight=0.6)


def beside_paper(study: Study) -> Iterator[Block]:
    printed = Rows(row for row in study["paper"] if row["metric"] in METRICS)
    yield Text(
        "The figures marked as the paper's are copied from it. We did not measure them, and tuned "
        "nothing toward them. A dash stands where we have no figure."
    )
    for dataset in study["test_sets"].column("dataset"):
        if theirs := printed.where(dataset=dataset):
            yield _beside(study, dataset, theirs)
    yield Figure(
        "Four metrics at once",
        "For the model under study and the first model of each other role. The rings are 25 "
        "points apart, from 0 at the centre to 100%.",
        [_radar(study, dataset) for dataset in study.summaries],
    )


def _beside(study: Study, dataset: str, printed: Rows) -> Table:
    metrics = [metric for metric in ORDER if printed.where(metric=metric)]
    ours, named = study.models(dataset).column("model"), printed.distinct("model")
    rows = []
    for model in [name for name in ours if name in named] + [n for n in named if n not in ours]:
        reference = study["references"].first(dataset=dataset, model=model)
        row = [
            model_cell(study, model, dataset)
            if model in ours
            else Cell(model, "ours is one seed" if reference else "not run here", "model reference")
        ]
        for metric in metrics:
            score = study.score(dataset, model, metric)
            theirs = printed.first(model=model, metric=metric)
            note = f"paper: {with_deviation(theirs['value'], theirs['sd'])}" if theirs else ""
            mean = score.get("mean", reference.get(metric))
            row.append(Cell(with_deviation(mean, score.get("sd")), note))
        rows.append(row)
    return Table(
        f"Ours and the paper's on {dataset}",
        f"Ours is on {describe_set(study, dataset)}. In per cent, ± the standard deviation over "
        f"seeds. {_sources(printed)}",
        ["Model", *(capital(METRICS[metric]) for metric in metrics)],
        [*rows, *constant_answers(study, dataset, metrics)],
    )


def _sources(printed: Rows) -> str:
    usual, *others = printed.distinct("source")
    exceptions = []
    for source in others:
        rows = printed.where(source=source)
        what = min(rows.distinct("model"), rows.distinct("metric"), key=len)
        exceptions.append(f"; for {' and '.join(what)}, {source}")
    return f"Source in the paper: {usual}{''.join(exceptions)}."


def _radar(study: Study, dataset: str) -> Plot:
    x, y = (Axis(scale="hidden", limits=(-reach, reach)) for reach in (1.7, 1.15))
    plot = Plot(f"Four metrics on {set_name(study, dataset)}", x, y, 180)
    turns = [2 * pi * place / len(RADAR) for place in range(len(RADAR))]

    def outline(key: Key, values: list[float]) -> None:
        corners = [(r * sin(turn), r * cos(turn)) for r, turn in zip(values, turns, strict=True)]
        plot.add(key, *zip(*corners, corners[0], strict=True))

    for ring in (0.25, 0.5, 0.75, 1):
        outline(WEB, [ring] * len(RADAR))
    for metric, turn, side in zip(RADAR, turns, ("center", "left", "center", "right"), strict=True):
        plot.label(METRICS[metric], sin(turn), 1.1 * cos(turn), side)
    for models in study.models(dataset).by("role").values():
        peers = [row["model"] for row in models if row["kind"] != "majority"]
        for model in [study.subject] if study.subject in peers else peers[:1]:
            means = [study.score(dataset, model, metric)["mean"] or 0 for metric in RADAR]
            outline(model_key(study, model).as_line(), means)
    outline(COMMONEST, [study.commonest(dataset, metric) or 0 for metric in RADAR])
    return plot
