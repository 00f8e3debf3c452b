"""`benchbox plugin new` and `benchbox plugin check`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from benchbox.cli import options
from benchbox.core import terminal

app = typer.Typer(help="Start a new plugin, or check an existing one.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="The name that selects it in `benchbox run`, and the new folder's name.")],
    kind: Annotated[
        Literal["descriptor", "classifier", "dataset"], typer.Option(help="The kind of component that it adds.")
    ] = "descriptor",
) -> None:
    """Write a small, working plugin package into a new folder."""
    from benchbox.scaffolding import EXAMPLE_RUN_FLAGS, write_plugin_package

    folder = write_plugin_package(name, kind, Path())
    data_flag = " --data PATH" if kind == "dataset" else ""
    print(f"Wrote {folder}/. Next:")
    print(f"  pip install -e ./{folder}")
    print(f"  benchbox plugin check {name}{data_flag}")
    print(f"  benchbox run {EXAMPLE_RUN_FLAGS[kind].format(name)}")


@app.command()
def check(
    target: Annotated[
        str, typer.Argument(metavar="NAME|FILE", help="A SPEC, or a plugin file whose components are all checked.")
    ],
    data: options.Data = None,
    plugin: options.Plugin = None,
) -> None:
    """Check that a plugin keeps its contract, and measure what a descriptor is sensitive to.

    The exit status is 1 if a check fails.
    """
    from benchbox.plugin_checks import check_plugin

    console = terminal.console()
    reports = check_plugin(target, data, plugin or ())
    for report in reports:
        console.print(terminal.escape_control_characters(report.name), style="bold")
        for check_name, fault in report.faults.items():
            console.print(f"  {'FAIL' if fault else 'ok  '}  {check_name}", style="red" if fault else "green")
            for line in (fault or "").splitlines():
                print(f"        {terminal.escape_control_characters(line)}")
        if report.seconds_per_frame is not None:
            print("\nSensitivity on the synthetic mannequin (0: invariant; 1: as far as another action)")
            for change, distance in report.sensitivity.items():
                print(f"  {change:24}{distance:8.3f}")
            print(f"  {'time per frame':24}{report.seconds_per_frame * 1e3:8.3f} ms")
    if any(report.failures for report in reports):
        raise typer.Exit(1)
