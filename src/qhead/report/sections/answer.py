"""The first screen: the verdict, the best classical model, and whatever undermines them."""

from collections.abc import Iterator

from qhead.analysis import wording
from qhead.models.kinds import KINDS, model_class
from qhead.report.blocks import Block, Figure, Notes, Terms, Text
from qhead.report.common import (
    circuit_shape,
    describe_model,
    describe_set,
    ranked,
    set_name,
    verdict_rule,
)
from qhead.report.plot import INK, Axis, Key, Plot
from qhead.report.sections import ranking
from qhead.report.sections.data import some
from qhead.report.study import Row, Study
from qhead.report.style import MARGIN, ZERO, role_key
from qhead.report.words import METRICS, clause, count, listed, number, tally

SAMPLE = (
    "This is the bundled sample. Its pairs are few, and were written and labelled by a model "
    "(model-labelled). It shows how qhead works, and supports no scientific conclusion."
)
NO_VERDICT = "This study does not test whether a circuit helps."
DECIDING = Key("decides the verdict", INK, "D", weight=2.2)
MOST_OPPONENTS = 8
SAMPLING_KINDS = ("svm", "fidelity_kernel", "projected_kernel", "fourier")  # of `max_rows` rows


def answer(study: Study) -> Iterator[Block]:
    yield Text(finding(study), "finding")
    main, *further = evidence(study)
    yield Text(main, "evidence")
    if further:
        yield Text("\n".join(further), "further")
    if warnings := list(caveats(study)):
        yield Notes("Read with care", warnings)
    if study.is_league:
        yield ranking.figure(study)
    elif study.has_lead:
        note = study.verdict["note"]
        withheld = f" Here none is given, because {note}." if note else ""
        yield Figure(
            "The circuit against the best classical models",
            f"The {study.level} intervals count test rows and seeds, and allow for picking the "
            f"best. The top one decides. {verdict_rule(study)}{withheld}",
            [_leads(study, study.verdict)],
        )
    yield Terms(dict(_glossary(study)))
    if study["claims"]:
        verdicts = tally(study["claims"].column("verdict"))
        yield Text(f"The claims of {study.paper.CITATION}: {verdicts}.", "quiet")


def finding(study: Study) -> str:
    if study.is_league:
        return ranking.finding(study)
    return wording.answer(study.verdict) if study.verdict else NO_VERDICT


def evidence(study: Study) -> list[str]:
    """The scores and the lead, then each further remark."""
    if study.is_league:
        return ranking.evidence(study)
    if study.verdict:
        said = wording.explanation(study.verdict)
        return [" ".join(said[:3]), *said[3:]]
    dataset = study.primary
    score = study.score(dataset, ranked(study, dataset)[0])
    return [
        f"That takes a circuit and a classical model. On {dataset} the best is {score['model']}, "
        f"with {number(score['mean'], '.2%')} {METRICS[score['metric']]}."
    ]


def caveats(study: Study) -> Iterator[str]:
    if study.settings.sample:
        yield SAMPLE
    if not study.is_league:
        yield from _of_the_data(study, study.primary)
        yield from _of_the_models(study)
        return
    yield from ranking.caveats(study)
    for dataset in study.deciding_sets:
        own = [*_of_the_data(study, dataset), *_sampling(study, dataset)]
        yield from (f"In {dataset}: {clause(caveat)}." for caveat in own)


def _of_the_data(study: Study, dataset: str) -> Iterator[str]:
    summary = study.summaries[study.source(dataset)]
    for giveaway in summary["giveaways"]:
        yield (
            f"The column “{giveaway['column']}” nearly gives the label away: alone, it has "
            f"{giveaway['accuracy']:.1%} balanced accuracy."
        )
    yield from _left_out(summary)
    split = study.test_set(dataset)["split"]
    for shared in summary["overlap"]:
        if shared["rows"] and set(shared["splits"]) == {"train", split}:
            yield f"The training and test rows share {count(shared['rows'], 'whole input')}."


