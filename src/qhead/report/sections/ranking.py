"""Every model over all the data sets together."""

from collections.abc import Iterator
from statistics import fmean

from qhead.report.blocks import Block, Cell, Figure, Table
from qhead.report.common import model_cell, score_axis
from qhead.report.plot import Plot
from qhead.report.study import Row, Study
from qhead.report.style import PAPER, role_key
from qhead.report.words import (
    METRICS,
    capital,
    count,
    lead,
    lead_interval,
    listed,
    percent,
    score_interval,
)


def ranking(study: Study) -> Iterator[Block]:
    if study["overall"]:
        yield table(study)
        if not study.is_league:
            yield figure(study)


def finding(study: Study) -> str:
    sets = count(study["overall"][0]["data_sets"], "data set")
    if ahead := _ahead(study):
        return f"Over {sets}, the best classical model is behind {listed(ahead)}."
    return f"Over {sets}, no circuit is shown to beat the best classical model."


def evidence(study: Study) -> list[str]:
    circuits = study["overall"].having("difference")
    first, best = circuits[0], study["overall"].first(model=circuits[0]["best"])
    ends = lead_interval(first["lead_low"], first["lead_high"])
    said = [
        f"The best circuit, {first['model']}, has a mean {METRICS[first['metric']]} of "
        f"{first['mean']:.2%}, and the best classical model, {best['model']}, {best['mean']:.2%}. "
        f"That is a lead of {lead(first['difference'])} points ({study.level} interval {ends})."
    ]
    if behind := [row["model"] for row in circuits if _is_sound(row) and row["lead_high"] < 0]:
        said.append(f"Behind it by more than chance: {listed(behind)}.")
    return said


def caveats(study: Study) -> Iterator[str]:
    rows = sum(study.test_set(name)["rows"] for name in study.deciding_sets)
    yield f"This rests on {rows:,} test rows, and says nothing of other data sets."
    circuits = study["overall"].having("difference")
    if len(circuits) > 1:
        yield f"Each interval is for one circuit, with no allowance for trying {len(circuits)}."
    ranked = study["overall"].column("model")
    if partial := [name for name in study["models"].distinct("model") if name not in ranked]:
        yield f"Not ranked, for want of a score on every data set: {listed(partial)}."
    if lone := [name for name in _ahead(study) if not study.twin(name)]:
        yield f"With no no_circuit twin of {listed(lone)}, a lead is not shown to be the circuit's."
    for note, own in circuits.having("note").by("note").items():
        yield f"Nothing is concluded of {listed(own.column('model'))}, because {note}."
    if unsettled := dict.fromkeys(row["model"] for row in study["models"] if row["unconverged"]):
        yield f"Some runs of {listed(unsettled)} were still improving when their epochs ran out."


def table(study: Study) -> Table:
    first = study["overall"][0]
    return Table(
        "Ranking over all data sets",
        f"In per cent, as a mean over {count(first['data_sets'], 'data set')}. Intervals count "
        "test rows and seeds. A circuit's lead is over the best classical model, in points.",
        [
            *("Model", "Rank", capital(METRICS[first["metric"]]), f"{study.level} interval"),
            *("Lead", "Its interval"),
        ],
        [
            [
                *(model_cell(study, row["model"]), str(row["rank"]), percent(row["mean"])),
                *(score_interval(row["low"], row["high"]), lead(row["difference"])),
                Cell(lead_interval(row["lead_low"], row["lead_high"]), row["note"] or ""),
            ]
            for row in study["overall"]
        ],
    )


def figure(study: Study) -> Figure:
    rows = study["overall"]
    metric, sets = rows[0]["metric"], rows[0]["data_sets"]
    plot = Plot(f"Mean over {count(sets, 'data set')}", score_axis(metric), rows.column("model"))
    for place, row in enumerate(rows):
        values = [row[column] for column in ("mean", "low", "high")]
        plot.interval(role_key(study, row["model"]), "x", place, values)
        printed = study["paper"].where(model=row["model"], metric=metric)
        if set(printed.column("dataset")) == set(study.deciding_sets):
            plot.add(PAPER, [fmean(printed.column("value"))], [place])
    return Figure(
        "The models over all data sets",
        f"With {study.level} intervals. The models share their test rows, so a difference between "
        "two is known more closely than these suggest.",
        [plot],
    )


def _ahead(study: Study) -> list[str]:
    circuits = study["overall"].having("difference")
    return [row["model"] for row in circuits if _is_sound(row) and row["lead_low"] > 0]


def _is_sound(row: Row) -> bool:
    return not row["note"]
