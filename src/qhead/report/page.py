"""The report: its sections in order, and the one HTML file, which needs no network."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from qhead.report.blocks import Block, Figure, Table
from qhead.report.formats import to_csv
from qhead.report.plot import Plot
from qhead.report.sections import (
    answer,
    circuit,
    claims,
    data,
    depth,
    device,
    method,
    ranking,
    scores,
)
from qhead.report.study import Study

Sections = dict[str, Callable[[Study], Iterable[Block]]]

# A paper's own sections stand between these two. One that yields nothing is left out.
RESULTS: Sections = {
    "Ranking": ranking.ranking,
    "Scores": scores.scores,
    "Differences": scores.differences,
    "The paper's claims": claims.claims,
}
DETAILS: Sections = {
    "Depth and training size": depth.depth,
    "Gradients": depth.gradients,
    "The circuit": circuit.circuit,
    "On a device": device.device,
    "Data": data.data,
    "Method": method.method,
}
LONGEST_NAME = 70


class Document:
    """Every block of a study's report, with a file name for each table and plot."""

    def __init__(self, study: Study) -> None:
        self.title, self.answer = study.settings.title, list(answer.answer(study))
        sections = RESULTS | getattr(study.paper, "SECTIONS", {}) | DETAILS
        made = {title: list(section(study)) for title, section in sections.items()}
        self.sections = {title: blocks for title, blocks in made.items() if blocks}
        blocks = [*self.answer, *(block for own in made.values() for block in own)]
        self.tables = [block for block in blocks if isinstance(block, Table)]
        self.figures = [block for block in blocks if isinstance(block, Figure)]
        self.plots = [plot for figure in self.figures for plot in figure.plots]
        self._names: dict[int, str] = {}
        self._drawn: dict[int, str] = {}
        for items in (self.tables, self.plots):
            uses: Counter[str] = Counter()
            for item in items:
                title = re.sub(r" \(.*\)|'", "", item.title.lower())
                name = re.sub("[^a-z0-9]+", "-", title)[:LONGEST_NAME].strip("-")
                uses[name] += 1
                self._names[id(item)] = name + f"--{uses[name]}" * (uses[name] > 1)

    def name(self, item: Table | Plot) -> str:
        return self._names[id(item)]

    def svg(self, plot: Plot) -> str:
        from qhead.report import drawing  # the terminal and a notebook need no matplotlib

        if id(plot) not in self._drawn:
            self._drawn[id(plot)] = drawing.svg(plot)
        return self._drawn[id(plot)]

    def html(self) -> str:
        return templates().get_template("page.html.j2").render(document=self)


def render(study: Study) -> str:
    return Document(study).html()


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "download": _download}
    return environment


def _download(table: Table) -> str:
    # Without the byte-order mark, Excel reads the file in its own code page.
    return "data:text/csv;charset=utf-8," + quote(f"\ufeff{to_csv(table)}", safe=" ,:;()+")
