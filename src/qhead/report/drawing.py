"""Draws a plot with matplotlib, with its title and legend, the same bytes each time.

Every plot is as wide as a journal's column, which is also a phone's screen, so one drawing serves
the page, print and a paper. Margins are measured here, because matplotlib's layout engines draw
everything twice. Lengths are in points.
"""

import re
from functools import cache
from io import BytesIO
from textwrap import wrap
from typing import Any, Literal

import matplotlib.style
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from qhead.report.plot import GRID, INK, QUIET, Axis, Key, Plot

WIDTH, EDGE, RIGHT = 270, 2, 18
FONT, LINE = 8, 11
LETTER = 5.3  # ample for the mean width of a letter
LONGEST_NAME = 22  # letters on a line of a row's name
STYLE = {
    # The font that comes with matplotlib. Any that a browser puts in its place is narrower.
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": FONT,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": QUIET,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.xmargin": 0.07,
    "axes.ymargin": 0.07,
    "grid.color": GRID,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}
UNDATED = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "pdf": dict.fromkeys(("Creator", "Producer", "CreationDate")),
}
# What a tag can do without. A page holds many drawings, whose groups' names would also clash.
NEEDLESS = re.compile(
    r' id="[a-z.\d]+_\d+"| transform="rotate\(-0 [^"]*"|font-(size|family): [^;"]*(; )?'
    r"|(?<=\.\d\d)\d+|\s(?=\s)"
)


def svg(plot: Plot) -> str:
    """Half the size that matplotlib writes, and fit to stand inside a page."""
    body = draw(plot, "svg").decode().partition("<svg")[2]
    font = f'font-size="{FONT}" font-family="Helvetica, Arial, sans-serif"'
    return re.sub(r"(<[^>]+>)(\n\s*)?", lambda tag: NEEDLESS.sub("", tag[1]), f"<svg {font}{body}")


def draw(plot: Plot, kind: Literal["svg", "pdf"]) -> bytes:
    with matplotlib.style.context(STYLE | {"svg.hashsalt": plot.title}, after_reset=True):
        file = BytesIO()
        _figure(plot).savefig(file, format=kind, metadata=UNDATED[kind])
    return file.getvalue()


def _figure(plot: Plot) -> Figure:
    if isinstance(plot.y, Axis):
        names, height = [], plot.height
        left: float = EDGE if plot.y.scale == "hidden" else 50
    else:
        names = [wrap(name, LONGEST_NAME) for name in plot.y]
        height = len(names) * (LINE * max(map(len, names)) + 2) + 4
        left = EDGE + 5 + max(_width(line) for name in names for line in name)
    width = WIDTH - left - (EDGE if plot.x.scale == "hidden" else RIGHT)

    ticks = plot.x.ticks or {}
    widest = max(map(_width, ticks.values()), default=0)
    is_crowded = (widest + 1) * len(ticks) > width
    under = 0 if plot.x.scale == "hidden" else 7 + (widest if is_crowded else FONT)
    title = wrap(plot.title, int(WIDTH / LETTER / 1.15))
    x_title = wrap(plot.x.title, int(width / LETTER))
    legend = _flow(plot.legend)
    legend_height = EDGE + LINE * sum(max(len(text) for _, _, text in row) for row in legend)
    bottom = legend_height + 4 + LINE * len(x_title) + under
    total = bottom + height + 8 + LINE * len(title)

    figure = Figure((WIDTH / 72, total / 72), dpi=72)
    points = Affine2D().scale(1 / 72) + figure.dpi_scale_trans
    axes = figure.add_axes((left / WIDTH, bottom / total, width / WIDTH, height / total))

    def write(lines: list[str], x: float, top: float, **style: Any) -> None:
        for place, line in enumerate(lines):
            figure.text(x, top - FONT - LINE * place, line, transform=points, **style)

    write(title, EDGE, total - EDGE, weight="bold")
    write(x_title, left + width / 2, bottom - under - 2, ha="center", color=QUIET)
    top = legend_height
    for row in legend:
        for key, x, text in row:
            sample = Line2D([x, x + 6, x + 12], [top - 5] * 3, markevery=[1], **_style(key))
            figure.add_artist(sample).set_transform(points)
            write(text, x + 15, top)
        top -= LINE * max(len(text) for _, _, text in row)

    _marks(axes, plot)
    _scale(axes, "x", plot.x, bins=int(width / 38))
    axes.tick_params("x", labelrotation=90 * is_crowded)
    axes.spines[["top", "right", "left"]].set_visible(False)
    if isinstance(plot.y, Axis):
        _scale(axes, "y", plot.y, bins=5)
        side = {"rotation": 90, "rotation_mode": "anchor", "ha": "center", "color": QUIET}
        write([plot.y.title], EDGE + FONT, bottom + height / 2 + FONT, **side)
    else:
        axes.set(yticks=[], ylim=(len(names) - 0.5, -0.5))
        for place, name in enumerate(names):
            middle = bottom + height * (1 - (place + 0.5) / len(names))
            write(name, left - 5, middle + LINE * len(name) / 2, ha="right")
    return figure


