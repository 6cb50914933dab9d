"""How the results were made, in words that a paper could use."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

from qhead.analysis.wording import points
from qhead.base.fingerprints import LIBRARY
from qhead.base.sources import source_digest
from qhead.fitting.search import STOPPING_SHARE
from qhead.models.kinds import KINDS
from qhead.report.blocks import Block, Cell, Figure, Table, Text
from qhead.report.common import circuit_shape, describe_model, describe_set, model_cell
from qhead.report.plot import Axis, Plot
from qhead.report.sections import ranking
from qhead.report.sections.answer import narrowing
from qhead.report.study import Rows, Study
from qhead.report.style import model_key
from qhead.report.words import INPUTS, METRICS, count, lead_interval, listed
from qhead.training.settings import FEWEST_UPDATES

# The folders of the library that decide a result. A commit would date the page at every change.
DECISIVE = ("tables", "features", "circuits", "models", "training", "fitting", "stats")
LIBRARIES = ("torch", "scikit-learn", "numpy")
CURVES = {"train_loss": "Training loss", "validation_loss": "Validation loss"}


def method(study: Study) -> Iterator[Block]:
    if study.has_lead:
        yield Text(result_line(study), "quotable")
    yield Text(paragraph(study))
    source = study.source(study.primary)
    for dataset, trials in study.details("search").items():
        yield _search(study, trials, folded=dataset != source)
    shown = (study.subject, study.twin(study.subject), study.verdict.get("best"))
    if curves := Rows(
        row for row in study["curves"].where(dataset=source) if row["model"] in shown
    ):
        stops = {study.fit(model).design.train.stop_on for model in curves.distinct("model")}
        columns = ["train_loss"] if "training" in stops else CURVES
        yield Figure(
            "Learning curves",
            "Means over the runs that had not yet stopped, so late epochs rest on fewer.",
            [curve_plot(study, curves, column) for column in columns],
        )
    yield Text(versions(), "quiet")


def result_line(study: Study) -> str:
    if study.is_league:
        return f"{ranking.finding(study)} {ranking.evidence(study)[0]}"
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
    if study.is_league:
        yield f"Scores were averaged over {len(study.summaries):,} data sets, each counting the"
        yield "same. What follows describes one of them."
    yield f"The data set {source} holds {INPUTS[summary['kind']]} in {len(summary['classes']):,}"
    yield f"classes. The test set, {dataset}, is {describe_set(study, dataset)}."
    if folds := summary["search_folds"]:
        yield f"Settings were chosen by {folds}-fold cross-validation on the training rows, and"
        yield "models were then fitted on those. One that stops on validation rows held back"
        yield f"{STOPPING_SHARE:.0%} of them for that."
    elif summary["folds"]:
        yield "Each fold set aside validation rows of its own, and features and settings were"
        yield "fitted inside it."
    else:
        rows = count(summary["splits"]["validation"]["rows"], "further row")
        yield f"Validation used {rows}, and features were fitted on the training rows alone."
    if encoder := study.encoders.get(source):
        revision = f" (revision {encoder['revision'][:12]})" if encoder["revision"] else ""
        path = Path(encoder["name"])  # where a folder lies is no part of the method
        name = path.name if path.is_absolute() else encoder["name"]
        yield f"Texts were embedded by the frozen encoder {name}{revision}."


def _models(study: Study) -> Iterator[str]:
    name, models = study.subject, study.models(study.primary)
    source, (design, width, _) = study.source(study.primary), study.fit(name)
    yield f"The model under study is {name} ({describe_model(study, name)}). It reads"
    yield f"{count(width, 'feature')}, the set “{design.features}”."
    if design.circuit:
        shots, backend = design.execution.shots, design.execution.backend
        simulator = "qhead's state-vector simulator" if backend == "fast" else backend
        yield f"Its circuit ({circuit_shape(study, name)}) ran on {simulator},"
        yield f"with {count(shots, 'shot')}." if shots else "with exact expectation values."
    yield narrowing(study)
    if design.kind in KINDS and study["curves"].first(dataset=source, model=name):
        train = design.train
        updates = train.updates_per_epoch or f"at least {FEWEST_UPDATES}"
        yield f"The final model was trained by Adam at a learning rate of {train.learning_rate:g},"
        yield f"on batches of {train.batch_size:,} rows"
        yield "with class weights" * train.class_weighted
        yield f"for at most {count(train.epochs, 'epoch')} of {updates} updates, with a patience"
        yield f"of {train.patience:,}, and kept its best epoch on"
        yield "the training rows." if train.stop_on == "training" else "validation."
    alike = defaultdict(list)
    for model in models.column("model"):
        if model != name:
            alike[describe_model(study, model)].append(model)
    if others := [f"{listed(names)} ({what})" for what, names in alike.items()]:
        yield f"It was compared with {'; '.join(others)}."
    if searched := study["search"].where(dataset=source).by("model"):
        sizes = (f"{len(own.distinct('settings'))} for {model}" for model, own in searched.items())
        by = "accuracy over the folds" if _in_folds(study, source) else "validation loss"
        yield f"Settings were chosen by {by}, among candidates ({listed(sizes)})."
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


def _in_folds(study: Study, dataset: str) -> bool:
    """Whether its settings were chosen in folds, so that it has no validation rows."""
    return bool(study.summaries[dataset]["search_folds"])


def _values_tried(candidates: list[str]) -> str:
    """From candidates such as "C=1, gamma=0.1", the values of each key."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for candidate in candidates:
        for setting in re.split(r", (?=\w+=)", candidate):
            key, _, value = setting.partition("=")
            values[key][value] = None
    return "; ".join(f"{key}: {', '.join(own)}" for key, own in values.items())


def _search(study: Study, trials: Rows, folded: bool) -> Table:
    rows = []
    for model, own in trials.by("model").items():
        chosen, folds = own.where(chosen=True), own.where(chosen=True).having("fold")
        final = chosen.first(fold=None)["settings"]
        agreed = f"as did {len(folds.where(settings=final))} of {len(folds)} folds" if folds else ""
        tried = Cell(_values_tried(own.distinct("settings")), style="prose")
        rows.append([model_cell(study, model), Cell(f"chose {final}", agreed, "phrase"), tried])
    return Table(
        f"Settings searched on {trials[0]['dataset']}",
        "Each candidate was judged by its accuracy in cross-validation on the training rows."
        if _in_folds(study, trials[0]["dataset"])
        else "Each candidate was fitted on the training rows, and judged by its validation loss.",
        ["Model", "The final model", "Among"],
        rows,
        (0, 1, 2),
        folded,
    )
