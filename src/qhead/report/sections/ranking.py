"""Whether the order of the models survives other data and a search of the learning rate."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Cell, Table
from qhead.report.common import accuracy_cell, lead_cells, model_cell
from qhead.report.study import Row, Study
from qhead.report.words import percent

CONDITIONS = {"fixed": "one learning rate", "searched": "rate chosen on validation"}


def ranking(study: Study) -> Iterator[Block]:
    ranks = study["ranking"]
    if not ranks:
        return
    yield Table(
        "The ranking under each condition",
        f"Accuracy in per cent, with {study.level} intervals over test rows and seeds. Ranks order "
        "the means, and the next table says which gaps are more than chance.",
        ["Condition", "Model", "Learning rate", "Rank", "Validation", "Test"],
        [
            [
                _condition(row),
                model_cell(study, row["dataset"], row["model"]),
                f"{row['learning_rate']:g}" if row["learning_rate"] else "the study's",
                str(row["rank"]),
                percent(row["validation_accuracy"]),
                accuracy_cell(row),
            ]
            for row in ranks
        ],
        words=(0, 1, 2),
    )
    yield Table(
        "Each pair under each condition",
        f"Leads in points, with {study.level} intervals. Verdicts are corrected within a condition "
        "(Holm).",
        ["Condition", "Model", "Against", "Lead", "The model is"],
        [
            [
                _condition(row),
                *(model_cell(study, row["dataset"], row[side]) for side in ("model", "against")),
                *lead_cells(row),
            ]
            for row in study["ranking_pairs"]
        ],
        words=(0, 1, 2, 4),
    )


def _condition(row: Row) -> Cell:
    return Cell(row["dataset"], CONDITIONS[row["condition"]])
