"""Cells, tables and plots that several sections share."""

from collections.abc import Iterator, Sequence

from qhead.analysis.wording import points
from qhead.circuits.ansatzes import ANSATZES
from qhead.circuits.settings import GIVEN_IN_CODE
from qhead.report.blocks import Cell, Table, verdict
from qhead.report.plot import Axis, Plot
from qhead.report.study import Row, Study
from qhead.report.style import model_key
from qhead.report.words import (
    METRICS,
    capital,
    clause,
    count,
    lead_interval,
    number,
    percent,
    score_interval,
)

LEAST_POINTS = 5  # a correlation of fewer says nothing


def model_cell(study: Study, model: str, dataset: str | None = None) -> Cell:
    """Given a test set, it notes each reason to read the model's score there with care."""
    row, notes = study.model(model), []
    if dataset:
        if study.test_set(dataset)["split"] != "test" and dataset not in study.deciding_sets:
            notes.append(getattr(study.paper, "FEATURE_NOTES", {}).get(row["features"]))
        if row["kind"] != "majority" and (stuck := study.one_class_runs(dataset, model)):
            notes.append(f"one answer in {count(stuck, 'run')}")
    style = f"model {row['role']}{' subject' * (model == study.subject)}"
    return Cell(model, "; ".join(filter(None, notes)), style)


def lead_cells(row: Row) -> list[Cell]:
    """A lead, the interval that decided its verdict, and that verdict."""
    if row["verdict"] is None:
        return [Cell("")] * 3
    interval = lead_interval(row["corrected_low"], row["corrected_high"])
    level = Cell(interval, f"at {100 * row['corrected_level']:.4g}%")
    return [Cell(points(row["difference"])), level, verdict(row["verdict"], row["note"])]


def verdict_rule(study: Study) -> str:
    return (
        "An interval above zero means better, and one below it worse. Otherwise one within the "
        f"{100 * study.stats.margin:g}-point margin means equivalent."
    )


def correlation_cells(row: Row) -> list[str]:
    """The points, r, its interval and its p."""
    r, low, high = (number(row[column], "+.2f") for column in ("r", "low", "high"))
    return [number(row["points"]), r, f"{low} to {high}", number(row["p"], ".2g")]


def set_name(study: Study, dataset: str) -> str:
    return f"{dataset} ({count(study.test_set(dataset)['rows'], 'row')})"


def describe_set(study: Study, dataset: str) -> str:
    """What a test set is, in plain words."""
    row, source = study.test_set(dataset), study.source(dataset)
    if row["folds"]:
        folds = f"{row['folds']}-fold cross-validation"
        return f"all {count(row['rows'], 'row')}, each tested once by {folds}"
    rows = getattr(study.paper, "TEST_SETS", {}).get(dataset, "rows")
    trained = count(row["training_rows"], "row") + f" of {source}" * (source != dataset)
    return f"{row['rows']:,} held-out {rows}, for models trained on {trained}"


def describe_model(study: Study, model: str) -> str:
    """What a model is, as a clause."""
    design, _, description = study.fit(model)
    if design.kind == "mlp" and not design.options.get("hidden", True):
        return "a linear layer"
    described = getattr(study.paper, "MODELS", {}).get(model, description)
    return clause(described).replace("the same model", design.of or model)


def circuit_shape(study: Study, model: str) -> str:
    design = study.fit(model).design
    if not (circuit := design.circuit):
        return ""
    parts, settings = [count(circuit.qubits, "qubit")], design.settings
    if settings and settings.ansatz in ANSATZES:
        parts.append(f"{settings.encoding} encoding")
        parts.append(
            f"{count(settings.layers, 'layer')} of {settings.ansatz}" * bool(settings.layers)
        )
    elif settings and settings.ansatz != GIVEN_IN_CODE:
        parts.append(settings.ansatz)
    parts.append(count(circuit.weight_count, "angle") * bool(circuit.weight_count))
    return ", ".join(filter(None, parts))


def score_axis(metric: str) -> Axis:
    return Axis(METRICS[metric], "percent")


def twin_rule(
    study: Study, plot: Plot, dataset: str, model: str, metric: str | None = None
) -> None:
    if twin := study.twin(model):
        key = model_key(study, twin).as_line()
        plot.rule(key, "y", study.score(dataset, twin, metric).get("mean"))


def constant_answers(study: Study, dataset: str, metrics: Sequence[str]) -> Iterator[list[Cell]]:
    """The scores of the commonest answer, and of the positive class if that is another."""
    means = [study["means"].first(dataset=dataset, metric=metric) for metric in metrics]
    answers = {"commonest": "always the commonest answer"}
    if any(row["always_positive"] not in (None, row["commonest"]) for row in means):
        answers["always_positive"] = "always the positive class"
    for column, name in answers.items():
        yield [Cell(name, style="floor"), *(Cell(percent(row[column])) for row in means)]


def score_table(study: Study, dataset: str, further: Sequence[str], folded: bool = False) -> Table:
    """Every model, best first by the primary metric, then each constant answer."""
    metric = study.metric(dataset)
    further = [name for name in further if name != metric]
    rows: list[list[str | Cell]] = []
    for model in ranked(study, dataset):
        score = study.score(dataset, model)
        interval = score_interval(score["full_low"], score["full_high"])
        others = (percent(study.score(dataset, model, name)["mean"]) for name in further)
        cells = [percent(score["mean"]), interval, percent(score["sd"]), *others]
        rows.append([model_cell(study, model, dataset), *cells])
    for name, floor, *floors in constant_answers(study, dataset, [metric, *further]):
        rows.append([name, floor, "", "", *floors])
    first, *names = (capital(METRICS[name]) for name in (metric, *further))
    return Table(
        f"Scores on {dataset}",
        f"In per cent, as means over seeds, on {describe_set(study, dataset)}. The interval counts "
        "both rows and seeds. Seed SD is the standard deviation over seeds.",
        ["Model", first, f"{study.level} interval", "Seed SD", *names],
        rows,
        folded=folded,
    )


def ranked(study: Study, dataset: str) -> list[str]:
    """Best first. The `majority` rule is left to the line of the commonest answer."""
    models = study.models(dataset)
    names = [row["model"] for row in models if row["kind"] != "majority"] or models.column("model")
    return sorted(names, key=lambda model: -(study.score(dataset, model)["mean"] or 0))
