"""The subcommands, a module each."""

import importlib
from importlib import metadata
from typing import Annotated

import typer

from benchbox.runtime.provenance import DISTRIBUTION

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for name in (
    "run",
    "features",
    "list",
    "data",
    "show",
    "fit",
    "predict",
    "plugin",
    "leaderboard",
    "benchmark",
    "site",
    "compare",
    "errors",
    "distances",
    "verify",
    "cache",
):
    module = importlib.import_module(f"benchbox.cli.{name}")
    if hasattr(module, "app"):
        app.add_typer(module.app, name=name)
    else:
        app.command(name)(module.command)


def print_version(wanted: bool) -> None:
    if wanted:
        print(f"benchbox {metadata.version(DISTRIBUTION)}")
        raise typer.Exit


@app.callback()
def benchbox(
    version: Annotated[bool, typer.Option("--version", callback=print_version, help="Print the version.")] = False,
) -> None:
    """Which silhouette shape descriptor is better, by how much, and whether the gap is real."""
