"""`benchbox compare`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from benchbox.cli import options
from benchbox.core import terminal


def command(
    first: Annotated[Path, typer.Argument(metavar="A.json", help="A result.")],
    second: Annotated[Path, typer.Argument(metavar="B.json", help="Another, of the same data and splits.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write it as Markdown and JSON here.")] = None,
    json: options.Json = False,
) -> None:
    """Give the gap between two results, where it comes from, and whether it is real."""
    from benchbox.publishing.comparison import compare

    comparison = compare(first, second)
    if json:
        typer.echo(msgspec.json.encode(comparison.to_dict()))
    else:
        terminal.console().print(comparison)
    if out is not None:
        comparison.write(out)
        terminal.print_note(f"wrote comparison.md and comparison.json in {out}")
