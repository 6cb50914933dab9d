"""One Plotly plot, as plain dictionaries: `graph_objects` takes seconds to build the same."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]

INK, GRID = "#1f2933", "#e6e9ed"
ROW_HEIGHT = 22
LAYOUT = {
    "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
    "margin": {"l": 8, "r": 16, "t": 8, "b": 8},
    "showlegend": False,  # the plots of a figure share one, in HTML
    "hovermode": "closest",
    "dragmode": False,  # so that a finger scrolls the page
    "barmode": "overlay",
}
AXIS = {"automargin": True, "gridcolor": GRID, "zeroline": False, "ticklabelstandoff": 6}
GLYPHS = {
    "circle": "●",
    "square": "■",
    "triangle-up": "▲",
    "triangle-down": "▼",
    "star": "★",
    "cross": "✚",
    "circle-open": "○",
    "square-open": "□",
    "diamond-open": "◇",
}


class Key(NamedTuple):
    """How something is drawn, and its name in the legend."""

    name: str
    colour: str
    shape: str = "circle"  # a key of GLYPHS, or for a line "solid", "dash" or "dot", or "band"

    @property
    def glyph(self) -> str:
        return GLYPHS.get(self.shape, "")


def literal(text: str) -> str:
    """Plotly reads tags and entities in a label, but not `&quot;`."""
    return html.escape(text, quote=False)


def axis(title: str = "", **options: Any) -> Json:
    return AXIS | {"title": {"text": literal(title), "standoff": 8, "font": {"size": 12}}} | options


def percent_axis(title: str, **options: Any) -> Json:
    return axis(title, tickformat="~%", **options)


def named_axis(names: Sequence[str], title: str = "", **options: Any) -> Json:
    """`names` at 0, 1, 2... Positions keep Plotly from reading a name as a number or a date."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(literal, names))}
    extent = {"range": [-0.5, len(names) - 0.5], "showgrid": False, "ticks": ""}
    return axis(title, **ticks | extent | options)


def rows_axis(names: Sequence[str], title: str = "") -> Json:
    return named_axis(names, title, range=[len(names) - 0.5, -0.5])


def whiskers(value: float, low: float | None, high: float | None, colour: str) -> Json:
    if low is None or high is None:
        return {"visible": False}
    reach = {"array": [high - value], "arrayminus": [value - low]}
    return reach | {"color": colour, "thickness": 1.5, "width": 3}


@dataclass
class Plot:
    title: str
    layout: Json
    height: int = 300
    traces: list[Json] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)

    @classmethod
    def of(cls, title: str, x: Json, y: Json, height: int = 300) -> "Plot":
        return cls(title, {"xaxis": x, "yaxis": y}, height)

    @classmethod
    def of_rows(cls, title: str, x: Json, names: Sequence[str]) -> "Plot":
        """With a named row at y = 0, 1, 2..., from the top."""
        return cls.of(title, x, rows_axis(names), 64 + ROW_HEIGHT * len(names))

    def add(self, key: Key | None, hover: str | list[Any], **trace: Any) -> None:
        self.traces.append({"hovertext": _literals(hover), "hoverinfo": "text"} | trace)
        self.keys += [key] if key else []

    def points(
        self, key: Key, x: list[Any], y: list[Any], hover: str | list[str], **trace: Any
    ) -> None:
        marker = {"color": key.colour, "symbol": key.shape, "size": 8} | trace.pop("marker", {})
        style = {"mode": "markers", "marker": marker, "line": {"color": key.colour, "width": 1.5}}
        self.add(key, hover, type="scatter", x=x, y=y, **style | trace)

    def bar(self, key: Key, row: float, value: float | None, hover: str, **trace: Any) -> None:
        style = {"orientation": "h", "width": 0.7, "marker": {"color": key.colour}}
        self.add(
            key._replace(shape="square"), hover, type="bar", x=[value], y=[row], **style | trace
        )

    def rule(self, key: Key, along: Literal["x", "y"], at: float | None) -> None:
        """A line across the plot, at one value of the axis `along`."""
        if at is not None:
            line = {"color": key.colour, "dash": key.shape, "width": 1.25}
            self._span(key, along, at, at, type="line", line=line)

    def band(self, key: Key, low: float, high: float) -> None:
        style = {"fillcolor": key.colour, "line": {"width": 0}, "layer": "below"}
        self._span(key, "x", low, high, type="rect", **style)

    def spec(self) -> Json:
        return {"data": self.traces, "layout": LAYOUT | self.layout}

    def _span(self, key: Key, along: str, low: float, high: float, **shape: Any) -> None:
        across = "y" if along == "x" else "x"
        shape |= {f"{along}0": low, f"{along}1": high}
        shape |= {f"{across}0": 0, f"{across}1": 1, f"{across}ref": "paper"}
        self.layout.setdefault("shapes", []).append(shape)
        self.keys += [key] if key.name else []
        # Plotly leaves room around points but not shapes, which would lie on the plot's edge.
        room = {along: [low, high], across: [None, None], "marker": {"opacity": 0}}
        self.traces.append({"type": "scatter", "mode": "markers", "hoverinfo": "skip"} | room)


def _literals(text: str | list[Any]) -> str | list[Any]:
    return literal(text) if isinstance(text, str) else list(map(_literals, text))
