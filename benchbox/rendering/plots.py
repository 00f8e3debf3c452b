"""The kinds of plot that a leaderboard needs, in one style that suits both a paper and a web page."""

import math
import re
import string
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, NullLocator
from matplotlib.transforms import Bbox

from benchbox.core import fonts, terminal
from benchbox.core.arrays import Array
from benchbox.core.figures import figure_bytes
from benchbox.core.grouping import group_by
from benchbox.rendering.cells import percent_cell
from benchbox.rendering.palette import LineStyle, assign_line_styles

INK, MUTED, RULE, PAPER, ACCENT = "#1c2128", "#6b7480", "#e3e6ea", "#ffffff", "#1f66b3"
CSS_VARIABLE_BY_COLOUR = {INK: "ink", MUTED: "muted", RULE: "rule", PAPER: "paper", ACCENT: "accent"}
"""On a web page these colours become CSS variables, which follow dark mode."""
FIGURE_WIDTH = 3.3
"""The width of one column of a two-column paper, in inches."""
TEXT_LINE_HEIGHT = 0.115
"""In inches."""
MAX_TICKS = 12
"""How many labelled ticks fit across the whole figure."""
MAX_NAMED_POINTS = 4
MAX_NUMBERED_CLASSES = 14
"""The most classes whose confusion matrix has room for a number in each cell."""
LABEL_OFFSETS = (0, *(sign * offset for offset in range(4, 44, 4) for sign in (1, -1)))
"""The heights above its point, in typographic points, at which a label may stand, in the order of trying."""
LAYOUT_ENGINE = ConstrainedLayoutEngine()
"""It is not set on the figures, since each saving would then draw a figure twice."""
MATPLOTLIB_STYLE: dict[str, Any] = {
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
    "figure.dpi": 72,  # A pixel is then a typographic point.
    "svg.fonttype": "none",
    "svg.hashsalt": "benchbox",
    "pdf.fonttype": 42,  # Many publishers refuse the default, Type 3.
}
VERDICT_MARKERS = {
    "best": ("o", INK, INK),
    "reference": ("D", INK, INK),
    "ahead": ("^", INK, INK),
    "likely ahead": ("^", INK, PAPER),
    "equivalent": ("s", INK, PAPER),
    "unclear": ("o", INK, PAPER),
    "likely behind": ("v", MUTED, PAPER),
    "behind": ("v", MUTED, MUTED),
}
"""Each verdict's marker, edge colour and fill colour. Other colours are kept for methods."""


class Series(NamedTuple):
    """One curve of a plot."""

    label: str
    method: str
    """Curves of the same method have the same colour."""


class Panel(NamedTuple):
    """One pair of axes, with curves of fractions against x."""

    title: str
    xlabel: str
    ylabel: str
    curves: Mapping[Series, Mapping[float, float]]
    tick_labels: Mapping[float, str] | None = None
    """By default, the values of x are the ticks."""


class ScorePoint(NamedTuple):
    """A score or a gap, as a fraction."""

    label: str
    value: float
    interval: tuple[float, float] | None
    verdict: str = ""
    seconds: float | None = None


def render_svg_and_pdf(draw: Callable[[], Figure], note: str) -> dict[str, bytes]:
    """Draw a figure and return its files by suffix. The `note` is printed inside it, so that it cannot get lost."""
    font_style = {"font.family": fonts.install_ascii_font()}
    with matplotlib.style.context(["default", MATPLOTLIB_STYLE, font_style]), fonts.suppress_glyph_warnings():
        figure = draw()
        if note:
            figure.suptitle(wrap_label(note, 70), x=0.99, ha="right", color=MUTED, size=6)
        fonts.add_fallback_fonts(figure)
        LAYOUT_ENGINE.execute(figure)
        svg, pdf = figure_bytes(figure, "svg"), figure_bytes(figure, "pdf")
    # An SVG file does not embed its font, so it must name one that viewers have.
    viewer_font = f"font-family: '{fonts.DEFAULT_FAMILY}', sans-serif"
    return {"svg": svg.replace(f"font-family: '{fonts.ASCII_FAMILY}'".encode(), viewer_font.encode()), "pdf": pdf}


