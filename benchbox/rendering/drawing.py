"""The few kinds of plot that a leaderboard needs, in one style, for paper and for the page."""

import re
import string
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from matplotlib.transforms import Bbox

from benchbox.core import fonts, terminal
from benchbox.core.arrays import Array
from benchbox.core.figures import figure_bytes
from benchbox.rendering.cells import percent
from benchbox.rendering.palette import Look, looks

INK, MUTED, RULE, PAPER, ACCENT = "#1c2128", "#6b7480", "#e3e6ea", "#ffffff", "#1f66b3"
THEMED = {INK: "ink", MUTED: "muted", RULE: "rule", PAPER: "paper", ACCENT: "accent"}
"""On the page these colours become its CSS variables, which follow dark mode."""
MAX_TICKS = 12
RISES = (0, *(sign * rise for rise in range(4, 44, 4) for sign in (1, -1)))
"""Points: how far above its dot a name may stand, in the order of trying."""
MAX_NAMED = 4
MAX_NUMBERED = 14
"""The most classes whose confusions have room for their numbers."""
WIDTH = 3.3
"""Inches: one column of a two-column paper."""
LINE = 0.115
"""Inches: a line of text."""
LAYOUT = ConstrainedLayoutEngine()
"""Not set on a figure, since each saving would then draw it twice."""
STYLE: dict[str, Any] = {
    "font.size": 7,
    "axes.titlesize": 7.5,
    "text.parse_math": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    **{f"{axis}tick.color": MUTED for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    "lines.linewidth": 1.1,
    "lines.markersize": 3,
    "legend.frameon": False,
    "legend.fontsize": 6.5,
    "legend.columnspacing": 1,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "figure.dpi": 72,  # A pixel is then a point.
    "svg.fonttype": "none",
    "svg.hashsalt": "benchbox",
    "pdf.fonttype": 42,
}


class Series(NamedTuple):
    label: str
    method: str
    """What its colour goes by."""


class Panel(NamedTuple):
    """Named curves of shares against x."""

    title: str
    xlabel: str
    ylabel: str
    curves: Mapping[Series, Mapping[float, float]]
    ticks: Mapping[float, str] | None = None
    """By default, the values of x."""


class Dot(NamedTuple):
    label: str
    share: float
    interval: tuple[float, float] | None
    verdict: str
    seconds: float | None = None


def render_svg_and_pdf(draw: Callable[[], Figure], note: str) -> dict[str, bytes]:
    """As SVG and PDF. A title is left to the caption; the `note` is what must not be parted from the figure."""
    with matplotlib.style.context(["default", STYLE]), fonts.suppress_glyph_warnings():
        figure = draw()
        if note:
            figure.suptitle(wrapped(note, 70), x=0.99, ha="right", color=MUTED, size=6)
        fonts.add_fallback_fonts(figure)
        LAYOUT.execute(figure)
        return {form: figure_bytes(figure, form) for form in ("svg", "pdf")}


def inline_svg(svg: bytes) -> str:
    """An SVG file as part of a page: in its font and colours, and without the ids and digits that it can spare."""
    head, body = re.sub(r"(?s)<(metadata|style).*?</\1>", "", svg.decode()).partition("<svg")[2].split(">", 1)

    def tidy(tag: re.Match[str]) -> str:
        text = re.sub(r'(?<=^<g) id="\w+"|font-family: [^;"]+;? ?|xlink:', "", tag[0])
        text = re.sub(r"#[0-9a-f]{6}\b", lambda m: f"var(--{THEMED[m[0]]})" if m[0] in THEMED else m[0], text)
        return re.sub(r"(\.\d\d)\d+", r"\1", " ".join(text.split()))

    [box] = re.findall(r'viewBox="[^"]*"', head)
    return f"<svg {box}>" + re.sub(r"<[^>]+>\s*", tidy, body)


def wrapped(text: str, width: int) -> str:
    """Nothing is cut, since a name ends with its tags."""
    return "\n".join(terminal.wrap_lines(text, width, force=True))


def height(text: str) -> float:
    return LINE * (text.count("\n") + 1)


def percent_axis(axes: Axes, name: str) -> None:
    """Show shares as percentages, with no room for impossible ones."""
    axis = getattr(axes, f"{name}axis")
    low, high = axis.get_view_interval()
    margin = 0.03 * (high - low)
    axes.set(**{f"{name}lim": (max(low, -margin), min(high, 1 + margin))})
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 2):g}"))
    axis.grid(True)


