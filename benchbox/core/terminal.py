"""Terminal output: results go to stdout, notes and progress go to stderr, and users' text stays text."""

import functools
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

Item = TypeVar("Item")
CONTROL_CODES = [*range(10), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
"""The last two ranges set the direction of writing, and could reverse the numbers that follow a name."""
CONTROL_ESCAPES = {code: repr(chr(code))[1:-1] for code in CONTROL_CODES}
SECONDS_BETWEEN_LOG_LINES = 60


def escape_control_characters(text: object) -> str:
    """Spell out the control characters that a terminal would obey."""
    return str(text).translate(CONTROL_ESCAPES)


def as_single_line(text: str) -> str:
    """Remove the line breaks, and spell out the control characters, that would end a table's cell or row."""
    return " ".join(escape_control_characters(text).split())


def console(*, stderr: bool = False) -> "Console":
    """Return a rich console that reads no markup. Style its output with `rich.text.Text`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def wrap_lines(text: str, width: int, *, break_long_words: bool = False) -> list[str]:
    """Break text at spaces, and after the colons of a SPEC that is longer than a line."""
    from rich.cells import cell_len, chop_cells

    lines = [""]
    for word in escape_control_characters(text).split():
        pieces = re.split("(?<=:)", word) if cell_len(word) > width else [word]
        if break_long_words:
            pieces = [chopped for piece in pieces for chopped in chop_cells(piece, width)]
        for index, piece in enumerate(filter(None, pieces)):
            separator = " " if index == 0 else ""
            extended_line = f"{lines[-1]}{separator}{piece}".lstrip()
            if cell_len(extended_line) <= width or not lines[-1]:
                lines[-1] = extended_line
            else:
                lines.append(piece)
    return lines


def paragraph(text: str, width: int, style: str = "") -> "Text":
    """Return the text wrapped to `width`, in a rich style such as "bold"."""
    from rich.text import Text

    return Text("\n".join(wrap_lines(text, width)), style)


def as_text(renderable: object) -> str:
    """Return what the console would print for a rich renderable."""
    capturing_console = console()
    with capturing_console.capture() as capture:
        capturing_console.print(renderable)
    return capture.get()


def print_note(text: object) -> None:
    """Print a message for the user to stderr."""
    print(escape_control_characters(text), file=sys.stderr)


@contextmanager
def redirect_stdout_to_stderr() -> Iterator[None]:
    """Send what plugins print, here or in worker processes, to stderr, so that stdout holds only results."""
    sys.stdout.flush()
    original_stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(original_stdout, 1)
        os.close(original_stdout)


def progress(items: Iterable[Item], total: int | None, title: str) -> Iterator[Item]:
    """Iterate over items while showing a progress bar on stderr.

    When stderr is not a terminal, a line is logged once a minute instead.

    Parameters
    ----------
    items : iterable
        The items to pass through.
    total : int or None
        How many items there are, if that is known.
    title : str
        The text in front of the bar.

    Yields
    ------
    object
        Each of the items, unchanged.

    Examples
    --------
    >>> import benchbox
    >>> sum(benchbox.progress(range(4), 4, "adding"))
    6
    """
    if not sys.stderr.isatty():
        yield from log_progress(items, total, title)
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=progress_console(), transient=True, redirect_stdout=False) as progress_bar:
        yield from progress_bar.track(items, total, description=escape_control_characters(title))


@functools.cache
def progress_console() -> "Console":
    """All progress bars share one console, so that those of inner loops and other threads are stacked."""
    return console(stderr=True)


def log_progress(items: Iterable[Item], total: int | None, title: str) -> Iterator[Item]:
    last_logged_at = time.monotonic()
    for done_count, item in enumerate(items):
        if done_count and time.monotonic() - last_logged_at > SECONDS_BETWEEN_LOG_LINES:
            print_note(f"{title}: {done_count:,} of {total:,}" if total else f"{title}: {done_count:,}")
            last_logged_at = time.monotonic()
        yield item


def count_with_noun(count: int, singular: str, plural: str = "") -> str:
    """Return, for example, "1 clip" or "2 clips". The default plural adds an s."""
    if count == 1:
        return f"1 {singular}"
    return f"{count:,} {plural or singular + 's'}"
