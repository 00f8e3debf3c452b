"""The two kinds of error, bad input and a plugin's fault, and helpers for their messages."""

import difflib
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

BENCHBOX_FOLDER = str(Path(__file__).parents[1])


class InputError(ValueError):
    """Bad usage or bad input. The message says what is wrong, where, and what to do.

    The command prints the message and exits with status 2. A plugin may raise it for a user's mistake.

    Examples
    --------
    >>> def require_even(bins):
    ...     if bins % 2:
    ...         raise benchbox.InputError(f"bins must be even, not {bins}")
    """


class PluginError(RuntimeError):
    """A plugin raised an exception or broke its contract.

    The other runs of the command go on, and it exits with status 1.

    Attributes
    ----------
    rule : str
        The part of the contract that was broken, as ``benchbox plugin check`` names it.
    masks : array or None
        The masks that a descriptor was given when it failed.

    Examples
    --------
    >>> try:
    ...     benchbox.run(lambda mask: [np.nan], dataset="mannequin:people=2")
    ... except benchbox.PluginError as error:
    ...     np.save("failing_input.npy", error.masks)
    """

    def __init__(self, message: str, rule: str = "runs") -> None:
        super().__init__(message)
        self.rule = rule
        self.masks: Any = None


class WorkerDiedError(PluginError):
    """A worker process crashed. It could not say which plugin was running, so `blame_worker_crash` adds that."""


def abbreviated_list(names: Sequence[str], most: int = 6) -> str:
    """Join the first few names for a message, with "..." in place of the rest."""
    return ", ".join([*names[:most], "..."] if len(names) > most else names)


def unknown_name_error(noun: str, name: str, valid_names: Iterable[str]) -> InputError:
    """Return the error for a name that is not valid. It suggests the most similar valid name, or else lists them."""
    valid_names = sorted(valid_names)
    if similar_names := difflib.get_close_matches(name.lower(), valid_names, n=1):
        advice = f"did you mean {similar_names[0]!r}?"
    elif valid_names:
        advice = f"choose from {abbreviated_list(valid_names, 20)}"
    else:
        advice = "there are none"
    return InputError(f"unknown {noun} {name!r}; {advice}")


def plugin_traceback(error: BaseException) -> traceback.TracebackException:
    """Return an error's traceback without the frames of benchbox itself."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not Path(frame.filename).is_relative_to(BENCHBOX_FOLDER)
        and not frame.filename.startswith("<frozen")
        and not frame.filename.endswith("contextlib.py")
    ]
    return report


def summarise_plugin_error(error: BaseException) -> str:
    """Return an error in one line, with the last place in the plugin's code that led to it."""
    summary = f"{type(error).__name__}: {' '.join(str(error).split())}"
    frames = [frame for frame in plugin_traceback(error).stack if "importlib" not in frame.filename]
    if frames and not isinstance(error, SyntaxError):  # A SyntaxError's own message has the place.
        summary += f" ({frames[-1].filename}, line {frames[-1].lineno})"
    return summary


@contextmanager
def blame_plugin(plugin_description: str, masks: Any = None) -> Iterator[None]:
    """Name the plugin and its input in any error of the block. All but an `InputError` become a `PluginError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{plugin_description}: {error}") from None
    except (Exception, SystemExit) as error:
        if isinstance(error, PluginError):
            plugin_error = PluginError(f"{plugin_description}: {error}", error.rule)
        else:
            traceback_text = "".join(plugin_traceback(error).format()).rstrip()
            plugin_error = PluginError(f"{plugin_description} failed:\n{traceback_text}")
        plugin_error.masks = masks
        raise plugin_error from None


@contextmanager
def blame_worker_crash(plugin_description: str) -> Iterator[None]:
    """Name the plugin that was running if a worker process crashes in the block."""
    try:
        yield
    except WorkerDiedError as error:
        raise PluginError(f"{plugin_description}: {error}") from None
