"""`benchbox benchmark`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from benchbox.cli import options
from benchbox.cli.compare import Margin
from benchbox.core import terminal


def command(
    descriptor: Annotated[str, typer.Option(metavar="SPEC", help="The descriptor to place on the boards.")],
    plugin: options.Plugin = None,
    boards: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR", help="A board, or a folder of boards. Repeat it for more. The default is leaderboards."
        ),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="NAME", help="Compare with this method. The default is the best other one.")
    ] = None,
    track: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run only on this track: plain, learned or own.")
    ] = None,
    margin: Margin = None,
    tune: Annotated[bool, typer.Option("--tune", help="Choose among the values of a grid inside each split.")] = False,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Write the new results, and the tables in LaTeX and Markdown, here.")
    ] = Path("benchmark"),
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Run one descriptor on every board whose data is present, and print its ranks and its pooled verdict."""
    from benchbox.publishing.benchmark import benchmark

    with terminal.redirect_stdout_to_stderr():
        report = benchmark(
            descriptor,
            boards=boards or "leaderboards",
            against=against,
            track=track,
            margin=margin,
            tune=tune,
            plugin=plugin,
            jobs=jobs,
            cache=not no_cache,
            out=out,
            force=force,
        )
    if json:
        typer.echo(msgspec.json.encode(report.to_dict()))
    else:
        terminal.console().print(report)
    terminal.print_note(f"wrote benchmark.tex and .md, references.bib, tables/ and results/ in {out}")
