"""A board: all the tables that one suite's results give, or the summaries of several such boards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from benchbox.core.errors import unknown_name_error
from benchbox.core.grouping import as_list, group_by
from benchbox.experiments.suite_file import COLUMNS, Suite
from benchbox.experiments.tracks import track_name
from benchbox.leaderboard.rankings import Ranking, margin_as_fraction, rank_results
from benchbox.leaderboard.robustness_rankings import RobustnessRanking, rank_robustness
from benchbox.leaderboard.tags import with_development_flag
from benchbox.leaderboard.task_summaries import (
    HAS_NO_RESULTS,
    IS_PERTURBED,
    TaskSummary,
    find_entry,
    select_summary_tables,
    summarize_task,
)
from benchbox.registry.discovery import Registry
from benchbox.results.schema import Result

MAX_LISTED_TABLES = 30


@dataclass(frozen=True, eq=False)
class Board:
    """Everything that one leaderboard shows, computed but not yet laid out."""

    title: str
    description: str = ""
    notes: list[str] = field(default_factory=list)
    rankings: list[Ranking] = field(default_factory=list)
    """All its tables, including each level of a robustness ranking."""
    robustness_rankings: list[RobustnessRanking] = field(default_factory=list)
    task_summaries: list[TaskSummary] = field(default_factory=list)
    summary_only: bool = False
    """Whether only `task_summaries` are shown."""
    columns: Sequence[str] = COLUMNS
    confusion: Sequence[str] = ()
    """The names of the entries whose confusion matrices are drawn."""

    @property
    def is_perturbed(self) -> bool:
        return any(ranking.first_result.perturb for ranking in self.rankings)


def board_from_results(
    results: Sequence[Result],
    suite: Suite,
    registry: Registry,
    *,
    summary_only: bool = False,
    reference: str | None = None,
) -> Board:
    """Rank results under the options of a suite. `reference` names the entry that gaps are measured from."""
    flagged_results = [with_development_flag(result, registry) for result in results]
    rankings = rank_results(flagged_results, suite, registry, reference)
    if reference is not None:
        require_entry_exists(reference, rankings, registry)
    selection = select_summary_tables(rankings)
    margin = margin_as_fraction(suite.margin)
    summaries = [summarize_task(tables, registry, reference, margin) for tables in selection.pooled]
    notes = as_list(suite.notes)
    if summaries or summary_only:
        notes += left_out_notes({table.title: reason for table, reason in selection.left_out.items()})
    return Board(
        title=suite.title,
        description=suite.description,
        notes=notes,
        rankings=rankings,
        robustness_rankings=[] if summary_only else rank_robustness(rankings, suite, registry, reference),
        task_summaries=summaries,
        summary_only=summary_only,
        columns=COLUMNS if suite.columns is None else suite.columns,
        confusion=as_list(suite.confusion),
    )


def summary_board(boards: Mapping[str, Board], suite: Suite, reference: str | None = None) -> Board:
    """Summarize boards, given by the names of their folders. The notes say which are left out, and why.

    The boards' results are not merged, so the variants in a study do not join the main table of its dataset. Even the
    clean scores of a robustness board are left out, because its pipelines were made for damaged masks.
    """
    registry = Registry()
    candidates = [ranking for board in boards.values() if not board.is_perturbed for ranking in board.rankings]
    if reference is not None:
        require_entry_exists(reference, candidates, registry)
    selection = select_summary_tables(candidates)

    left_out: dict[str, str] = {}
    for name, board in boards.items():
        reasons = {table: selection.left_out[table] for table in board.rankings if table in selection.left_out}
        if not board.rankings:
            left_out[name] = HAS_NO_RESULTS
        elif board.is_perturbed:
            left_out[name] = IS_PERTURBED
        elif len(reasons) == len(board.rankings) and len(set(reasons.values())) == 1:
            left_out[name] = reasons[board.rankings[0]]
        else:
            left_out |= {f"{name} ({short_table_name(table, board)})": reason for table, reason in reasons.items()}
    margin = margin_as_fraction(suite.margin)
    return Board(
        title=suite.title,
        description=suite.description,
        notes=as_list(suite.notes) + left_out_notes(left_out),
        rankings=[table for tables in selection.pooled for table in tables],
        task_summaries=[summarize_task(tables, registry, reference, margin) for tables in selection.pooled],
        summary_only=True,
    )


def short_table_name(table: Ranking, board: Board) -> str:
    """Name a table by the properties in which the tables of its board differ."""

    def properties(ranking: Ranking) -> list[str]:
        result = ranking.first_result
        dataset = " ".join([result.dataset.name, *result.dataset.where])
        return [
            dataset,
            result.protocol.name,
            f"{track_name(result)} track",
            result.rerank.name if result.rerank else "",
        ]

    shared = set.intersection(*(set(properties(ranking)) for ranking in board.rankings))
    return ", ".join(text for text in properties(table) if text and text not in shared) or table.title


def left_out_notes(reasons_by_name: Mapping[str, str]) -> list[str]:
    """Say in one sentence for each reason which boards or tables the summaries leave out."""
    notes = []
    for reason, names in group_by(reasons_by_name, reasons_by_name.__getitem__).items():
        listed = "; ".join(names[:MAX_LISTED_TABLES]) + ("; ..." if len(names) > MAX_LISTED_TABLES else "")
        notes.append(f"Left out of the summary, because {reason}: {listed}.")
    return notes


def require_entry_exists(name: str, rankings: Sequence[Ranking], registry: Registry) -> None:
    """Raise `InputError` unless a user's name selects an entry in some table."""
    if not any(find_entry(name, ranking, registry) for ranking in rankings):
        raise unknown_name_error("entry", name, {entry.name.label for table in rankings for entry in table.entries})
