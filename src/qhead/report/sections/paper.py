"""Our results beside the paper's, and its claims."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Cell, Fold, Table, Text, verdict
from qhead.report.common import constant_answers, describe_set, model_cell
from qhead.report.study import Row, Rows, Study
from qhead.report.words import METRICS, UNDEFINED, capital, tally, with_deviation
from qhead.stats.wording import points

# Specificity stands next to recall.
ORDER = tuple(dict.fromkeys(["accuracy", "recall", "specificity", *METRICS]))
UNITS = {"ratio": ".2f", "r": ".2f", "count": ",.0f", "depth": "g"}


def beside_paper(study: Study) -> Iterator[Block]:
    printed = Rows(row for row in study["paper"] if row["metric"] in METRICS)
    if printed:
        yield Text(
            "The columns marked as the paper's are copied from it. We did not measure them, and "
            "tuned nothing toward them. A dash stands where there is no figure."
        )
    for dataset in study["test_sets"].column("dataset"):
        if theirs := printed.where(dataset=dataset):
            yield _beside(study, dataset, theirs)


def claims(study: Study) -> Iterator[Block]:
    if not study["claims"]:
        return
    verdicts = study["claims"].column("verdict")
    yield Text(f"Each claim is a rule, computed from our runs. The verdicts: {tally(verdicts)}.")
    floors = ", ".join(
        f"{study.commonest(dataset):.2%} on {dataset}"
        for dataset in study["test_sets"].column("dataset")
    )
    header = ["", "Claim", "Verdict", "The paper's figure", "Ours"]
    yield Table(
        "The ledger",
        "A claim needs all of its parts, and the figures are those of the part that decided it. "
        f"Always giving the commonest answer has an accuracy of {floors}.",
        header,
        [_claim(row, row["statement"], _measure(row)) for row in study["claims"]],
        words=range(5),
    )
    header = ["", "Measurement", *header[2:]]
    parts = [_claim(row, capital(_measure(row)), "") for row in study["claim_parts"]]
    yield Fold("Every measurement behind the claims", Table("", "", header, parts, range(5)))


def _beside(study: Study, dataset: str, printed: Rows) -> Table:
    metrics = [metric for metric in ORDER if printed.where(metric=metric)]
    ours = study.models(dataset).column("model")
    named = printed.distinct("model")
    rows: list[list[str | Cell]] = []
    for model in [name for name in ours if name in named] + [n for n in named if n not in ours]:
        reference = study.references.first(dataset=dataset, model=model) or {}
        row: list[str | Cell] = [
            model_cell(study, dataset, model)
            if model in ours
            else Cell(model, "ours is one seed" if reference else "not run here", "model reference")
        ]
        for metric in metrics:
            score = study.score(dataset, model, metric)
            theirs = printed.first(model=model, metric=metric) or {}
            row.append(with_deviation(score.get("mean", reference.get(metric)), score.get("sd")))
            row.append(Cell(with_deviation(theirs.get("value"), theirs.get("sd")), style="paper"))
        rows.append(row)
    for name, floors in constant_answers(study, dataset, metrics):
        rows.append([name, *(cell for floor in floors for cell in (floor, ""))])
    return Table(
        f"Ours and the paper's on {describe_set(study, dataset)}",
        f"In per cent, ± the standard deviation over seeds. {_sources(printed)}",
        ["Model", *["ours", "paper's"] * len(metrics)],
        rows,
        groups=[capital(METRICS[metric]) for metric in metrics],
    )


def _sources(printed: Rows) -> str:
    usual, *others = printed.distinct("source")
    exceptions = []
    for source in others:
        rows = printed.where(source=source)
        what = min(rows.distinct("model"), rows.distinct("metric"), key=len)
        exceptions.append(f"; for {' and '.join(what)}, {source}")
    return f"Source in the paper: {usual}{''.join(exceptions)}."


def _measure(part: Row) -> str:
    return f"{part['measure']}, on {part['dataset']}" if part["dataset"] else part["measure"]


def _claim(part: Row, title: str, measure: str) -> list[str | Cell]:
    return [
        str(part["claim"]),
        Cell(title, part["reason"], "prose"),
        verdict(part["verdict"]),
        Cell(part["paper"] or UNDEFINED, style="paper phrase"),
        _ours(part, measure),
    ]


def _ours(part: Row, measure: str) -> Cell:
    if part["ours"] is None:
        return Cell(UNDEFINED, measure, "phrase")
    # A fraction is either a score or a difference of two, and only its name says which.
    is_difference = part["unit"] == "fraction" and " minus " in part["measure"]

    def spell(value: float) -> str:
        return points(value) if is_difference else format(value, UNITS.get(part["unit"], ".2%"))

    text = spell(part["ours"]) + (" points" if is_difference else "")
    notes = [measure] if measure else []
    if part["low"] is not None:
        kind = f"{100 * part['level']:.3g}% interval" if part["level"] else "range"
        notes.insert(0, f"{kind} {spell(part['low'])} to {spell(part['high'])}")
    return Cell(text, "\n".join(notes), "phrase")
