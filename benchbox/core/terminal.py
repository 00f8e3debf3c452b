"""Results to stdout, notes and progress to stderr, with users' text kept as text."""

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
CONTROLS = [*range(10), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
"""The last two ranges set the direction of writing, and could turn round the numbers after a name."""
ESCAPES = {code: repr(chr(code))[1:-1] for code in CONTROLS}
LOG_SECONDS = 60


def escape_control_characters(text: object) -> str:
    """Spell out the control characters that a terminal would obey."""
    return str(text).translate(ESCAPES)


def console(*, stderr: bool = False) -> "Console":
    """A console that reads no markup. Style with `rich.text.Text`, and pass users' text through `plain`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def wrap_lines(text: str, width: int, *, force: bool = False) -> list[str]:
    """Lines that break at spaces, and after the colons of a SPEC that no line holds. Only `force` breaks a word."""
    from rich.cells import cell_len, chop_cells

    lines = [""]
    for word in escape_control_characters(text).split():
        pieces = re.split("(?<=:)", word) if cell_len(word) > width else [word]
        if force:
            pieces = [chopped for piece in pieces for chopped in chop_cells(piece, width)]
        for number, piece in enumerate(filter(None, pieces)):
            joined = f"{lines[-1]}{'' if number else ' '}{piece}".lstrip()
            if cell_len(joined) <= width or not lines[-1]:
                lines[-1] = joined
            else:
                lines.append(piece)
    return lines


def paragraph(text: str, width: int, style: str = "") -> "Text":
    from rich.text import Text

    return Text("\n".join(wrap_lines(text, width)), style)


def as_text(renderable: object) -> str:
    screen = console()
    with screen.capture() as captured:
        screen.print(renderable)
    return captured.get()


def print_note(text: object) -> None:
    print(escape_control_characters(text), file=sys.stderr)


@contextmanager
def redirect_stdout_to_stderr() -> Iterator[None]:
    """Send what plugins print, here or in worker processes, to stderr, so that stdout holds results alone."""
    sys.stdout.flush()
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


def progress(items: Iterable[Item], total: int | None, title: str) -> Iterator[Item]:
    """Show a bar while iterating; or in a log, a line now and then."""
    if not sys.stderr.isatty():
        yield from logged(items, total, title)
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=bars_console(), transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total, description=escape_control_characters(title))


@functools.cache
def bars_console() -> "Console":
    """One for all bars, so that those of inner loops and other threads stand under each other."""
    return console(stderr=True)


def logged(items: Iterable[Item], total: int | None, title: str) -> Iterator[Item]:
    last = time.monotonic()
    for done, item in enumerate(items):
        if done and time.monotonic() - last > LOG_SECONDS:
            print_note(f"{title}: {done:,} of {total:,}" if total else f"{title}: {done:,}")
            last = time.monotonic()
        yield item


def count_with_noun(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