def inline_svg(svg: bytes) -> str:
    """Turn an SVG file into part of a web page: in the page's font and colours, without needless ids and digits."""
    without_metadata = re.sub(r"(?s)<(metadata|style).*?</\1>", "", svg.decode())
    root_attributes, body = without_metadata.partition("<svg")[2].split(">", 1)

    def simplify_tag(tag: re.Match[str]) -> str:
        text = re.sub(r'(?<=^<g) id="\w+"|font-family: [^;"]+;? ?|xlink:', "", tag[0])
        for colour, variable in CSS_VARIABLE_BY_COLOUR.items():
            text = text.replace(colour, f"var(--{variable})")
        return re.sub(r"(\.\d\d)\d+", r"\1", " ".join(text.split()))

    [view_box] = re.findall(r'viewBox="[^"]*"', root_attributes)
    return f"<svg {view_box}>" + re.sub(r"<[^>]+>\s*", simplify_tag, body)


def wrap_label(text: str, width: int) -> str:
    """Wrap text to a number of characters. Nothing is cut off, since a method's label ends with its tags."""
    return "\n".join(terminal.wrap_lines(text, width, break_long_words=True))


def text_height(text: str) -> float:
    """Return the height of wrapped text in inches."""
    return TEXT_LINE_HEIGHT * (text.count("\n") + 1)


def show_as_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda fraction, _: f"{round(100 * fraction, 2) + 0:g}"))
    axis.grid(True)


def clip_to_possible_scores(low: float, high: float) -> tuple[float, float]:
    """Narrow an axis's limits so that they reach hardly below 0% or above 100%."""
    margin = 0.03 * (high - low)
    return max(low, -margin), min(high, 1 + margin)


