"""`benchbox leaderboard`."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from benchbox.cli import options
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
            metavar="SUITE.toml",
            help="Take the title, names, columns and margin from this suite. The default is the folder's suite.toml.",
        ),
    ] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Show only the summaries across datasets.")] = False,
    reference: Annotated[
        str | None, typer.Option(metavar="NAME", help="Measure the gaps from this entry, and not from the best one.")
    ] = None,
    confusion: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Draw this entry's confusion matrix. Repeat it for more.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Rank results, and say which gaps between them are real."""
    from benchbox.publishing.board_loading import garbage_collection_paused
    from benchbox.publishing.ranked_board import rank

    if confusion and out is None:
        raise InputError("--confusion draws figures; give --out DIR too")
    with garbage_collection_paused():
        leaderboard = rank(results, suite=suite, summary=summary, confusion=confusion, reference=reference)
        gc.freeze()  # The results are needed until the command ends, so the collector need never scan them.
    terminal.console().print(leaderboard)
    if out is not None:
        leaderboard.write(out, force=force)
        terminal.print_note(
            f"wrote index.html, leaderboard.md, .tex and .csv, references.bib, tables/ and figures/ in {out}"
        )
