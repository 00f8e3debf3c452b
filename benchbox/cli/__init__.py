"""The `benchbox` command: a thin shell on the Python API, with a module per subcommand."""

import gc
import importlib
import io
import os
import sys

import typer

from benchbox.core import terminal
from benchbox.core.errors import InputError, PluginError

app = typer.Typer(
    help="Which silhouette shape descriptor is better, by how much, and whether the gap is real.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in ("run", "list", "data", "show", "predict", "plugin", "leaderboard", "verify", "cache"):
    module = importlib.import_module(f"benchbox.cli.{name}")
    if hasattr(module, "app"):
        app.add_typer(module.app, name=name)
    else:
        app.command(name)(module.command)


def main() -> None:
    gc.set_threshold(50_000)  # Importing libraries makes many objects and little garbage.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name that the terminal cannot show is no error.
    try:
        app(prog_name="benchbox")
    except (InputError, PluginError) as error:
        terminal.note(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except SystemExit as leaving:
        if leaving.code == 130:  # Ctrl-C: files are in order, so do not wait for threads that are deep in a kernel.
            terminal.note("interrupted")
            os._exit(130)
        raise
    finally:
        gc.freeze()  # Spares the exit a last collection over all of numba's objects.
