"""`benchbox site`."""

from pathlib import Path
from typing import Annotated

import typer

from benchbox.cli import options
from benchbox.core import terminal


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="This folder holds a folder of results for each board.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write the pages, tables and figures into this folder.")],
    manual: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Link to the manual at this address, which is absolute or relative to the front page."
        ),
    ] = None,
    force: options.Force = False,
) -> None:
    """Build a static website of leaderboards, with a summary across datasets on its front page."""
    from benchbox.publishing.website import site

    front_page = site(folder, out=out, manual=manual, force=force)
    terminal.print_note(f"wrote the site; open {front_page}")
