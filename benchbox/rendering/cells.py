"""Scores, gaps and times, formatted as the cells of a table."""

from collections.abc import Iterable

from benchbox.leaderboard.compared_scores import ComparedScore
from benchbox.leaderboard.significance import Gap, PooledGap
from benchbox.rendering.table import Cell
from benchbox.results.scores import format_percent

DASH = "\N{EN DASH}"
MAX_SHOWN_COUNT = 999
"""Larger counts of correct and total answers would only make a table wider."""


def percent_cell(fraction: float | None) -> Cell:
    if fraction is None:
        return Cell(DASH)
    return Cell(format_percent(fraction).removesuffix("%"), fraction)


def percent_cells_marking_best(fractions: Iterable[float | None]) -> list[Cell]:
    """Format a column of scores. The highest is marked, unless it is the only one."""
    cells = [percent_cell(fraction) for fraction in fractions]
    scores = [round(cell.sort_value, 9) for cell in cells if cell.sort_value is not None]
    if len(scores) < 2:
        return cells
    highest = max(scores)
    return [
        cell._replace(is_best=cell.sort_value is not None and round(cell.sort_value, 9) == highest) for cell in cells
    ]


def difference_cell(difference: float | None) -> Cell:
    """Format a difference between two fractions as signed percentage points."""
    if difference is None:
        return Cell(DASH)
    if round(difference, 9) == 0:
        return Cell("0.0", 0)
    return Cell(f"{100 * difference:+.1f}", difference)


def score_cell(score: ComparedScore | None, *, with_counts: bool = True) -> Cell:
    """Format a score beside its standard deviation over seeds, or else beside its correct and total answers."""
    if score is None:
        return Cell(DASH)
    counts, small_print = score.counts, ""
    if counts.seed_deviation is not None:
        small_print = f"+/-{100 * counts.seed_deviation:.1f}"
    elif with_counts and counts.total.sum() <= MAX_SHOWN_COUNT:
        small_print = f"{counts.correct.sum()}/{counts.total.sum()}"
    return percent_cell(score.accuracy)._replace(small_print=small_print, is_best=score.is_best)


def interval_cell(score: ComparedScore | None) -> Cell:
    if score is None or score.interval is None:
        return Cell(DASH)
    low, high = score.interval
    return Cell(f"{100 * low:.1f}{DASH}{100 * high:.1f}", score.accuracy, interval=score.interval)


def gap_cell(gap: Gap | PooledGap | None) -> Cell:
    """Format a gap beside its interval. The cell of the reference entry, which has no gap, is blank."""
    if gap is None:
        return Cell("", 0)
    cell = difference_cell(gap.gap)
    if gap.low is None or gap.high is None:
        return cell
    return cell._replace(small_print=f"{difference_cell(gap.low).text} to {difference_cell(gap.high).text}")


def won_tied_lost_cell(gap: Gap | None) -> Cell:
    if gap is None:
        return Cell()
    return Cell(f"{gap.won}-{gap.tied}-{gap.lost}", gap.won - gap.lost)


def milliseconds_cell(seconds: float | None) -> Cell:
    if seconds is None:
        return Cell(DASH)
    decimals = 1
    if seconds < 1e-3:
        decimals = 3
    elif seconds < 1e-2:
        decimals = 2
    return Cell(f"{seconds * 1e3:.{decimals}f}", seconds)
