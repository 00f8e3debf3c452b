"""`benchbox errors`."""

from pathlib import Path
from typing import Annotated

import typer

from benchbox.cli import options
from benchbox.core import files, terminal

ROWS_IN_ONE_IMAGE = 60


def command(
    result: options.ResultPath,
    out: Annotated[
        Path,
        typer.Option(metavar="FILE", help="The file to write. A .pdf shows up to 400 mistakes, and a .png up to 60."),
    ],
    data: options.Data = None,
    plugin: options.Plugin = None,
    force: options.Force = False,
) -> None:
    """Draw each mistake of a result beside its match and the nearest example of its true class."""
    from benchbox.core import figures
    from benchbox.inspection.error_analysis import errors, save_error_pages

    files.check_output_file(out, force=force)
    if out.suffix.lower() == ".pdf":
        save_error_pages(errors(result, data=data, plugin=plugin), out, force=force)
    else:
        [page] = errors(result, data=data, plugin=plugin, rows=ROWS_IN_ONE_IMAGE, pages=1)
        figures.save(page, out, force=force)
    print(terminal.escape_control_characters(out))
