"""Models on the `plus` features, and what deserves the credit for their gain."""

from collections.abc import Iterator

from qhead.analysis.wording import points
from qhead.report.blocks import Block, Cell, Table, Text
from qhead.report.study import Row, Study
from qhead.report.words import METRICS, lead_interval, percent
from qhead_papers.paraphrase.sections.paws import paws_sets


def plus_features(study: Study) -> Iterator[Block]:
    for model in study["models"].where(features="plus", role="circuit").distinct("model"):
        twin = study.twin(model)
        gains = [
            row
            for row in study["comparisons"].where(model=study.subject, against=model)
            if row["metric"] == ("auroc" if row["dataset"] in paws_sets(study) else "accuracy")
        ]
        if not gains or study.model(study.subject)["features"] == "plus":
            continue
        yield Text(
            f"{model} reads richer features of each pair than {study.subject} does. They were "
            "chosen with the PAWS development rows in view, so its PAWS scores are PAWS-informed, "
            "not zero-shot. A gain that its twin gets without a circuit belongs to the features."
        )
        yield Table(
            f"What {model} gains",
            "Scores in per cent, and differences in points with their corrected intervals.",
            [
                *("Test set", "Commonest answer", study.subject, model, "Its twin"),
                *(f"Gain over {study.subject}", "Lead over its twin", "Reading"),
            ],
            [_row(study, gain, twin) for gain in gains],
            words=(0, 7),
        )


def credit(loss: Row, circuit: Row) -> str:
    """`loss` is the model under study against the new one; `circuit`, that against its twin."""
    if loss["verdict"] != "worse":
        return "No gain is shown."
    if not circuit:
        return "A gain, but with no twin to say where it comes from."
    twin_gains = circuit["against_mean"] > (loss["model_mean"] + loss["against_mean"]) / 2
    if not twin_gains:
        if circuit["verdict"] == "better":
            return "The twin gets half of the gain at most, so it needs the circuit."
        return "A gain, but this study cannot tell where it comes from."
    if circuit["verdict"] == "better":
        return "Most of the gain is credited to the features, and the circuit adds to it."
    credited = "The twin gets the gain too, so it is credited to the features."
    is_open = circuit["verdict"] == "inconclusive"
    return credited + (" Whether the circuit adds to it is unsettled." if is_open else "")


def _row(study: Study, loss: Row, twin: str | None) -> list[str | Cell]:
    dataset, metric = loss["dataset"], loss["metric"]
    circuit = study["comparisons"].first(dataset=dataset, metric=metric, against=twin)
    return [
        Cell(dataset, METRICS[metric]),
        percent(study.commonest(dataset, metric)),
        percent(loss["model_mean"]),
        percent(loss["against_mean"]),
        percent(circuit.get("against_mean")),
        _lead(loss, -1),
        _lead(circuit, 1) if circuit else percent(None),
        Cell(credit(loss, circuit), style="phrase"),
    ]


def _lead(row: Row, sign: int) -> Cell:
    ends = sorted(sign * row[end] for end in ("corrected_low", "corrected_high"))
    return Cell(points(sign * row["difference"]), lead_interval(*ends))
