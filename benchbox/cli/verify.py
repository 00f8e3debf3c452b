"""`benchbox verify`."""

from typing import Annotated

import typer

from benchbox.cli import options
from benchbox.cli.leaderboard import ResultPaths
from benchbox.core import terminal


def command(
    results: ResultPaths,
    rerun: Annotated[
        bool, typer.Option("--rerun", help="Also run each experiment again, without the cache, and compare.")
    ] = False,
    data: options.Data = None,
    plugin: options.Plugin = None,
    jobs: options.Jobs = None,
) -> None:
    """Check that the scores in result files follow from their predictions and their protocol.

    The exit status is 1 on a mismatch. No code is loaded except the installed plugins and those given with --plugin.
    """
    from benchbox.experiments.verify import verify_each_file

    passed = []
    for path, mismatches in verify_each_file(results, rerun=rerun, data=data, plugin=plugin, jobs=jobs):
        lines = [f"{'MISMATCH' if mismatches else 'ok'} {path}", *mismatches]
        print("\n  ".join(terminal.escape_control_characters(line).replace("\n", " ") for line in lines), flush=True)
        passed.append(not mismatches)
    print(f"{sum(passed)} of {len(passed)} verified" + (", by running again" if rerun else ""))
    if not all(passed):
        raise typer.Exit(1)
