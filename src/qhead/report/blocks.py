"""What a section is made of. Every string is plain text, which the template escapes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from qhead.report.plot import INK, Key, Plot
from qhead.report.study import ONE_CLASS, PAWS_INFORMED

FOOTNOTES = {
    PAWS_INFORMED: "PAWS-informed: its features were chosen with PAWS in view.",
    ONE_CLASS: "At least one run gave every row the same answer.",
}


@dataclass(frozen=True)
class Text:
    text: str
    style: str = ""  # a class of page.css


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""  # in smaller type, underneath
    style: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    words: Collection[int] = (0,)  # the columns that do not hold numbers
    groups: Sequence[str] = ()  # headings over each two columns, from the second column on

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(c) if isinstance(c, str) else c for c in row] for row in self.rows]

    @property
    def footnotes(self) -> list[str]:
        return _footnotes(self.rows)


@dataclass(frozen=True)
class Figure:
    """Each plot is drawn by itself, so that they can stack on a narrow screen."""

    title: str
    caption: str
    plots: Sequence[Plot]

    @property
    def legend(self) -> list[Key]:
        """Models and roles first. A model that is marked in any plot is listed once, marked."""
        keys = dict.fromkeys(key for plot in self.plots for key in plot.keys)
        marked = (key.name for key in keys if key.name.endswith(ONE_CLASS))
        unmarked = {name.removesuffix(ONE_CLASS).rstrip() for name in marked}
        shown = (key for key in keys if key.name not in unmarked)
        return sorted(shown, key=lambda key: key.colour == INK)

    @property
    def footnotes(self) -> list[str]:
        return _footnotes([plot.traces for plot in self.plots])


@dataclass(frozen=True)
class Flow:
    """Steps from left to right."""

    title: str
    caption: str
    steps: Sequence[Cell]


@dataclass(frozen=True)
class Drawing:
    title: str
    caption: str
    text: str


@dataclass(frozen=True)
class Aside:
    """A list that stands beside the rest of its section."""

    title: str
    items: Sequence[str]


@dataclass(frozen=True)
class Fold:
    """Detail that is hidden until the reader asks."""

    title: str
    table: Table


Block = Text | Table | Figure | Flow | Drawing | Aside | Fold


def verdict(word: str | None) -> Cell:
    return Cell(word, style=f"verdict {word.replace(' ', '-')}") if word else Cell("")


def _footnotes(content: object) -> list[str]:
    return [f"{mark} {meaning}" for mark, meaning in FOOTNOTES.items() if mark in str(content)]
