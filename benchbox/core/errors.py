"""The two kinds of failure: the user's input, and a plugin's fault."""

import difflib
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HARNESS = str(Path(__file__).parents[1])


class InputError(ValueError):
    """Bad usage or bad input. The message says what, where and what to do; the command exits with status 2."""


class PluginError(RuntimeError):
    """A plugin raised or broke its contract. Other runs go on; the command exits with status 1."""

    def __init__(self, message: str, rule: str = "runs") -> None:
        super().__init__(message)
        self.rule = rule
        """The part of the contract that was broken, as `plugin check` names it."""
        self.masks: Any = None
        """What a descriptor was given when it failed."""


class WorkerDiedError(PluginError):
    """A process crashed. It could not say whose code was running, so `blame_worker_crash` does."""


def abbreviated_list(names: Sequence[str], most: int = 6) -> str:
    """The first few names, for a message."""
    return ", ".join([*names[:most], "..."] if len(names) > most else names)


def unknown_name_error(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest if one is near."""
    known = sorted(known)
    if nearest := difflib.get_close_matches(name.lower(), known, n=1):
        return InputError(f"unknown {what} {name!r}; did you mean {nearest[0]!r}?")
    return InputError(
        f"unknown {what} {name!r}; " + (f"choose from {abbreviated_list(known, 20)}" if known else "there are none")
    )


def authors_part(error: BaseException) -> traceback.TracebackException:
    """The traceback without the harness's own frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not Path(frame.filename).is_relative_to(HARNESS)
        and not frame.filename.startswith("<frozen")
        and not frame.filename.endswith("contextlib.py")
    ]
    return report


def in_one_line(error: BaseException) -> str:
    """The error, and the last line of the author's code that led to it."""
    own = [frame for frame in authors_part(error).stack if "importlib" not in frame.filename]
    place = f" ({own[-1].filename}, line {own[-1].lineno})" if own and not isinstance(error, SyntaxError) else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{place}"


@contextmanager
def blame_plugin(culprit: str, masks: Any = None) -> Iterator[None]:
    """Name the plugin, and what it was working on, in whatever it raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{culprit}: {error}") from None
    except (Exception, SystemExit) as error:
        if isinstance(error, PluginError):
            fault = PluginError(f"{culprit}: {error}", error.rule)
        else:
            fault = PluginError(f"{culprit} failed:\n{''.join(authors_part(error).format()).rstrip()}")
        fault.masks = masks
        raise fault from None


@contextmanager
def blame_worker_crash(culprit: str) -> Iterator[None]:
    try:
        yield
    except WorkerDiedError as error:
        raise PluginError(f"{culprit}: {error}") from None
