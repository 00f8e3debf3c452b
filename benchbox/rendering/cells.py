"""Numbers as the cells of a table."""

from typing import NamedTuple

from benchbox.core.terminal import escape_control_characters
from benchbox.leaderboard import notes
from benchbox.leaderboard.ranking import Entry
from benchbox.leaderboard.standing import Standing
from benchbox.results import scores

DASH = "\N{EN DASH}"
MAX_COUNTED = 999
"""Larger counts would only widen a table."""


class Cell(NamedTuple):
    text: str = ""
    value: float | None = None
    """What it sorts by."""
    counts: str = ""
    """What stands beside it in small type."""
    marked: bool = False
    """Whether it is the best, and so in bold."""
    span: tuple[float, float] | None = None
    """An interval about `value`, to draw."""
    entry: Entry | None = None
    """Whose it is, in a table across boards."""


def one_line(text: str) -> str:
    """Users' text without the control characters and line breaks that would end a cell or a row."""
    return " ".join(escape_control_characters(text).split())


def percent(share: float | None) -> Cell:
    return Cell(DASH) if share is None else Cell(scores.format_percent(share)[:-1], share)


def points(difference: float) -> Cell:
    return Cell(f"{100 * difference:+.1f}" if round(difference, 9) else "0.0", difference)


def score(standing: Standing | None) -> Cell:
    if standing is None:
        return Cell(DASH)
    sample, counts = standing.sample, ""
    if sample.spread is not None:
        counts = f"+/-{100 * sample.spread:.1f}"
    elif sample.total.sum() <= MAX_COUNTED:
        counts = f"{sample.correct.sum()}/{sample.total.sum()}"
    return percent(sample.accuracy)._replace(counts=counts, marked=standing.best)


def uncounted(cell: Cell) -> Cell:
    """A score without its right and total answers. A deviation over seeds stays."""
    return cell._replace(counts="") if cell.counts[:1].isdigit() else cell


def tagged(entry: Entry | None) -> Cell:
    """An entry's score beside its tags."""
    if entry is None:
        return Cell(DASH)
    return score(entry.score)._replace(counts=", ".join(notes.entry_tags(entry)), entry=entry)


def interval(standing: Standing | None) -> Cell:
    if standing is None or standing.interval is None:
        return Cell(DASH)
    low, high = standing.interval
    return Cell(f"{100 * low:.1f}{DASH}{100 * high:.1f}", standing.accuracy, span=standing.interval)


def gap(standing: Standing | None) -> Cell:
    if standing is None or standing.gap is None:
        return Cell("", 0 if standing else None)
    found = standing.gap
    if found.low is None or found.high is None:
        return points(found.gap)
    return points(found.gap)._replace(counts=f"{points(found.low).text} to {points(found.high).text}")


def won_tied_lost(standing: Standing | None) -> Cell:
    if standing is None or standing.gap is None:
        return Cell()
    found = standing.gap
    return Cell(f"{found.won}-{found.tied}-{found.lost}", found.won - found.lost)


def place(entry: Entry | None, rank: int | None) -> Cell:
    """An entry's gap to the best of its board, beside its rank and tags."""
    if entry is None:
        return Cell(DASH)
    cell = points(entry.score.gap.gap if entry.score.gap else 0)
    return cell._replace(
        counts=", ".join([f"no. {rank}", *notes.entry_tags(entry)]), marked=entry.score.best, entry=entry
    )


def milliseconds(seconds: float | None) -> Cell:
    if seconds is None:
        return Cell(DASH)
    digits = 3 if seconds < 1e-3 else 2 if seconds < 1e-2 else 1
    return Cell(f"{seconds * 1e3:.{digits}f}", seconds)
