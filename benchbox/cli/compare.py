"""`benchbox compare`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from benchbox.cli import options
from benchbox.core import terminal

Margin = Annotated[
    float | None,
    typer.Option(metavar="POINTS", help="Call two methods equivalent if their gap is surely smaller than this."),
]


def command(
    first: Annotated[str, typer.Argument(metavar="A", help="A result file or, with --results, the name of a method.")],
    second: Annotated[str, typer.Argument(metavar="B", help="The result file or the method to compare it with.")],
    results: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Find both methods by name in this folder. Repeat it for more folders."),
    ] = None,
    track: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Compare on this track. The default is the one with the most datasets."),
    ] = None,
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use only the datasets of this task: action, gait or shape.")
    ] = None,
    margin: Margin = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the tables and, with --results, the forest plot here.")
    ] = None,
    json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Measure the gap between two methods, on one dataset or pooled over several, and test whether it is real."""
    from benchbox.publishing.comparison import compare

    comparison = compare(first, second, results=results or None, track=track, task=task, margin=margin)
    if json:
        typer.echo(msgspec.json.encode(comparison.to_dict()))
    else:
        terminal.console().print(comparison)
    if out is not None:
        comparison.write(out, force=force)
        written = "comparison.md, .tex and .json, and figures/forest.pdf" if results else "comparison.md and .json"
        terminal.print_note(f"wrote {written} in {out}")
