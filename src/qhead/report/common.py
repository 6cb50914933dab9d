"""Tables and plots that several sections share."""

from collections.abc import Iterator, Sequence

from qhead.report.blocks import Cell, Table, verdict
from qhead.report.plot import Plot, axis, percent_axis, whiskers
from qhead.report.study import Row, Rows, Study
from qhead.report.style import MARGIN, ZERO, role_key
from qhead.report.words import (
    METRICS,
    capital,
    count,
    difference_interval,
    number,
    percent,
    score_interval,
    with_deviation,
)
from qhead.stats.wording import points

COMMONEST_CELL = Cell("always the commonest answer", style="floor")


def model_cell(study: Study, dataset: str, model: str, note: str = "") -> Cell:
    style = f"model {study.model(model)['role']} {'subject' if model == study.subject else ''}"
    return Cell(study.label(dataset, model), note, style.rstrip())


def accuracy_cell(row: Row) -> Cell:
    spread = f"{percent(row['accuracy_low'])} to {percent(row['accuracy_high'])}"
    return Cell(percent(row["accuracy"]), spread)


def difference_cell(row: Row) -> Cell:
    return Cell(points(row["difference"]), difference_interval(row))


def lead_cells(row: Row) -> list[Cell]:
    if row["verdict"] is None:
        return [Cell(""), Cell("")]
    word = verdict(row["verdict"])
    return [difference_cell(row), Cell(word.text, row["note"] or "", word.style)]


def correlation_cells(row: Row) -> list[str]:
    """The points, r, its interval and its p."""
    r, low, high = (number(row[column], "+.2f") for column in ("r", "low", "high"))
    return [number(row["points"]), r, f"{low} to {high}", number(row["p"], ".2g")]


def describe_set(study: Study, dataset: str) -> str:
    test_set = study.test_set(dataset)
    further = "" if test_set["split"] == "test" else f", trained on {test_set['trained_on']}"
    return f"{dataset} ({count(test_set['rows'], 'row')}{further})"


def describe_score(study: Study, dataset: str, model: str, metric: str = "accuracy") -> str:
    score = study.score(dataset, model, metric)
    spread = f" ({score_interval(score)})" if score["low"] is not None else ""
    return f"{study.label(dataset, model)}: {METRICS[metric]} {percent(score['mean'])}%{spread}"


def model_rows(study: Study, dataset: str, models: Rows, title: str = "accuracy") -> Plot:
    """An empty plot of scores, with a row for each of `models`."""
    labels = [study.label(dataset, model) for model in models.column("model")]
    return Plot.of_rows(describe_set(study, dataset), percent_axis(title), labels)


def constant_answers(
    study: Study, dataset: str, metrics: Sequence[str]
) -> Iterator[tuple[Cell, list[str]]]:
    """The scores of the commonest answer, and of the positive class if that is another."""
    means = [study["means"].where(dataset=dataset, metric=metric)[0] for metric in metrics]
    yield COMMONEST_CELL, [percent(row["commonest"]) for row in means]
    if any(row["always_positive"] not in (None, row["commonest"]) for row in means):
        positive = [percent(row["always_positive"]) for row in means]
        yield Cell("always the positive class", style="floor"), positive


def score_table(study: Study, dataset: str, metrics: Sequence[str]) -> Table:
    """Every model, then each constant answer that a model has to beat."""
    rows: list[list[str | Cell]] = []
    for model in study.models(dataset):
        name, seeds = model["model"], model["seeds"]
        stuck = study.one_class_runs(dataset, name)
        note = f"one answer in {stuck} of {seeds} runs" if stuck and seeds > 1 else ""
        scores = [study.score(dataset, name, metric) for metric in metrics]
        cells = (with_deviation(score["mean"], score["sd"]) for score in scores)
        rows.append([model_cell(study, dataset, name, note), number(model["parameters"]), *cells])
    rows += [[name, "", *floors] for name, floors in constant_answers(study, dataset, metrics)]
    return Table(
        f"Scores on {describe_set(study, dataset)}",
        "In per cent: the mean over seeds, ± their standard deviation.",
        ["Model", "Trained parameters", *(capital(METRICS[metric]) for metric in metrics)],
        rows,
    )


def forest(study: Study, title: str, comparisons: Rows) -> Plot:
    """Differences with their intervals, against the equivalence margin."""
    shared = comparisons[0]
    dataset, margin = shared["dataset"], shared["margin"]
    x = axis(f"lead of {shared['model']}, points")
    labels = [study.label(dataset, other) for other in comparisons.column("against")]
    plot = Plot.of_rows(title, x, labels)
    for position, row in enumerate(comparisons):
        key = role_key(study, row["against"])
        value, low, high = (100 * row[column] for column in ("difference", "low", "high"))
        hover = f"{labels[position]}: {points(row['difference'])} ({difference_interval(row)})"
        plot.points(
            key,
            [value],
            [position],
            f"{hover}, {row['verdict']}",
            error_x=whiskers(value, low, high, key.colour),
        )
    plot.band(MARGIN, -100 * margin, 100 * margin)
    plot.rule(ZERO, "x", 0)
    return plot
