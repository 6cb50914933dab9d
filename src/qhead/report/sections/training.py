"""Learning curves, and how much depends on the seed."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Figure, Fold, Table
from qhead.report.common import describe_score, model_cell, model_rows
from qhead.report.plot import INK, Key, Plot, axis, percent_axis, whiskers
from qhead.report.study import Rows, Study
from qhead.report.style import COMMONEST, role_key
from qhead.report.words import count, number, percent, score_interval

CURVES = {
    "train_loss": "training loss",
    "validation_loss": "validation loss",
    "validation_accuracy": "validation accuracy",
}
MEAN = Key("mean, with its interval", INK, "diamond-open")
ONE_CLASS_RUN = Key("a run that gave one answer", INK, "cross")


def learning(study: Study) -> Iterator[Block]:
    for dataset in study["curves"].distinct("dataset"):
        yield Figure(
            f"Learning curves on {dataset}",
            "Means over the runs that had not yet stopped, so late epochs rest on fewer. Each run "
            "is scored at its best epoch. Point at a line for its name.",
            [_curves(study, dataset, column) for column in CURVES],
        )


def seeds(study: Study) -> Iterator[Block]:
    seeded = {
        dataset: models
        for dataset in study.test_splits
        if (models := Rows(row for row in study.models(dataset) if row["seeds"] > 1))
    }
    if not seeded:
        return
    yield Figure(
        "Seed by seed",
        f"A point for each run, over the mean and its {study.level} t interval.",
        [_runs(study, dataset, models) for dataset, models in seeded.items()],
    )
    for dataset, models in seeded.items():
        yield Fold(f"Spread and normality on {dataset}", _spread(study, dataset, models))


def _curves(study: Study, dataset: str, column: str) -> Plot:
    is_score = column == "validation_accuracy"
    curves = study["curves"].where(dataset=dataset)
    # Left to itself, Plotly marks half epochs on a short run.
    x = axis("epoch", dtick=1) if max(curves.column("epoch")) < 10 else axis("epoch")
    plot = Plot.of(CURVES[column], x, percent_axis("") if is_score else axis(), 260)
    for model in sorted(curves.distinct("model"), key=lambda name: name == study.subject):
        epochs, label = curves.where(model=model), study.label(dataset, model)
        is_subject = model == study.subject
        key = role_key(study, model)._replace(shape="solid")
        hover = [
            f"{label}, epoch {row['epoch']}: {number(row[column], '.3f')}, "
            f"{count(row['seeds'], 'run')}"
            for row in epochs
        ]
        plot.add(
            key._replace(name=f"{label} (heavy line)") if is_subject else key,
            hover,
            type="scatter",
            x=epochs.column("epoch"),
            y=epochs.column(column),
            mode="lines" if len(epochs) > 1 else "markers",
            line={"color": key.colour, "width": 3 if is_subject else 1},
        )
    if is_score:
        plot.rule(COMMONEST, "y", study.commonest(dataset, column))
    return plot


def _runs(study: Study, dataset: str, models: Rows) -> Plot:
    plot = model_rows(study, dataset, models)
    for position, model in enumerate(models.column("model")):
        runs, score = study["runs"].where(dataset=dataset, model=model), study.score(dataset, model)
        key, label = role_key(study, model), study.label(dataset, model)
        hover = [f"{label}, seed {run['seed']}: {run['accuracy']:.2%}" for run in runs]
        symbols = [(ONE_CLASS_RUN if run["one_class"] else key).shape for run in runs]
        marker = {"symbol": symbols, "size": 7, "opacity": 0.7}
        above, below = [position - 0.17] * len(runs), [position + 0.2]
        plot.points(key, runs.column("accuracy"), above, hover, marker=marker)
        spread = whiskers(score["mean"], score["low"], score["high"], INK) | {"width": 0}
        summary = describe_score(study, dataset, model)
        plot.points(MEAN, [score["mean"]], below, summary, error_x=spread, marker={"size": 5})
        plot.keys += [ONE_CLASS_RUN] if ONE_CLASS_RUN.shape in symbols else []
    plot.height += 6 * len(models)
    plot.rule(COMMONEST, "x", study.commonest(dataset))
    return plot


def _spread(study: Study, dataset: str, models: Rows) -> Table:
    rows = []
    for model in models.column("model"):
        score = study.score(dataset, model)
        best = study["runs"].where(dataset=dataset, model=model).column("best_epoch")
        rows.append(
            (
                model_cell(study, dataset, model),
                percent(score["mean"]),
                percent(score["sd"]),
                score_interval(score),
                f"{percent(score['normal_low'])} to {percent(score['normal_high'])}",
                number(score["shapiro_p"], ".2g"),
                f"{min(best)} to {max(best)}",
            )
        )
    return Table(
        "",
        f"In per cent. Always giving the commonest answer has {percent(study.commonest(dataset))}. "
        "With few seeds, the interval of 1.96 standard errors is too narrow.",
        [
            *("Model", "Accuracy", "Deviation", f"{study.level} t interval"),
            *("± 1.96 standard errors", "Shapiro-Wilk p", "Best epoch"),
        ],
        rows,
    )
