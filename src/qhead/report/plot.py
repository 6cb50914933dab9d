"""What a plot shows, as plain data. `drawing.py` turns it into SVG or PDF."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

INK, QUIET, GRID = "#1f2933", "#57606a", "#e6e9ed"

Values = Sequence[float | None]


class Key(NamedTuple):
    """How something is drawn, in matplotlib's spelling, and its name in the legend if any."""

    name: str
    colour: str = INK
    marker: str = "o"
    line: str = ""
    size: float = 4.5  # of the marker
    weight: float = 1.1  # of the line
    hollow: bool = False

    def as_line(self, line: str = "-") -> "Key":
        return self._replace(marker="", line=line)


class Axis(NamedTuple):
    title: str = ""
    scale: Literal["plain", "percent", "whole", "log", "hidden"] = "plain"
    ticks: Mapping[float, str] | None = None
    limits: tuple[float, float] | None = None


def named_axis(names: Sequence[str], title: str = "") -> Axis:
    """`names` at 0, 1, 2..."""
    return Axis(title, ticks=dict(enumerate(names)), limits=(-0.5, len(names) - 0.5))


def marked_axis(values: Sequence[float], title: str) -> Axis:
    return Axis(title, ticks={value: f"{value:g}" for value in values})


@dataclass
class Plot:
    """One panel. Its title names its data, since a panel is also downloaded by itself."""

    title: str
    x: Axis
    y: Axis | Sequence[str]  # or the names of rows, at 0, 1, 2... from the top
    height: float = 130  # in points, unless it has rows
    series: dict[Key, tuple[list[float | None], list[float | None]]] = field(default_factory=dict)
    rules: dict[Key, tuple[str, float]] = field(default_factory=dict)
    bands: dict[Key, tuple[float, float]] = field(default_factory=dict)
    labels: list[tuple[str, float, float, str]] = field(default_factory=list)

    def add(self, key: Key, x: Values, y: Values) -> None:
        """Points, or a line. Those of one key are drawn at once, so None parts their lines."""
        xs, ys = self.series.setdefault(key, ([], []))
        xs += [*x, None]
        ys += [*y, None]

    def interval(self, key: Key, along: Literal["x", "y"], at: float, values: Values) -> None:
        """A point and the line through it, from `values`: the estimate, then its two ends."""
        value, *ends = values
        for style, own in ((key._replace(name="").as_line(), ends), (key, [value])):
            across = [at] * len(own)
            self.add(style, *((own, across) if along == "x" else (across, own)))

    def rule(self, key: Key, along: Literal["x", "y"], at: float | None) -> None:
        """A line across the plot, at one value of the axis `along`."""
        if at is not None:
            self.rules[key] = along, at

    def label(self, text: str, x: float, y: float, align: str = "left") -> None:
        self.labels.append((text, x, y, align))

    @property
    def legend(self) -> list[Key]:
        keys = (*self.series, *self.rules, *self.bands)
        return list({key.name: key for key in keys if key.name}.values())
