"""What a section is made of. Every string is plain text, which each format escapes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from qhead.report.plot import Plot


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
    folded: bool = False  # hidden until the reader asks

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(c) if isinstance(c, str) else c for c in row] for row in self.rows]


@dataclass(frozen=True)
class Figure:
    """Each plot is drawn by itself, so that they can stack on a narrow screen."""

    title: str
    caption: str
    plots: Sequence[Plot]


@dataclass(frozen=True)
class Flow:
    """Steps from left to right."""

    steps: Sequence[Cell]


@dataclass(frozen=True)
class Drawing:
    title: str
    caption: str
    text: str


@dataclass(frozen=True)
class Notes:
    title: str
    items: Sequence[str]


@dataclass(frozen=True)
class Terms:
    meanings: Mapping[str, str]


Block = Text | Table | Figure | Flow | Drawing | Notes | Terms


def verdict(word: str | None, note: str | None = None) -> Cell:
    return Cell(word, note or "", f"verdict {word.replace(' ', '-')}") if word else Cell("")
