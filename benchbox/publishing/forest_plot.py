"""The forest plot of a pooled comparison: the gap on each dataset with its interval, and below them the pooled gap."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from benchbox.core.terminal import as_single_line
from benchbox.leaderboard.significance import Gap, PooledGap

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.table import Table

MAX_TEXT_PLOT_WIDTH = 61
MAX_TEXT_LABEL_WIDTH = 24


class ForestRow(NamedTuple):
    label: str
    gap: Gap | PooledGap

    @property
    def points(self) -> tuple[float, float, float]:
        """The lower end of the interval, the gap and the upper end, in percentage points."""
        if self.gap.low is None or self.gap.high is None:
            return (100 * self.gap.gap,) * 3
        return 100 * self.gap.low, 100 * self.gap.gap, 100 * self.gap.high


def axis_limits(rows: Sequence[ForestRow], margin: float | None) -> tuple[float, float]:
    """Return the range of gaps, in percentage points, that holds every interval, zero and the margin."""
    margin_points = 100 * margin if margin else 1
    values = [-margin_points, margin_points, *(value for row in rows for value in row.points)]
    return min(values), max(values)


def draw_forest_plot(rows: Sequence[ForestRow], axis_label: str, margin: float | None) -> "Figure":
    """Draw a square with its interval for each dataset, a diamond for the pooled gap, and a band for the margin."""
    from matplotlib.figure import Figure

    from benchbox.rendering import plots

    labels = [plots.wrap_label(row.label, 24) for row in rows]
    axis_label = plots.wrap_label(axis_label, 44)
    line_count = sum(label.count("\n") + 2 for label in labels) + axis_label.count("\n")
    figure = Figure((plots.FIGURE_WIDTH, 0.6 + 0.115 * line_count))
    axes = figure.add_subplot(xlabel=axis_label, ylim=(len(rows) - 0.4, -0.6))
    if margin:
        axes.axvspan(-100 * margin, 100 * margin, color=plots.MUTED, alpha=0.15, linewidth=0)
    axes.axvline(0, color=plots.MUTED, linewidth=0.6)
    for y, row in enumerate(rows):
        low, gap, high = row.points
        if isinstance(row.gap, PooledGap):
            axes.fill([low, gap, high, gap], [y, y - 0.25, y, y + 0.25], color=plots.ACCENT, linewidth=0, zorder=3)
        else:
            axes.plot([low, high], [y, y], color=plots.INK)
            axes.plot(gap, y, marker="s", markersize=4, color=plots.INK)
    axes.set_yticks(range(len(rows)), labels)
    axes.tick_params("y", length=0)
    axes.spines["left"].set_visible(False)
    axes.xaxis.grid(True)
    return figure


def text_forest_plot(rows: Sequence[ForestRow], margin: float | None, width: int) -> "Table":
    """Draw the plot in characters, for a terminal of the given width."""
    from rich.table import Table
    from rich.text import Text

    label_width = min(max(len(row.label) for row in rows), MAX_TEXT_LABEL_WIDTH)
    plot_width = max(min(width - label_width - 2, MAX_TEXT_PLOT_WIDTH), 16)
    lowest, highest = axis_limits(rows, margin)

    def column_of(value: float) -> int:
        return round((value - lowest) / (highest - lowest) * (plot_width - 1))

    grid = Table.grid(padding=(0, 2))
    grid.add_column(max_width=label_width, no_wrap=True, overflow="crop")
    grid.add_column(no_wrap=True)
    for row in rows:
        low, gap, high = map(column_of, row.points)
        line_character, mark = ("=", "#") if isinstance(row.gap, PooledGap) else ("-", "o")
        characters = [line_character if low <= column <= high else " " for column in range(plot_width)]
        characters[column_of(0)] = "|"
        characters[gap] = mark
        grid.add_row(Text(as_single_line(row.label)), Text("".join(characters)))

    scale = f"{lowest:+.0f}".ljust(plot_width - 4) + f"{highest:+.0f}".rjust(4)
    zero = column_of(0)
    if 0 < zero < plot_width - 1 and scale[zero - 1 : zero + 2].isspace():
        scale = f"{scale[:zero]}0{scale[zero + 1 :]}"
    grid.add_row(Text("gap", "dim"), Text(scale, "dim"))
    return grid
