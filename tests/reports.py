"""Reports of simulated studies, and a reader for the page."""

import json
from contextlib import chdir, redirect_stdout
from html.parser import HTMLParser
from io import StringIO
from pathlib import Path

import pandas as pd

from qhead.base.files import write_json
from qhead.report.settings import StudySettings
from qhead.tables.summary import summarise
from simulated_study import run_stage, write_study

CONTROLS = {kind: {"kind": kind} for kind in ("no_circuit", "separable", "frozen")}
ENCODER = {
    "name": "some/encoder",
    "revision": None,
    "max_tokens": 128,
    "parameters": 1_000_000,
    "texts": 1020,
    "truncated": 17,
}
VOID = {"meta"}


class Element:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    def all(self, tag=None, style=None):
        found = []
        for child in self.children:
            if isinstance(child, Element):
                styles = (child.attributes.get("class") or "").split()
                if tag in (None, child.tag) and style in (None, *styles):
                    found.append(child)
                found += child.all(tag, style)
        return found

    @property
    def source(self):
        return "".join(self.children)

    @property
    def text(self):
        """As a reader sees it."""
        shown = (c for c in self.children if isinstance(c, str) or c.tag not in ("script", "style"))
        return " ".join(" ".join(c if isinstance(c, str) else c.text for c in shown).split())

    @property
    def plots(self):
        scripts = (script for script in self.all("script") if script.attributes.get("type"))
        return [json.loads(script.source, parse_constant=_refuse) for script in scripts]

    @property
    def rows(self):
        """Of a table, by their first cell."""
        rows = ([cell.text for cell in row.all("td")] for row in self.all("tbody")[0].all("tr"))
        return {name: cells for name, *cells in rows}

    def figure(self, title):
        """The one figure or table whose caption starts so."""
        (found,) = (
            figure
            for figure in self.all("figure")
            if any(caption.text.startswith(title) for caption in figure.all("figcaption"))
        )
        return found


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", ())]

    def handle_starttag(self, tag, attributes):
        element = Element(tag, attributes)
        self.open[-1].children.append(element)
        if tag not in VOID:
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, text):
        self.open[-1].children.append(text)


def parse(html):
    parser = Parser()
    parser.feed(html)
    (root,) = parser.open
    return root


class Report:
    """Runs the `stats` and `report` stages on made-up predictions. `prepare` adds other inputs."""

    def __init__(self, folder, datasets, prepare=lambda: None, **params):
        self.folder, self.path = folder, folder / "report/index.html"
        params["study"] = StudySettings(**params.get("study", {})).model_dump()
        with chdir(folder), redirect_stdout(StringIO()) as printed:
            write_study(datasets, **{"rivals": CONTROLS, "rules": ["majority"], **params})
            for name, dataset in datasets.items():
                no_encoder = dict.fromkeys(ENCODER) | {"parameters": 0}
                encoder = no_encoder if dataset.schema.kind == "numeric" else ENCODER
                write_json(Path("data/splits", name, "summary.json"), summarise(dataset))
                write_json(Path("data/embeddings", name, "encoder.json"), encoder)
            measured = pd.read_csv("data/measures/entanglement.csv")
            measured["angles_moved_max"] = 2 * measured["angles_moved"]
            measured.to_csv("data/measures/entanglement.csv", index=False)
            prepare()
            run_stage("stats")
            run_stage("report")
        self.printed = printed.getvalue()
        self.page = parse(self.path.read_text(encoding="utf-8"))
        self.first_screen = self.page.all("header")[0]
        self.sections = {s.all("h2")[0].text: s for s in self.page.all("section")}

    def table(self, name):
        return pd.read_csv(self.folder / f"metrics/{name}.csv")


def _refuse(constant):
    raise ValueError(f"a browser cannot parse {constant}")
