"""`benchbox errors`."""

from pathlib import Path
from typing import Annotated

import typer

from benchbox.cli import options
from benchbox.core import terminal

IMAGE_ROWS = 60


def command(
    result: options.ResultPath,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .pdf of up to 400 mistakes, or a .png of up to 60.")],
    data: options.Data = None,
    plugin: options.Plugin = None,
) -> None:
    """Draw each wrong answer beside its match, and the nearest of its true class."""
    from benchbox.core import figures
    from benchbox.inspection.error_analysis import errors

    if out.suffix.lower() == ".pdf":
        figures.save_pages(errors(result, data=data, plugin=plugin), out)
    else:
        figures.save(errors(result, data=data, plugin=plugin, rows=IMAGE_ROWS, pages=1)[0], out)
    print(terminal.escape_control_characters(out))
