"""Ranking results, with intervals and tests by person, for the terminal, a paper and the web."""

from collections.abc import Sequence
from pathlib import Path

from benchbox.core.arguments import checked
from benchbox.core.errors import InputError
from benchbox.core.grouping import listed
from benchbox.experiments import suite_file
from benchbox.experiments.suite_file import Suite
from benchbox.experiments.verification import mismatches
from benchbox.leaderboard.board import Leaderboard
from benchbox.leaderboard.ranking import rankings
from benchbox.registry.discovery import Registry
from benchbox.results import result_file
from benchbox.results.schema import Result

__all__ = ["Leaderboard", "rank"]


@checked
def rank(
    results: Result | str | Path | Sequence[Result | str | Path], *, suite: str | Path | None = None
) -> Leaderboard:
    """Rank results, or result files and folders of them. A file that `verify` would not pass is refused.

    The title, notes and published figures come from `suite`, by default the suite.toml in a given folder.
    """
    given = listed(results)
    paths = [Path(one) for one in given if not isinstance(one, Result)]
    registry = Registry()
    found = [one for one in given if isinstance(one, Result)]
    found += [sound(path, registry) for path in result_file.find(paths)]
    if not found:
        raise InputError("there are no results to rank")
    suites = [Path(suite)] if suite else [file for path in paths if (file := path / "suite.toml").is_file()]
    if len({file.resolve() for file in suites}) > 1:
        raise InputError(f"several folders have a suite ({', '.join(map(str, suites))}); choose one with --suite")
    stated = suite_file.read(suites[0]) if suites else Suite()
    return Leaderboard(stated.title, listed(stated.notes), rankings(found, stated))


def sound(path: Path, registry: Registry) -> Result:
    result = result_file.read(path)
    if found := mismatches(result, registry):
        raise InputError(f"{path} cannot be ranked: {'; '.join(found)}")
    return result
