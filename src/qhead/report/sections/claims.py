"""The verdict on each of a paper's claims."""

from collections.abc import Iterator

from qhead.analysis.wording import points
from qhead.report.blocks import Block, Cell, Notes, Table, Text, verdict
from qhead.report.study import Row, Study
from qhead.report.words import UNDEFINED, capital, tally

UNITS = {"ratio": ".2f", "r": ".2f", "count": ",.0f", "depth": "g"}
HEADER = ("Verdict", "The paper's figure", "Ours")


def claims(study: Study) -> Iterator[Block]:
    if rows := study["claims"]:
        yield Text(
            f"These are the claims of {study.paper.CITATION}. Each is a rule, computed from our "
            f"runs. The verdicts: {tally(rows.column('verdict'))}."
        )
        yield Table(
            "The claims",
            "A claim needs all of its parts, and its figures are those of the deciding part.",
            ["Claim", *HEADER],
            [_claim(row, row["statement"], _measure(row)) for row in rows],
            words=range(4),
        )
        parts = [_claim(row, capital(_measure(row)), "") for row in study["claim_parts"]]
        title = "Every measurement behind the claims"
        yield Table(title, "", ["Measurement", *HEADER], parts, range(4), folded=True)
    if study.paper:
        yield Notes("Where we depart from the paper", list(study.paper.departures(study)))


def _measure(part: Row) -> str:
    return f"{part['measure']}, on {part['dataset']}" if part["dataset"] else part["measure"]


def _claim(part: Row, title: str, measure: str) -> list[str | Cell]:
    return [
        Cell(f"{part['claim']}. {title}", part["reason"], "prose"),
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