def _marks(axes: Axes, plot: Plot) -> None:
    for key, (low, high) in plot.bands.items():
        axes.axvspan(low, high, color=key.colour, linewidth=0, zorder=0)
    for key, (along, at) in plot.rules.items():
        (axes.axvline if along == "x" else axes.axhline)(at, **_style(key))
    for key, values in plot.series.items():
        axes.plot(*np.array(values, dtype=float), clip_on=False, **_style(key))
    for text, x, y, align in plot.labels:
        shift = {"left": 6, "center": 0, "right": -6}[align]
        axes.annotate(text, (x, y), (shift, 0), textcoords="offset points", ha=align, va="center")


def _scale(axes: Axes, along: Literal["x", "y"], axis: Axis, bins: int) -> None:
    own = axes.xaxis if along == "x" else axes.yaxis
    if axis.scale == "log":
        axes.set(**{f"{along}scale": "log"})
        own.set_minor_locator(ticker.NullLocator())
        low, high = np.log10(own.get_view_interval())
        axis = axis._replace(limits=axis.limits or (10 ** np.floor(low), 10 ** np.ceil(high)))
    if axis.limits:
        axes.set(**{f"{along}lim": axis.limits})
    own.set_tick_params(length=0, pad=4, labelcolor=QUIET)
    if axis.scale == "hidden":
        axes.set_axis_off()
    elif axis.ticks:
        own.set_ticks(list(axis.ticks), list(axis.ticks.values()))
    else:
        own.grid(True, linewidth=0.6)
        own.set_major_locator(
            ticker.LogLocator(numticks=bins + 1)
            if axis.scale == "log"
            else ticker.MaxNLocator(bins, steps=[1, 2, 2.5, 5, 10], integer=axis.scale == "whole")
        )
        own.set_major_formatter(lambda value, _: _tick(value, axis.scale))


def _tick(value: float, scale: str) -> str:
    if scale == "percent":
        return f"{round(100 * value, 6):zg}%"
    if scale == "log" and value >= 1000:
        return ticker.EngFormatter(sep="")(value)
    return f"{round(value, 12):z,g}"


def _flow(keys: list[Key]) -> list[list[tuple[Key, float, list[str]]]]:
    """The legend's rows, each a list of keys with their left edge and their lines of text."""
    rows: list[list[tuple[Key, float, list[str]]]] = []
    x = float(WIDTH)
    for key in keys:
        text = wrap(key.name, int((WIDTH - 20) / LETTER))
        needed = 15 + max(map(_width, text))
        if x + needed > WIDTH:
            rows.append([])
            x = EDGE
        rows[-1].append((key, x, text))
        x += needed + 8
    return rows


def _style(key: Key) -> dict[str, Any]:
    return {
        "color": key.colour,
        "linestyle": key.line or "none",
        "linewidth": key.weight,
        "solid_capstyle": "butt",
        "marker": key.marker,
        "markersize": key.size,
        "markerfacecolor": "none" if key.hollow else key.colour,
        "markeredgewidth": 0.9 * key.hollow,
        "zorder": 3 if key.marker else 2,
    }


@cache
def _width(text: str) -> float:
    font = FontProperties(family=["DejaVu Sans"], size=FONT)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
