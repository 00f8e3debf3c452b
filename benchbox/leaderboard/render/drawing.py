"""The few kinds of plot that a leaderboard needs, in one style, for paper and for the page."""

import re
import textwrap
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

from benchbox.core.arrays import Array
from benchbox.core.figures import signed
from benchbox.core.terminal import plain
from benchbox.leaderboard.render.cells import percent

INK, MUTED, RULE, PAPER, ACCENT = "#1c2128", "#6b7480", "#e3e6ea", "#ffffff", "#1f66b3"
THEMED = {INK: "ink", MUTED: "muted", RULE: "rule", PAPER: "paper", ACCENT: "accent"}
"""On the page these colours become its CSS variables, which follow dark mode."""
COLOURS = (ACCENT, "#d9662b", "#1a9b78", "#c05aa0", "#c9a018", "#55aede", "#8a6fd1", MUTED, "#96603a", "#84b13c")
MARKERS = "osD^vPX"
MAX_TICKS = 12
WIDTH = 7.0
"""Inches: the text of a two-column paper."""
LAYOUT = ConstrainedLayoutEngine()
"""Not set on a figure, since each saving would then draw it twice."""
STYLE: dict[str, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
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
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "figure.dpi": 72,  # A pixel is then a point.
    "svg.fonttype": "none",
    "svg.hashsalt": "benchbox",
    "pdf.fonttype": 42,
}


class Panel(NamedTuple):
    """Named curves of shares against x."""

    title: str
    xlabel: str
    ylabel: str
    curves: Mapping[str, Mapping[float, float]]
    ticks: Mapping[float, str] | None = None
    """By default, the values of x."""


class Dot(NamedTuple):
    label: str
    share: float
    interval: tuple[float, float] | None
    verdict: str
    seconds: float | None = None


def rendered(draw: Callable[[], Figure], title: str) -> dict[str, bytes]:
    """As SVG and PDF."""
    with matplotlib.style.context(["default", STYLE]):
        figure = draw()
        figure.suptitle(wrapped(title, round(15 * figure.get_figwidth())), x=0.008, ha="left", color=MUTED, size=8)
        LAYOUT.execute(figure)
        return {form: signed(figure, form) for form in ("svg", "pdf")}


def inline(svg: bytes) -> str:
    """An SVG file as part of a page: in its font and colours, and without the ids and digits that it can spare."""
    head, body = re.sub(r"(?s)<(metadata|style).*?</\1>", "", svg.decode()).partition("<svg")[2].split(">", 1)

    def tidy(tag: re.Match[str]) -> str:
        text = re.sub(r'(?<=^<g) id="\w+"|font-family: [^;"]+;? ?|xlink:', "", tag[0])
        text = re.sub(r"#[0-9a-f]{6}\b", lambda m: f"var(--{THEMED[m[0]]})" if m[0] in THEMED else m[0], text)
        return re.sub(r"(\.\d\d)\d+", r"\1", " ".join(text.split()))

    [box] = re.findall(r'viewBox="[^"]*"', head)
    return f"<svg {box}>" + re.sub(r"<[^>]+>\s*", tidy, body)


def wrapped(text: str, width: int) -> str:
    return "\n".join(textwrap.wrap(plain(text), width, max_lines=3, placeholder="...", break_on_hyphens=False))


def percent_axis(axes: Axes, name: str) -> None:
    """Show shares as percentages, with no room for impossible ones."""
    axis = getattr(axes, f"{name}axis")
    low, high = axis.get_view_interval()
    margin = 0.03 * (high - low)
    axes.set(**{f"{name}lim": (max(low, -margin), min(high, 1 + margin))})
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 2):g}"))
    axis.grid(True)


