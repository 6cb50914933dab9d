"""The results in a few lines: for the end of a run, and for a notebook."""

from functools import partial
from textwrap import fill

from qhead.report.blocks import Table
from qhead.report.common import score_table
from qhead.report.formats import to_text
from qhead.report.page import templates
from qhead.report.sections import ranking
from qhead.report.sections.answer import caveats, evidence, finding
from qhead.report.study import Study

wrapped = partial(fill, width=100, break_on_hyphens=False)


def text(study: Study) -> str:
    """The scores on the headline's test set, then the verdict and whatever undermines it."""
    table = _scores(study)
    lines = [wrapped(f"{table.title}. {table.caption}"), "", *to_text(table), ""]
    lines += [finding(study), *map(wrapped, evidence(study))]
    lines += [wrapped(f"- {caveat}", subsequent_indent="  ") for caveat in caveats(study)]
    return "\n".join(lines)


def html(study: Study) -> str:
    """The same, as a fragment with no styles or scripts."""
    parts = {"finding": finding(study), "evidence": evidence(study), "scores": _scores(study)}
    fragment = templates().get_template("fragment.html.j2")
    return fragment.render(parts, caveats=list(caveats(study)))


def _scores(study: Study) -> Table:
    if study.is_league:
        return ranking.table(study)
    return score_table(study, study.primary, ("accuracy", "f1"))
