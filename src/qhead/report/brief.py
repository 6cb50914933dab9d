"""The results in a few lines: for the end of a run, and for a notebook."""

from textwrap import fill

from qhead.report.blocks import Table
from qhead.report.common import score_table
from qhead.report.formats import to_text
from qhead.report.page import templates
from qhead.report.sections.answer import caveats, evidence, finding
from qhead.report.study import Study

WIDTH = 100


def text(study: Study) -> str:
    """The scores on the headline's test set, then the verdict and whatever undermines it."""
    table = _scores(study)
    lines = [fill(f"{table.title}. {table.caption}", WIDTH), "", *to_text(table), ""]
    lines += [finding(study), fill(evidence(study), WIDTH)]
    lines += [fill(f"- {caveat}", WIDTH, subsequent_indent="  ") for caveat in caveats(study)]
    return "\n".join(lines)


def html(study: Study) -> str:
    """The same, as a fragment with no styles or scripts."""
    parts = {"finding": finding(study), "evidence": evidence(study), "scores": _scores(study)}
    fragment = templates().get_template("fragment.html.j2")
    return fragment.render(parts, caveats=list(caveats(study)))


def _scores(study: Study) -> Table:
    return score_table(study, study.primary, ("accuracy", "f1"))
