"""How the results were made, in words that a paper could use."""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import version

from qhead.base.fingerprints import LIBRARY
from qhead.base.sources import source_digest
from qhead.report.blocks import Block, Cell, Figure, Table, Text
from qhead.report.common import circuit_shape, describe_set, model_cell
from qhead.report.plot import Axis, Plot
from qhead.report.sections.answer import narrowing
from qhead.report.study import Rows, Study
from qhead.report.style import model_key
from qhead.report.words import INPUTS, METRICS, clause, count, lead_interval, listed
from qhead.stats.wording import points

# The folders of the library that decide a result. A commit would date the page at every change.
DECISIVE = ("tables", "features", "circuits", "models", "training", "fitting", "stats")
LIBRARIES = ("torch", "scikit-learn", "numpy")
CURVES = {"train_loss": "Training loss", "validation_loss": "Validation loss"}


def method(study: Study) -> Iterator[Block]:
    if study.verdict:
        yield Text(result_line(study), "quotable")
    yield Text(paragraph(study))
    source = study.source(study.primary)
    for dataset, trials in study["search"].by("dataset").items():
        yield _search(study, trials, folded=dataset != source)
    shown = (study.subject, study.twin(study.subject), study.verdict.get("best"))
    if curves := Rows(
        row for row in study["curves"].where(dataset=source) if row["model"] in shown
    ):
        yield Figure(
            "Learning curves",
            "Means over the runs that had not yet stopped, so late epochs rest on fewer.",
            [curve_plot(study, curves, column) for column in CURVES],
        )
    yield Text(versions(), "quiet")


def result_line(study: Study) -> str:
    row = study.verdict
    doubt = f", because {row['note']}" if row["note"] else ""
    small = f", by less than the {100 * row['margin']:g}-point margin" * bool(row["below_margin"])
    return (
        f"On {row['dataset']}, the circuit model reached {row['model_mean']:.2%} "
        f"{METRICS[row['metric']]} and the best classical model of {row['opponents']} "
        f"({row['best']}) {row['best_mean']:.2%}: a difference of {points(row['difference'])} "
        f"points ({study.level} interval {lead_interval(row['low'], row['high'])}; "
        f"{row['verdict']}{small}{doubt})."
    )


def paragraph(study: Study) -> str:
    """Of the headline's data set."""
    return " ".join(filter(None, [*_data(study), *_models(study), *_judging(study)]))


@cache
def versions() -> str:
    digest = source_digest(*(LIBRARY / folder for folder in DECISIVE))[:12]
    others = listed(f"{name} {version(name).partition('+')[0]}" for name in LIBRARIES)
    return f"Made by qhead {version('qhead')} (source fingerprint {digest}), with {others}."


def curve_plot(study: Study, curves: Rows, column: str) -> Plot:
    title = f"{CURVES[column]} on {curves[0]['dataset']}"
    plot = Plot(title, Axis("epoch", "whole"), Axis("loss"), 110)
    for model, epochs in curves.by("model").items():
        key = model_key(study, model)
        key = key.as_line() if len(epochs) > 1 else key
        plot.add(key, epochs.column("epoch"), epochs.column(column))
    return plot


def _data(study: Study) -> Iterator[str]:
    dataset, source = study.primary, study.source(study.primary)
    summary = study.summaries[source]
    yield f"The data set {source} holds {INPUTS[summary['kind']]} in {len(summary['classes']):,}"
    yield f"classes. The test set, {dataset}, is {describe_set(study, dataset)}."
    if summary["folds"]:
        yield "Each fold set aside validation rows of its own, and features and settings were"
        yield "fitted inside it."
    else:
        rows = count(summary["splits"]["validation"]["rows"], "further row")
        yield f"Validation used {rows}, and features were fitted on the training rows alone."
    if encoder := study.encoders.get(source):
        revision = f" (revision {encoder['revision'][:12]})" if encoder["revision"] else ""
        yield f"Texts were embedded by the frozen encoder {encoder['name']}{revision}."


def _models(study: Study) -> Iterator[str]:
    name, models = study.subject, study.models(study.primary)
    source, (design, width, description) = study.source(study.primary), study.fit(name)
    yield f"The model under study, {name}, reads {count(width, 'feature')}: {clause(description)}."
    if design.circuit:
        shots = design.execution.shots
        yield f"Its circuit ({circuit_shape(study, name)}) ran on the {design.execution.backend}"
        yield f"backend with {count(shots, 'shot')}." if shots else "simulator, without noise."
    yield narrowing(study)
    if study["curves"].first(dataset=source, model=name):
        train = design.train
        rate = f"at a learning rate of {train.learning_rate:g}"
        if any("learning_rate" in row["settings"] for row in study["search"].where(model=name)):
            rate = "at a searched learning rate"
        yield f"It was trained by Adam {rate}, on batches of {train.batch_size_for(source):,}"
        yield f"rows{' with class weights' * bool(train.class_weighted)},"
        yield f"for at most {count(train.epochs, 'epoch')} with a patience of {train.patience:,},"
        yield "and kept its best epoch on validation."
    if others := [row["model"] for row in models if row["model"] != name]:
        yield f"It was compared with {listed(others)}."
    if searched := study["search"].where(dataset=source).by("model"):
        sizes = (f"{model} ({len(own.distinct('settings'))})" for model, own in searched.items())
        yield f"Settings were chosen by validation loss, among candidates for {listed(sizes)}."
    yield f"Models that draw random numbers ran with {count(max(models.column('seeds')), 'seed')}."


def _judging(study: Study) -> Iterator[str]:
    yield f"The primary metric is {METRICS[study.metric(study.primary)]}."
    folds = ", allow for folds that share training rows," * bool(
        study.test_set(study.primary)["folds"]
    )
    yield f"Intervals are at {study.level}{folds} and count both test rows and seeds."
    if study.verdict:
        yield "The circuit is called better only if it leads every classical model, and equivalent"
        yield f"only within {count(100 * study.stats.margin, 'point', 'g')} of the best."


def _search(study: Study, trials: Rows, folded: bool) -> Table:
    rows = []
    for model, own in trials.by("model").items():
        chosen, folds = own.where(chosen=True), own.where(chosen=True).having("fold")
        final = chosen.first(fold=None)["settings"]
        agreed = f"and by {len(folds.where(settings=final))} of {len(folds)} folds" if folds else ""
        tried = Cell("; ".join(own.distinct("settings")), style="prose")
        rows.append([model_cell(study, model), Cell(f"chose {final}", agreed, "phrase"), tried])
    return Table(
        f"Settings searched on {trials[0]['dataset']}",
        "Each candidate was fitted on the training rows, and judged by its validation loss.",
        ["Model", "The final model", "Among"],
        rows,
        (0, 1, 2),
        folded,
    )
