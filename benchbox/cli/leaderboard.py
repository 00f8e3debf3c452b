"""`benchbox leaderboard`."""

from pathlib import Path
from typing import Annotated

import typer

from benchbox.core import terminal

ResultPaths = Annotated[list[Path], typer.Argument(metavar="RESULTS...", help="Result files, or folders of them.")]


def command(
    results: ResultPaths,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the Markdown, LaTeX, CSV, page and figures here.")
    ] = None,
    suite: Annotated[
        Path | None,
        typer.Option(
            metavar="SUITE.toml", help="Its title, notes and published figures; by default a given folder's suite.toml."
        ),
    ] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Only the tables across datasets.")] = False,
) -> None:
    """Rank results, and say which gaps are real."""
    from benchbox.leaderboard import rank

    board = rank(results, suite=suite, summary=summary)
    terminal.console().print(board)
    if out is not None:
        board.write(out)
        terminal.note(f"wrote index.html, leaderboard.md, leaderboard.tex, leaderboard.csv and figures/ in {out}")