def curves(panels: Sequence[Panel]) -> Figure:
    """Up to four panels a row, on one scale, above one legend."""
    names = list(dict.fromkeys(name for panel in panels for name in panel.curves))
    styles: dict[str, dict[str, Any]] = {
        name: {"color": COLOURS[n % len(COLOURS)], "marker": MARKERS[n % len(MARKERS)], "zorder": 3 - n / len(names)}
        for n, name in enumerate(names)
    }
    labels = [wrapped(name, 55) for name in names]
    across = min(len(panels), 4)
    down, keys = -(-len(panels) // across), max(1, min(5, 115 // (max(map(len, labels)) + 8)))
    figure = Figure((WIDTH, (2.7 if down == 1 else 1.9) * down + 0.2 + 0.17 * -(-len(names) // keys)))
    first = None
    for number, panel in enumerate(panels):
        axes = figure.add_subplot(down, across, number + 1, sharey=first)
        first = first or axes
        for name, points in panel.curves.items():
            axes.plot(*zip(*sorted(points.items()), strict=True), markevery=1 + len(points) // 13 * 3, **styles[name])
        ticks = panel.ticks or {x: f"{x:g}" for points in panel.curves.values() for x in points}
        shown = sorted(ticks)[:: -(-len(ticks) // MAX_TICKS)]
        axes.set_xticks(shown, [wrapped(ticks[x], 12) for x in shown])
        axes.set_title(wrapped(panel.title, 100 // across), loc="left")
        axes.set(xlabel=plain(panel.xlabel), ylabel="" if number % across else panel.ylabel)
    for axes in figure.axes:
        percent_axis(axes, "y")
    figure.legend([Line2D([], [], **styles[name]) for name in names], labels, loc="outside lower center", ncols=keys)
    return figure


VERDICTS = {
    "best": ("the best", ACCENT, ACCENT),
    "unclear": ("not shown to be behind", ACCENT, PAPER),
    "behind": ("behind the best (5%)", MUTED, PAPER),
}
"""Each one's words, colour and filling."""


def style(verdict: str) -> dict[str, Any]:
    _, colour, filling = VERDICTS.get(verdict, ("", MUTED, MUTED))
    return {"marker": "o", "color": colour, "mfc": filling, "ms": 5, "ls": ""}


def mark(axes: Axes, x: float, y: float, dot: Dot) -> None:
    axes.plot(x, y, **style(dot.verdict), zorder=3)


def key(figure: Figure, dots: Sequence[Dot]) -> None:
    if used := [verdict for verdict in VERDICTS if any(dot.verdict == verdict for dot in dots)]:
        handles = [Line2D([], [], **style(verdict)) for verdict in used]
        figure.legend(handles, [VERDICTS[verdict][0] for verdict in used], loc="outside lower center", ncols=3)


def intervals(panels: Mapping[str, Sequence[Dot]]) -> Figure:
    """A row per entry, and a panel per score."""
    rows = next(iter(panels.values()))
    labels = [wrapped(dot.label, 44) for dot in rows]
    figure = Figure((WIDTH, 0.95 + len(rows) * (0.09 + 0.11 * max(label.count("\n") + 1 for label in labels))))
    for axes, (title, dots) in zip(
        figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels.items(), strict=True
    ):
        for row, dot in enumerate(dots):
            axes.plot(dot.interval or [dot.share] * 2, [row] * 2, color=style(dot.verdict)["color"])
            mark(axes, dot.share, row, dot)
        axes.set_yticks(range(len(rows)), labels)
        axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=title)
        axes.tick_params("y", length=0)
        axes.spines["left"].set_visible(False)
        percent_axis(axes, "x")
    key(figure, rows)
    return figure


def against_time(dots: Sequence[Dot], score: str) -> Figure:
    """Each point is named, on the nearest side that is free. A name above or below its point has a line to it."""
    figure = Figure((WIDTH, 3.4))
    axes = figure.add_subplot(xscale="log", xlabel="time per mask (ms)", ylabel=score, xmargin=0.2, ymargin=0.1)
    points = [(1e3 * (dot.seconds or 0), dot.share) for dot in dots]
    for dot, (x, y) in zip(dots, points, strict=True):
        mark(axes, x, y, dot)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    percent_axis(axes, "y")
    key(figure, dots)
    LAYOUT.execute(figure)
    taken = [Bbox([centre - 3, centre + 3]) for centre in axes.transData.transform(points)]
    for dot, point in zip(dots, points, strict=True):
        text = axes.annotate(wrapped(dot.label, 44), point, (0, 0), textcoords="offset points", va="center", size=7.5)
        text.set_in_layout(False)
        box = text.get_window_extent()
        sides = {(x, y): box.translated(x - box.width * (x < 0), y) for y in (0, 7, -7, -14, 14) for x in (5, -5)}
        clashes = {
            at: b.count_overlaps(taken) + (b.x0 < axes.bbox.x0 or b.x1 > figure.bbox.x1) for at, b in sides.items()
        }
        offset = min(clashes, key=clashes.__getitem__)
        text.set(position=offset, ha="left" if offset[0] > 0 else "right")
        taken.append(sides[offset])
        if offset[1]:
            beside = axes.transData.inverted().transform(axes.transData.transform(point) + offset)
            axes.plot(*zip(point, beside, strict=True), color=MUTED, lw=0.5, zorder=1, scalex=False, scaley=False)
    return figure


def confusion(labels: Sequence[str], shares: Array) -> Figure:
    side = 1.5 + 0.27 * len(labels)
    figure = Figure((side, side + 0.2))
    axes = figure.add_subplot(xlabel="predicted", ylabel="true class", aspect="equal")
    edges = np.arange(len(labels) + 1) - 0.5
    shades = LinearSegmentedColormap.from_list("", ["#f4f6f8", ACCENT])
    axes.pcolormesh(edges, edges, shares, cmap=shades, vmin=0, vmax=1, edgecolors=PAPER, linewidth=0.8)
    for row, column in np.argwhere(shares):
        share = shares[row, column]
        text = percent(share).text if share < 1 else "100"
        axes.text(column, row, text, ha="center", va="center", size=6.5, color=PAPER if share > 0.6 else INK)
    names = [wrapped(label, 20) for label in labels]
    axes.set_xticks(range(len(labels)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(labels)), names)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
