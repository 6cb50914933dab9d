"""The first screen: whether the circuit helped, by how much, and how sure that is."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Cell, Figure, Table, Text, verdict
from qhead.report.common import COMMONEST_CELL, describe_set, difference_cell, forest, model_cell
from qhead.report.sections.departures import departures
from qhead.report.study import Row, Rows, Study
from qhead.report.words import count, difference_interval, percent
from qhead.stats.wording import headline, points

SAMPLE = (
    "This is the bundled sample. Its pairs are few, and were written and labelled by a model "
    "(model-labelled). It shows how qhead works, and supports no scientific conclusion."
)
CONTROLS = {
    "no_circuit": "a classical layer in the circuit's place",
    "separable": "the circuit without entangling gates",
    "frozen": "the circuit with its angles never trained",
}


def answer(study: Study) -> Iterator[Block]:
    if study.settings.sample:
        yield Text(SAMPLE, "notice")
    finding, _, evidence = headline(study["comparisons"]).partition(". ")
    yield Text(f"{finding.removesuffix('.')}.", "finding")
    dataset = study.primary
    primary = study["comparisons"].first(primary=True)
    model = primary["model"] if primary else study.subject
    score = study.score(dataset, model)
    evidence = evidence or f"On {dataset}, {model} has {score['mean']:.2%} accuracy."
    floor = f"Always giving the commonest answer has {study.commonest(dataset):.2%}."
    yield Text(f"{evidence} {floor}", "evidence")
    if stuck := study.one_class_runs(dataset, model):
        runs = f"{stuck} of {count(score['seeds'], 'run')}"
        yield Text(f"In {runs}, {model} gave every row the same answer.")

    rivals = study["comparisons"].where(dataset=dataset, metric="accuracy", model=model)
    if controls := rivals.where(family="primary") + rivals.where(family="controls"):
        yield from _controls(study, Rows(controls))
    if primary:
        yield from _elsewhere(study, primary)
    yield from departures(study)


def _elsewhere(study: Study, primary: Row) -> Iterator[Block]:
    """So that one test set never speaks for the others."""
    same = study["comparisons"].where(metric="accuracy", against=primary["against"])
    findings = [
        f"{row['dataset']} {points(row['difference'])} ({difference_interval(row)}), "
        f"{row['verdict']}"
        for row in same.where(model=primary["model"], primary=False)
        if row["dataset"] in study.main_sets
    ]
    if findings:
        lead = f"The lead of {primary['model']} over {primary['against']}"
        yield Text(f"{lead} on the other test sets (verdicts after Holm): {'; '.join(findings)}.")


def _controls(study: Study, controls: Rows) -> Iterator[Block]:
    dataset, model, margin = (controls[0][key] for key in ("dataset", "model", "margin"))
    seeds = count(study.score(dataset, model)["seeds"], "seed")
    rows: list[list[str | Cell]] = [
        [model_cell(study, dataset, model), percent(controls[0]["model_mean"]), "", ""]
    ]
    for row in controls:
        meaning = CONTROLS[study.model(row["against"])["kind"]]
        name = model_cell(study, dataset, row["against"], meaning)
        lead = difference_cell(row)
        rows.append([name, percent(row["against_mean"]), lead, verdict(row["verdict"])])
    rows.append([COMMONEST_CELL, percent(study.commonest(dataset)), "", ""])
    header = ["Model", "Accuracy, %", f"Lead of {model}, {study.level} interval", f"{model} is"]
    yield Table("", "", header, rows, words=(0, 3))
    yield Figure(
        "The circuit against its controls",
        f"On {describe_set(study, dataset)}, with {seeds}. The {study.level} intervals count both "
        "test rows and seeds. An interval clear of zero means better or worse, and one inside the "
        f"{100 * margin:g}-point margin means equivalent. Verdicts other than the headline's are "
        "corrected for their number (Holm).",
        [forest(study, "", controls)],
    )
