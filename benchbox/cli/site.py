"""`benchbox site`."""

from pathlib import Path
from typing import Annotated

import typer

from benchbox.core import terminal


def command(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Holds a folder of results for each board.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write the pages, tables and figures here.")],
) -> None:
    """Build a static site of leaderboards, under a summary across datasets."""
    from benchbox.publishing.website import site

    terminal.print_note(f"wrote the site; open {site(folder, out=out)}")
