"""`benchbox verify`."""

from typing import Annotated

import typer

from benchbox.cli import options
from benchbox.cli.leaderboard import ResultPaths
from benchbox.core import terminal


def command(
    results: ResultPaths,
    rerun: Annotated[bool, typer.Option("--rerun", help="Also run each again, uncached, and compare.")] = False,
    data: options.Data = None,
    plugin: options.Plugin = None,
    jobs: options.Jobs = None,
) -> None:
    """Check results against their predictions and protocol.

    The exit status is 1 on a mismatch. No code is loaded but the installed plugins and those given with --plugin.
    """
    from benchbox.experiments.verification import verify_each

    sound = []
    for path, mismatches in verify_each(results, rerun=rerun, data=data, plugin=plugin, jobs=jobs):
        lines = [f"{'MISMATCH' if mismatches else 'ok'} {path}", *mismatches]
        print("\n  ".join(terminal.escape_control_characters(line).replace("\n", " ") for line in lines), flush=True)
        sound.append(not mismatches)
    print(f"{sum(sound)} of {len(sound)} verified" + (", by running again" if rerun else ""))
    if not all(sound):
        raise typer.Exit(1)