def plot_curves(panels: Sequence[Panel], style_by_method: Mapping[str, LineStyle] | None = None) -> Figure:
    """Plot up to two panels in each row, on one scale and above one legend."""
    all_series = list(dict.fromkeys(series for panel in panels for series in panel.curves))
    style_by_method = style_by_method or assign_line_styles([[series.method for series in all_series]])
    line_options: dict[Series, dict[str, Any]] = {
        series: style_by_method[series.method]._asdict() | {"zorder": 3 - index / len(all_series)}
        for index, series in enumerate(all_series)
    }
    labels = [wrap_label(series.label, 56) for series in all_series]
    legend_columns = max(1, min(4, 68 // (max(map(len, labels)) + 7)))
    column_count = min(len(panels), 2)
    row_count, row_height = math.ceil(len(panels) / column_count), 2.1 if column_count == 1 else 1.45
    figure = Figure((FIGURE_WIDTH, row_height * row_count + 0.25 + sum(map(text_height, labels)) / legend_columns))
    for index, panel in enumerate(panels):
        axes = figure.add_subplot(row_count, column_count, index + 1, sharey=figure.axes[0] if index else None)
        for series, points in panel.curves.items():
            xs, ys = zip(*sorted(points.items()), strict=True)
            axes.plot(xs, ys, markevery=1 + len(points) // 13 * 3, **line_options[series])
        set_x_ticks(axes, panel, MAX_TICKS // column_count, label_width=12 // column_count)
        is_leftmost = index % column_count == 0
        axes.set_title(wrap_label(panel.title, 50 // column_count), loc="left")
        axes.set(xlabel=wrap_label(panel.xlabel, 52 // column_count), ylabel=panel.ylabel if is_leftmost else "")
        axes.tick_params(labelleft=is_leftmost)
    figure.axes[0].set_ylim(clip_to_possible_scores(*figure.axes[0].get_ylim()))
    for axes in figure.axes:
        show_as_percent(axes.yaxis)
    handles = [Line2D([], [], **line_options[series]) for series in all_series]
    figure.legend(handles, labels, loc="outside lower center", ncols=legend_columns)
    return figure


def set_x_ticks(axes: Axes, panel: Panel, max_ticks: int, label_width: int) -> None:
    """Label the ticks that have room. Values that grow by factors, such as 16, 32, 64, get a logarithmic axis."""
    labels = panel.tick_labels or {x: f"{x:g}" for points in panel.curves.values() for x in points}
    ticks = sorted(labels)
    positions = np.array(ticks, float)
    if panel.tick_labels is None and len(ticks) > 2 and ticks[0] > 0:
        logarithms = np.log(positions)
        if smallest_relative_step(logarithms) > 1.5 * smallest_relative_step(positions):
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
            positions = logarithms
    min_distance = np.ptp(positions) / max_ticks
    shown_ticks, last_position = [], -np.inf
    for tick, position in zip(ticks, positions, strict=True):
        if position - last_position >= min_distance:
            shown_ticks.append(tick)
            last_position = position
    axes.set_xticks(shown_ticks, [wrap_label(labels[tick], label_width) for tick in shown_ticks])


def smallest_relative_step(sorted_values: Array) -> float:
    return float(np.diff(sorted_values).min() / np.ptp(sorted_values))


def verdict_marker_options(verdict: str) -> dict[str, Any]:
    marker, edge_colour, fill_colour = VERDICT_MARKERS.get(verdict, ("o", MUTED, MUTED))
    return {"marker": marker, "color": edge_colour, "markerfacecolor": fill_colour, "markersize": 4, "linestyle": ""}


def plot_verdict_markers(axes: Axes, points: Sequence[ScorePoint], xs: Array, ys: Array) -> None:
    for verdict, indices in group_by(range(len(points)), lambda index: points[index].verdict).items():
        axes.plot(xs[indices], ys[indices], **verdict_marker_options(verdict), zorder=3)


def add_verdict_legend(figure: Figure, points: Sequence[ScorePoint], first_lines: Sequence[str] = ()) -> None:
    """Explain the markers that are used, after any lines of text."""
    verdicts = [verdict for verdict in VERDICT_MARKERS if any(point.verdict == verdict for point in points)]
    handles = [Line2D([], [], linestyle="") for _ in first_lines]
    handles += [Line2D([], [], **verdict_marker_options(verdict)) for verdict in verdicts]
    if handles:
        column_count = 2 if first_lines else 4
        labels = [*first_lines, *verdicts]
        figure.legend(handles, labels, loc="outside lower center", ncols=column_count, handlelength=0.5)


def plot_intervals(points: Sequence[ScorePoint], axis_label: str, *, zero_line: bool = False) -> Figure:
    """Plot a row for each score and its interval. With `zero_line` the values are gaps, and this is a forest plot."""
    labels = [wrap_label(point.label, 32) for point in points]
    row_heights = np.array([0.04 + text_height(label) for label in labels])
    row_centres = row_heights.cumsum() - row_heights / 2
    figure = Figure((FIGURE_WIDTH, 0.8 + row_heights.sum()))
    axes = figure.add_subplot(ylim=(row_heights.sum(), 0), xlabel=wrap_label(axis_label, 34))
    lows, highs = zip(*(point.interval or (point.value, point.value) for point in points), strict=True)
    axes.hlines(row_centres, lows, highs, [verdict_marker_options(point.verdict)["color"] for point in points])
    plot_verdict_markers(axes, points, np.array([point.value for point in points]), row_centres)
    axes.set_yticks([])
    beside_axes = axes.get_yaxis_transform()
    for row_centre, label in zip(row_centres, labels, strict=True):  # Texts are much quicker to draw than ticks.
        axes.text(-0.03, row_centre, label, transform=beside_axes, ha="right", va="center")
    axes.spines["left"].set_visible(False)
    if zero_line:
        axes.axvline(0, color=ACCENT, linewidth=0.8, zorder=1)
    else:
        axes.set_xlim(clip_to_possible_scores(*axes.get_xlim()))
    show_as_percent(axes.xaxis)
    add_verdict_legend(figure, points)
    return figure


def plot_score_against_time(points: Sequence[ScorePoint], axis_label: str) -> Figure:
    """A few points are labelled with their names. More are labelled with letters, which the legend explains."""
    labels, legend_lines = [wrap_label(point.label, 34) for point in points], []
    if len(points) > MAX_NAMED_POINTS:
        labels = list(string.ascii_letters[: len(points)])
        legend_lines = [
            f"{letter}: {wrap_label(point.label, 28)}" for letter, point in zip(labels, points, strict=True)
        ]
    figure = Figure((FIGURE_WIDTH, 2.8 + sum(map(text_height, legend_lines)) / 2))
    axes = figure.add_subplot(xscale="log", xlabel="time per mask (ms)", ylabel=axis_label, xmargin=0.2, ymargin=0.1)
    positions = np.array([(1e3 * (point.seconds or 0), point.value) for point in points])
    plot_verdict_markers(axes, points, *positions.T)
    fastest, slowest = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if slowest < 300 * fastest else (1,)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda milliseconds, _: f"{milliseconds:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_ylim(clip_to_possible_scores(*axes.get_ylim()))
    show_as_percent(axes.yaxis)
    add_verdict_legend(figure, points, legend_lines)
    LAYOUT_ENGINE.execute(figure)
    label_points_without_overlap(axes, positions, labels)
    return figure


def label_points_without_overlap(axes: Axes, positions: Array, labels: Sequence[str]) -> None:
    """Put each label at the nearest free place. A label above or below its point is joined to it by a line."""
    allowed_area = Bbox([axes.bbox.min, (axes.figure.bbox.x1, axes.bbox.y1)])
    occupied_boxes = [Bbox([centre - 3, centre + 3]) for centre in axes.transData.transform(positions)]

    def overlap_cost(box: Bbox) -> int:
        is_outside = not allowed_area.contains(*box.min) or not allowed_area.contains(*box.max)
        return box.count_overlaps(occupied_boxes) + 2 * is_outside

    for label, position in zip(labels, positions, strict=True):
        annotation = axes.annotate(label, position, (0, 0), textcoords="offset points", va="center", size=6.5)
        annotation.set_in_layout(False)
        extent = annotation.get_window_extent()
        box_by_offset = {
            (x, y): extent.translated(x - extent.width if x < 0 else x, y) for y in LABEL_OFFSETS for x in (5, -5)
        }
        offset, box = min(box_by_offset.items(), key=lambda candidate: overlap_cost(candidate[1]))
        annotation.set(position=offset, ha="left" if offset[0] > 0 else "right")
        occupied_boxes.append(box)
        if offset[1]:
            line_end = axes.transData.inverted().transform(axes.transData.transform(position) + offset)
            xs, ys = zip(position, line_end, strict=True)
            axes.plot(xs, ys, color=MUTED, linewidth=0.5, zorder=1, scalex=False, scaley=False)


def plot_confusion_matrix(classes: Sequence[str], fractions: Array, counted_noun: str) -> Figure:
    """Each cell has its number if there is room. Otherwise there is a colour scale."""
    figure = Figure((FIGURE_WIDTH, 3.1))
    axes = figure.add_subplot(xlabel="predicted class", ylabel=f"true class (% of its {counted_noun})", aspect="equal")
    edges = np.arange(len(classes) + 1) - 0.5
    colour_map = LinearSegmentedColormap.from_list("", ["#f4f6f8", ACCENT])
    mesh = axes.pcolormesh(
        edges, edges, 100 * fractions, cmap=colour_map, vmin=0, vmax=100, edgecolor=PAPER, linewidth=6 / len(classes)
    )
    if len(classes) <= MAX_NUMBERED_CLASSES:
        label_size, label_rotation = 7, 45
        for row, column in np.argwhere(fractions):
            fraction = fractions[row, column]
            text = percent_cell(fraction).text if fraction < 1 else "100"
            colour = PAPER if fraction > 0.6 else INK
            axes.text(column, row, text, ha="center", va="center", size=min(7, 62 / len(classes)), color=colour)
    else:
        label_size, label_rotation = 6 if len(classes) <= 20 else 5, 90
        figure.colorbar(mesh, cax=axes.inset_axes((1.03, 0.25, 0.03, 0.5))).outline.set_visible(False)
    ticks = range(0, len(classes), math.ceil(len(classes) / 30))
    labels = [wrap_label(classes[tick], 24) for tick in ticks]
    axes.set_xticks(
        ticks, labels, rotation=label_rotation, ha="right", va="center", rotation_mode="anchor", size=label_size
    )
    axes.set_yticks(ticks, labels, size=label_size)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
