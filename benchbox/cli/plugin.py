"""`benchbox plugin new` and `benchbox plugin check`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from benchbox.cli import options
from benchbox.core import terminal

app = typer.Typer(help="Start a plugin, or check one.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="What `benchbox run` will call it; also the new folder's name.")],
    kind: Annotated[Literal["descriptor", "classifier", "dataset"], typer.Option(help="What it adds.")] = "descriptor",
) -> None:
    """Write a small plugin package into a new folder."""
    from benchbox.scaffolding import TRIALS, scaffold

    folder = scaffold(name, kind, Path())
    data = " --data PATH" if kind == "dataset" else ""
    print(f"Wrote {folder}/. Next:")
    print(
        f"  pip install -e ./{folder}\n  benchbox plugin check {name}{data}\n  benchbox run {TRIALS[kind].format(name)}"
    )


@app.command()
def check(
    target: Annotated[str, typer.Argument(metavar="NAME|FILE", help="A SPEC, or a plugin file to check all of.")],
    data: options.Data = None,
    plugin: options.Plugin = None,
) -> None:
    """Check that a plugin keeps its contract, and measure what a descriptor is sensitive to."""
    from benchbox.plugin_checks import check_plugin

    console = terminal.console()
    found = check_plugin(target, data, tuple(plugin or ()))
    for checked in found:
        console.print(terminal.escape_control_characters(checked.name), style="bold")
        for name, fault in checked.faults.items():
            console.print(f"  {'FAIL' if fault else 'ok  '}  {name}", style="red" if fault else "green")
            for line in (fault or "").splitlines():
                print(f"        {terminal.escape_control_characters(line)}")
        if checked.seconds_per_frame is not None:
            print("\nSensitivity on the synthetic mannequin (0: invariant; 1: as far as another action)")
            for change, distance in checked.sensitivity.items():
                print(f"  {change:24}{distance:8.3f}")
            print(f"  {'time per frame':24}{checked.seconds_per_frame * 1e3:8.3f} ms")
    if any(checked.failures for checked in found):
        raise typer.Exit(1)