def curves(panels: Sequence[Panel], chosen: Mapping[str, Look] | None = None) -> Figure:
    """Up to two panels a row, on one scale, above one legend. `chosen` has each method's look."""
    series = list(dict.fromkeys(one for panel in panels for one in panel.curves))
    chosen = chosen or looks([[one.method for one in series]])
    styles: dict[Series, dict[str, Any]] = {
        one: chosen[one.method]._asdict() | {"zorder": 3 - n / len(series)} for n, one in enumerate(series)
    }
    labels = [wrapped(one.label, 56) for one in series]
    across = min(len(panels), 2)
    down, keys = -(-len(panels) // across), max(1, min(4, 68 // (max(map(len, labels)) + 7)))
    figure = Figure((WIDTH, (2.1 if across == 1 else 1.45) * down + 0.25 + sum(map(height, labels)) / keys))
    first = None
    for number, panel in enumerate(panels):
        axes = figure.add_subplot(down, across, number + 1, sharey=first)
        first = first or axes
        for one, points in panel.curves.items():
            axes.plot(*zip(*sorted(points.items()), strict=True), markevery=1 + len(points) // 13 * 3, **styles[one])
        ticks = panel.ticks or {x: f"{x:g}" for points in panel.curves.values() for x in points}
        shown = sorted(ticks)[:: -(-len(ticks) * across // MAX_TICKS)]
        axes.set_xticks(shown, [wrapped(ticks[x], 12 // across) for x in shown])
        axes.set_title(wrapped(panel.title, 50 // across), loc="left")
        axes.set(xlabel=wrapped(panel.xlabel, 52 // across), ylabel="" if number % across else panel.ylabel)
        axes.tick_params(labelleft=not number % across)
    for axes in figure.axes:
        percent_axis(axes, "y")
    figure.legend([Line2D([], [], **styles[one]) for one in series], labels, loc="outside lower center", ncols=keys)
    return figure


VERDICTS = {
    "best": ("the best", INK, INK),
    "unclear": ("not shown to be behind", INK, PAPER),
    "behind": ("behind (5%)", MUTED, MUTED),
}
"""Each one's words, ink and filling. Colours are kept for methods."""


def style(verdict: str) -> dict[str, Any]:
    _, colour, filling = VERDICTS.get(verdict, ("", MUTED, MUTED))
    return {"marker": "x" if verdict == "behind" else "o", "color": colour, "mfc": filling, "ms": 4, "ls": ""}


def mark(axes: Axes, x: float, y: float, dot: Dot) -> None:
    axes.plot(x, y, **style(dot.verdict), zorder=3)


def key(figure: Figure, dots: Sequence[Dot], listed: Sequence[tuple[str, str]] = ()) -> None:
    """The verdicts' marks, after any letters and the names that they stand for."""
    used = [verdict for verdict in VERDICTS if any(dot.verdict == verdict for dot in dots)]
    handles = [Line2D([], [], ls="") for _ in listed] + [Line2D([], [], **style(verdict)) for verdict in used]
    labels = [f"{letter}: {name}" for letter, name in listed] + [VERDICTS[verdict][0] for verdict in used]
    if labels:
        figure.legend(handles, labels, loc="outside lower center", ncols=2 if listed else 3, handlelength=0.5)


def intervals(dots: Sequence[Dot], score: str) -> Figure:
    """A row per entry, as high as its name needs."""
    labels = [wrapped(dot.label, 32) for dot in dots]
    heights = np.array([0.04 + height(label) for label in labels])
    rows = heights.cumsum() - heights / 2
    figure = Figure((WIDTH, 0.8 + heights.sum()))
    axes = figure.add_subplot(ylim=(heights.sum(), 0), xlabel=score)
    for row, dot in zip(rows, dots, strict=True):
        axes.plot(dot.interval or [dot.share] * 2, [row] * 2, color=style(dot.verdict)["color"])
        mark(axes, dot.share, row, dot)
    axes.set_yticks(rows, labels)
    axes.tick_params("y", length=0)
    axes.spines["left"].set_visible(False)
    percent_axis(axes, "x")
    key(figure, dots)
    return figure


def against_time(dots: Sequence[Dot], score: str) -> Figure:
    """A few points bear their names. More bear letters, which are explained below."""
    texts, listed = [wrapped(dot.label, 34) for dot in dots], []
    if len(dots) > MAX_NAMED:
        texts = list(string.ascii_letters[: len(dots)])
        listed = [(letter, wrapped(dot.label, 28)) for letter, dot in zip(texts, dots, strict=True)]
    figure = Figure((WIDTH, 2.8 + sum(height(name) for _, name in listed) / 2))
    axes = figure.add_subplot(xscale="log", xlabel="time per mask (ms)", ylabel=score, xmargin=0.2, ymargin=0.1)
    points = [(1e3 * (dot.seconds or 0), dot.share) for dot in dots]
    for dot, (x, y) in zip(dots, points, strict=True):
        mark(axes, x, y, dot)
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    percent_axis(axes, "y")
    key(figure, dots, listed)
    LAYOUT.execute(figure)
    annotate(axes, points, texts)
    return figure


def annotate(axes: Axes, points: Sequence[tuple[float, float]], texts: Sequence[str]) -> None:
    """Each text goes on the nearest side that is free. One above or below its point has a line to it."""
    room = Bbox([axes.bbox.min, (axes.figure.bbox.x1, axes.bbox.y1)])
    taken = [Bbox([centre - 3, centre + 3]) for centre in axes.transData.transform(points)]
    for words, point in zip(texts, points, strict=True):
        text = axes.annotate(words, point, (0, 0), textcoords="offset points", va="center", size=6.5)
        text.set_in_layout(False)
        box = text.get_window_extent()
        sides = {(x, y): box.translated(x - box.width * (x < 0), y) for y in RISES for x in (5, -5)}
        clashes = {
            at: b.count_overlaps(taken) + 2 * (not room.contains(*b.min) or not room.contains(*b.max))
            for at, b in sides.items()
        }
        offset = min(clashes, key=clashes.__getitem__)
        text.set(position=offset, ha="left" if offset[0] > 0 else "right")
        taken.append(sides[offset])
        if offset[1]:
            beside = axes.transData.inverted().transform(axes.transData.transform(point) + offset)
            axes.plot(*zip(point, beside, strict=True), color=MUTED, lw=0.5, zorder=1, scalex=False, scaley=False)


def confusion(labels: Sequence[str], shares: Array, unit: str) -> Figure:
    """With a number in each cell if there is room, and else a scale."""
    figure = Figure((WIDTH, 3.1))
    axes = figure.add_subplot(xlabel="predicted class", ylabel=f"true class (% of its {unit})", aspect="equal")
    edges, numbered = np.arange(len(labels) + 1) - 0.5, len(labels) <= MAX_NUMBERED
    shades = LinearSegmentedColormap.from_list("", ["#f4f6f8", ACCENT])
    mesh = axes.pcolormesh(edges, edges, 100 * shares, cmap=shades, vmin=0, vmax=100, ec=PAPER, lw=6 / len(labels))
    if numbered:
        for row, column in np.argwhere(shares):
            share = shares[row, column]
            text, colour = percent(share).text if share < 1 else "100", PAPER if share > 0.6 else INK
            axes.text(column, row, text, ha="center", va="center", size=min(7, 62 / len(labels)), color=colour)
    else:
        figure.colorbar(mesh, cax=axes.inset_axes((1.03, 0.25, 0.03, 0.5))).outline.set_visible(False)
    places = range(0, len(labels), -(-len(labels) // 30))
    names, size = [wrapped(labels[place], 24) for place in places], 7 if numbered else 6 if len(labels) <= 20 else 5
    axes.set_xticks(
        places, names, rotation=45 if numbered else 90, ha="right", va="center", rotation_mode="anchor", size=size
    )
    axes.set_yticks(places, names, size=size)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
