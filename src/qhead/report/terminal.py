"""The results in a few lines, for the end of a run."""

from qhead.report.blocks import Table
from qhead.report.common import describe_set
from qhead.report.sections.answer import SAMPLE
from qhead.report.study import Study
from qhead.report.words import number, percent, score_interval
from qhead.stats.wording import headline


def results(study: Study) -> str:
    """The scores on the headline's test set, then the headline."""
    table = _scores(study, study.primary)
    lines = [table.title, "", *_aligned(table), *table.footnotes, ""]
    lines += [headline(study["comparisons"]), *([SAMPLE] if study.settings.sample else [])]
    return "\n".join(lines)


def _scores(study: Study, dataset: str) -> Table:
    rows = []
    for model in study.models(dataset):
        accuracy, f1 = (study.score(dataset, model["model"], key) for key in ("accuracy", "f1"))
        rows.append(
            [
                study.label(dataset, model["model"]),
                number(model["parameters"]),
                percent(accuracy["mean"]),
                score_interval(accuracy),
                percent(f1["mean"]),
            ]
        )
    floor = [percent(study.commonest(dataset, metric)) for metric in ("accuracy", "f1")]
    rows.append(["commonest answer", "", floor[0], "", floor[1]])
    header = ["model", "parameters", "accuracy", f"{study.level} over seeds", "F1"]
    return Table(f"Scores on {describe_set(study, dataset)}, in per cent:", "", header, rows)


def _aligned(table: Table) -> list[str]:
    rows = [table.header, *([cell.text for cell in row] for row in table.cells)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])])
        for name, *numbers in rows
    ]