def _of_the_models(study: Study) -> Iterator[str]:
    dataset, model = study.primary, study.subject
    source, score = study.source(dataset), study.score(dataset, model)
    if stuck := study.one_class_runs(dataset, model):
        runs = f"{stuck} of {count(score['seeds'], 'run')}"
        yield f"In {runs}, {model} gave every row the same answer."
    elif score.get("mean") is not None and score["mean"] <= score["commonest"]:
        yield f"Always giving the commonest answer scores {score['commonest']:.2%}, no less."
    named = (study.verdict.get("unconverged") or "").split()  # in the verdict's own sentences
    unsettled = [row["model"] for row in study.models(dataset) if row["unconverged"]]
    if unsettled := [name for name in unsettled if name not in named]:
        yield f"Some runs of {listed(unsettled)} were still improving when their epochs ran out."
    if narrowed := narrowing(study):
        yield narrowed
    yield from _sampling(study, dataset)
    for row in study["absent"].where(dataset=source):
        yield f"{row['model']} was left out: {clause(row['reason'])}."
    if len(study["verdict"].distinct("verdict")) > 1:
        verdicts = tally(study["verdict"].column("verdict"))
        yield f"The verdict differs from one data set to another: {verdicts}."


def _left_out(summary: Row) -> Iterator[str]:
    if unused := [f"“{name}” ({why})" for name, why in summary["unused"].items()]:
        yield f"No model saw {count(len(unused), 'column')}: {some(unused)}."
    if dropped := summary["dropped"]:
        reasons = some([f"{reason} ({rows:,})" for reason, rows in dropped.items()])
        yield f"The study leaves out {count(sum(dropped.values()), 'row')}: {reasons}."


def _sampling(study: Study, dataset: str) -> Iterator[str]:
    """Models that took a sample of the training rows, while others had them all."""
    on, models = study.test_set(dataset), study.models(dataset).column("model")
    rows = on["training_rows"]
    if on["folds"]:
        rows -= rows // on["folds"]
    sampled: dict[int, list[str]] = {}
    for name in models:
        design = study.fitted[on["trained_on"], name].design
        if (design.of_kind or design.kind) in SAMPLING_KINDS:
            default = model_class(design).Options.model_fields["max_rows"].default
            if (most := design.options.get("max_rows", default)) < rows:
                sampled.setdefault(most, []).append(name)
    for most, names in sampled.items():
        if len(names) < len(models):
            yield (
                f"Only a sample of {most:,} training rows went to {listed(names)}, where other "
                f"models had {'about ' * bool(on['folds'])}{rows:,}. To even that, raise max_rows."
            )


REDUCED = {
    "components": "their leading principal components",
    "columns": "those that best tell the training classes apart",
}


def narrowing(study: Study) -> str:
    """A circuit with no trained layer ahead of it cannot take a table wider than its inputs."""
    design, width, _ = study.fit(study.subject)
    is_bare = design.kind in KINDS and design.kind != "hybrid"
    if not (is_bare and design.circuit and width > design.circuit.inputs):
        return ""
    return (
        f"The circuit takes {count(design.circuit.inputs, 'input')} and there are {width:,} "
        f"features, so {design.name} sees only {REDUCED[design.options['reduction']]}."
    )


def _leads(study: Study, verdict: Row) -> Plot:
    dataset = verdict["dataset"]
    opponents = [
        row
        for place, row in enumerate(study["opponents"].where(dataset=dataset))
        if place == 0
        or row["against"] == verdict["twin"]
        or (place < MOST_OPPONENTS and row["kind"] != "majority")
    ]
    plot = Plot(
        f"Lead of {verdict['model']} on {set_name(study, dataset)}",
        Axis(f"points of {METRICS[verdict['metric']]}"),
        [f"best of {verdict['opponents']}", *(row["against"] for row in opponents)],
    )
    plot.interval(DECIDING, "x", 0, [100 * verdict[key] for key in ("difference", "low", "high")])
    for place, row in enumerate(opponents, 1):
        values = [100 * row[key] for key in ("difference", "low", "corrected_high")]
        plot.interval(role_key(study, row["against"]), "x", place, values)
    plot.bands[MARGIN] = -100 * verdict["margin"], 100 * verdict["margin"]
    plot.rule(ZERO, "x", 0)
    return plot


def _glossary(study: Study) -> Iterator[tuple[str, str]]:
    if study.is_league:
        for model in study["overall"].column("model"):
            yield f"{model}:", f"{describe_model(study, model)}."
        return
    named = (study.verdict.get(key) for key in ("twin", "best", "best_alike", "smallest_winner"))
    for model in filter(None, (study.subject, *named)):
        shape = circuit_shape(study, model)
        yield f"{model}:", f"{describe_model(study, model)}{f' ({shape})' * bool(shape)}."
    dataset = study.primary
    floor = f"Always giving the commonest answer scores {number(study.commonest(dataset), '.2%')}."
    yield f"Test set {dataset}:", f"{describe_set(study, dataset)}. {floor}"
