"""`benchbox.rank`: a leaderboard from results, or from result files."""

from collections.abc import Sequence
from pathlib import Path

from benchbox.core.arguments import validate_arguments
from benchbox.core.errors import InputError
from benchbox.publishing.board_loading import load_board
from benchbox.rendering.board import Leaderboard
from benchbox.results.schema import Result


@validate_arguments
def rank(
    results: Result | str | Path | Sequence[Result | str | Path],
    *,
    suite: str | Path | None = None,
    summary: bool = False,
    confusion: str | Sequence[str] | None = None,
    reference: str | None = None,
) -> Leaderboard:
    """Rank results, and test which gaps between them are real.

    Results share a table if they have the same data, splits, track, reranker and perturbation. A result file that
    `benchbox.verify` would not pass is refused.

    Parameters
    ----------
    results : Result, str, Path, or a list of them
        Results, result files, or folders that hold result files.
    suite : str or Path, optional
        The suite that gives the title, notes, names, columns, margin and published scores. By default it is the
        ``suite.toml`` of a folder in `results`.
    summary : bool, default False
        Whether to keep only the summaries across datasets.
    confusion : str or list of str, optional
        The names of the entries whose confusion matrices are drawn.
    reference : str, optional
        The name of the entry that gaps are measured from, such as your own method. By default it is the best entry.

    Returns
    -------
    Leaderboard
        The tables. Print it, call ``to_frame()`` for a data frame, or call ``write(folder)`` for its files.

    Examples
    --------
    >>> results = benchbox.run(["hu", "zernike", "geometry"], dataset="weizmann")
    >>> leaderboard = benchbox.rank(results, reference="zernike")
    >>> leaderboard.write("board")
    """
    board = load_board(results, suite=suite, summary=summary, confusion=confusion, reference=reference)
    if summary and not board.task_summaries:
        problem = "a summary needs results of several descriptors on several datasets, for one task and track."
        raise InputError(" ".join([problem, *(note for note in board.notes if note.startswith("Left out"))]))
    return Leaderboard(board)
