"""The two kinds of failure: the user's input, and a plugin's fault."""

import difflib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

HARNESS = str(Path(__file__).parent)


class InputError(ValueError):
    """Bad usage or bad input. The message says what, where and what to do; the command exits with status 2."""


class PluginError(RuntimeError):
    """A plugin raised or broke its contract. Other runs go on; the command exits with status 1."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest if one is near."""
    known = sorted(known)
    if nearest := difflib.get_close_matches(name.lower(), known, n=1):
        return InputError(f"unknown {what} {name!r}; did you mean {nearest[0]!r}?")
    listed = ", ".join(known[:20]) + ", ..." * (len(known) > 20)
    return InputError(f"unknown {what} {name!r}; " + (f"choose from {listed}" if known else "there are none"))


def authors_traceback(error: BaseException) -> str:
    """The traceback without the harness's own frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not Path(frame.filename).is_relative_to(HARNESS)
        and not frame.filename.startswith("<frozen")
        and not frame.filename.endswith("contextlib.py")
    ]
    return "".join(report.format()).rstrip()


@contextmanager
def blame(culprit: str) -> Iterator[None]:
    """Name the plugin, and what it was working on, in whatever it raises."""
    try:
        yield
    except (InputError, PluginError) as error:
        raise type(error)(f"{culprit}: {error}") from None
    except (Exception, SystemExit) as error:
        raise PluginError(f"{culprit} failed:\n{authors_traceback(error)}") from None
