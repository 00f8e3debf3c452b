"""`benchbox.rank`: a leaderboard from results, or from result files."""

from collections.abc import Sequence
from pathlib import Path

from benchbox.core.arguments import validate_arguments
from benchbox.core.errors import InputError
from benchbox.core.grouping import as_list
from benchbox.experiments import suite_file
from benchbox.experiments.consistency import read_validated_result
from benchbox.experiments.suite_file import COLUMNS, Suite
from benchbox.leaderboard.development import with_development
from benchbox.leaderboard.ranking import rankings
from benchbox.publishing import folders
from benchbox.registry.discovery import Registry
from benchbox.rendering.board import Leaderboard
from benchbox.results import result_file
from benchbox.results.schema import Result


@validate_arguments
def rank(
    results: Result | str | Path | Sequence[Result | str | Path],
    *,
    suite: str | Path | None = None,
    summary: bool = False,
    confusion: str | Sequence[str] | None = None,
) -> Leaderboard:
    """Rank results, or result files and folders of them. A file that `verify` would not pass is refused.

    The title, notes, names, columns and published figures come from `suite`, by default a given folder's suite.toml.
    With `summary`, it holds only the tables across datasets. `confusion` names the entries whose confusion
    matrices are drawn.
    """
    given = as_list(results)
    paths = [Path(one) for one in given if not isinstance(one, Result)]
    if summary and len(given) == len(paths) == 1 and (paths[0] / folders.SUMMARY).is_file():
        stated = suite_file.read_suite(Path(suite or paths[0] / folders.SUMMARY))
        return with_tables(folders.summary_board(map(rank, folders.board_folders(paths[0])), stated))
    registry = Registry()
    found = [one for one in given if isinstance(one, Result)]
    found += [read_validated_result(path, registry) for path in result_file.find_result_files(paths)]
    if not found:
        raise InputError("there are no results to rank")
    found = [with_development(result, registry) for result in found]
    suites = [path / "suite.toml" for path in paths if (path / "suite.toml").is_file() and not summary]
    if suite:
        suites = [Path(suite)]
    if len({file.resolve() for file in suites}) > 1:
        raise InputError(
            f"several folders have a suite ({', '.join(map(str, suites))}); choose one with --suite, or give --summary"
        )
    stated = suite_file.read_suite(suites[0]) if suites else Suite()
    board = Leaderboard(
        stated.title,
        as_list(stated.notes),
        rankings(found, stated),
        only_overviews=summary,
        columns=COLUMNS if stated.columns is None else stated.columns,
        confusion=as_list(confusion or stated.confusion),
    )
    return with_tables(board)


def with_tables(board: Leaderboard) -> Leaderboard:
    if not board.sections:
        raise InputError("a summary needs results of several descriptors on several datasets, on one track")
    return board
