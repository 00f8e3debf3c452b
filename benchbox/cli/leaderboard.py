"""`benchbox leaderboard`."""

from pathlib import Path
from typing import Annotated

import typer

from benchbox.core import terminal
from benchbox.core.errors import InputError

ResultPaths = Annotated[list[Path], typer.Argument(metavar="RESULTS...", help="Result files, or folders of them.")]


def command(
    results: ResultPaths,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the Markdown, LaTeX, BibTeX, CSV, page and figures here.")
    ] = None,
    suite: Annotated[
        Path | None,
        typer.Option(
            metavar="SUITE.toml", help="Its title, names, columns and more; by default a given folder's suite.toml."
        ),
    ] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Only the tables across datasets.")] = False,
    confusion: Annotated[
        list[str] | None, typer.Option(metavar="ENTRY", help="Draw this entry's confusion matrix; repeat for more.")
    ] = None,
) -> None:
    """Rank results, and say which gaps are real."""
    from benchbox.publishing.ranked_board import rank

    if confusion and out is None:
        raise InputError("--confusion draws figures; give --out DIR too")
    board = rank(results, suite=suite, summary=summary, confusion=confusion)
    terminal.console().print(board)
    if out is not None:
        board.write(out)
        terminal.print_note(
            f"wrote index.html, leaderboard.md, .tex and .csv, references.bib, tables/ and figures/ in {out}"
        )
