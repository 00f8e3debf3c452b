"""Summaries across datasets: for each task and track, every method's mean score and its pooled gap."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from natsort import natsorted

from benchbox.core.clips import Task
from benchbox.core.grouping import group_by
from benchbox.core.tasks import TASKS
from benchbox.experiments.tracks import TRACK_NAMES, track_name
from benchbox.leaderboard.comparability import dataset_numbers
from benchbox.leaderboard.compared_scores import compare_pooled_scores
from benchbox.leaderboard.entry_names import dataset_labels, track_title
from benchbox.leaderboard.rankings import Entry, Ranking, find_entry_index
from benchbox.leaderboard.significance import PooledGap, Verdict
from benchbox.leaderboard.tags import TAG_MEANINGS
from benchbox.registry.discovery import Registry
from benchbox.results.schema import Result

TASK_TITLES: dict[Task, str] = {"action": "Actions", "gait": "Gait", "shape": "Still shapes"}
# Why a table may be left out of the summaries. Each completes "Left out of the summary, because".
HAS_NO_RESULTS = "they have no results yet"
IS_PERTURBED = "they are scored on damaged masks"
IS_RERANKED = "their distances are reranked"
REPEATS_DATASET = "each dataset counts once, by its main table"
HAS_FEW_METHODS = "they have only one method, or fewer than half as many as another dataset"
IS_ONLY_DATASET = "no other dataset has results for their task and track"


@dataclass(frozen=True, eq=False)
class SummaryRow:
    """One method on the datasets of a summary. Only a method that is on all of them has a rank and means."""

    method: str
    """The descriptor's name, or the name that a suite gives the entry."""
    entries: dict[Ranking, Entry]
    """Its best entry in each table that it is in."""
    rank: int | None = None
    mean_score: float | None = None
    mean_rank: float | None = None
    pooled_gap: PooledGap | None = None
    """Its mean score less the reference row's. It is None for the reference row."""
    p_value: float | None = None
    """The pooled gap's p-value after Holm's correction."""
    verdict: Verdict = ""
    is_best: bool = False

    @property
    def tags(self) -> list[str]:
        """The tags that it has on any dataset."""
        return [tag for tag in TAG_MEANINGS if any(tag in entry.tags for entry in self.entries.values())]


@dataclass(frozen=True, eq=False)
class TaskSummary:
    """The methods of one task and track over several datasets, best first."""

    title: str
    task: Task
    track: str
    rankings: list[Ranking]
    """The main table of each dataset."""
    rows: list[SummaryRow]
    margin: float | None

    @property
    def reference(self) -> SummaryRow | None:
        """The row that gaps are measured from. It is None if no method is on all the datasets."""
        return next((row for row in self.rows if row.rank and row.pooled_gap is None), None)

    @property
    def dataset_names(self) -> list[str]:
        """A distinct heading for each of `rankings`."""
        return dataset_labels([ranking.first_result for ranking in self.rankings])

    @property
    def chance(self) -> float:
        return fmean(ranking.chance.score for ranking in self.rankings)


class TableSelection(NamedTuple):
    """Which tables the summaries pool, and why each of the others is left out."""

    pooled: list[list[Ranking]]
    """For each task and track, one table for each dataset."""
    left_out: dict[Ranking, str]


def main_table_priority(result: Result, *, follows_main_protocol: bool, method_count: int) -> tuple[int, ...]:
    """Return a sort key by which the main table of a dataset comes first. `result` is any result in the table."""
    has_default_protocol = result.protocol.name == TASKS[result.dataset.task].protocol
    return not follows_main_protocol, -method_count, len(result.dataset.where), not has_default_protocol


def main_table_of_each_dataset(rankings: Sequence[Ranking]) -> list[Ranking]:
    """Choose one table for each dataset: that of its suite's first protocol, and then that with the most methods."""

    def priority(ranking: Ranking) -> tuple[int, ...]:
        return main_table_priority(
            ranking.first_result,
            follows_main_protocol=ranking.follows_main_protocol,
            method_count=len(best_entry_by_method(ranking)),
        )

    numbers = dict(zip(rankings, dataset_numbers([ranking.first_result for ranking in rankings]), strict=True))
    main_tables = [min(tables, key=priority) for tables in group_by(rankings, numbers.__getitem__).values()]
    return natsorted(main_tables, key=lambda table: table.first_result.dataset.name)


def group_by_task_and_track(rankings: Sequence[Ranking]) -> list[list[Ranking]]:
    """Group tables whose scores may be pooled, in the order of the tasks and then of the tracks."""
    groups = group_by(rankings, lambda ranking: (ranking.first_result.dataset.task, track_name(ranking.first_result)))
    tracks = dict.fromkeys([*TRACK_NAMES, *(track for _, track in groups)])
    return [groups[task, track] for task in TASKS for track in tracks if (task, track) in groups]


def select_summary_tables(rankings: Sequence[Ranking]) -> TableSelection:
    """Decide which tables are pooled, so that each dataset counts once for its task and track."""
    left_out = {ranking: IS_RERANKED for ranking in rankings if ranking.first_result.rerank}
    left_out |= {ranking: IS_PERTURBED for ranking in rankings if ranking.first_result.perturb}
    pooled = []
    for tables in group_by_task_and_track([ranking for ranking in rankings if ranking not in left_out]):
        main_tables = main_table_of_each_dataset(tables)
        # Only methods that are in every table get a rank, so one small table would leave most without.
        method_counts = {table: len(best_entry_by_method(table)) for table in main_tables}
        fewest_allowed = max(max(method_counts.values()) / 2, 2)
        large_tables = [table for table in main_tables if method_counts[table] >= fewest_allowed]
        for table in tables:
            if table not in main_tables:
                left_out[table] = REPEATS_DATASET
            elif table not in large_tables:
                left_out[table] = HAS_FEW_METHODS
            elif len(large_tables) == 1:
                left_out[table] = IS_ONLY_DATASET
        if len(large_tables) > 1:
            pooled.append(large_tables)
    return TableSelection(pooled, left_out)


def method_name(entry: Entry) -> str:
    """Return the name by which a summary follows a method from one dataset to the next."""
    return entry.name.suite_name or entry.result.descriptor.name


def best_entry_by_method(ranking: Ranking) -> dict[str, Entry]:
    return {name: entries[0] for name, entries in group_by(ranking.entries, method_name).items()}


def find_entry(text: str | None, ranking: Ranking, registry: Registry, excluding: Entry | None = None) -> Entry | None:
    """Return the entry of a table that a user's name selects, or None if there is none."""
    entries = [entry for entry in ranking.entries if entry is not excluding]
    results, names = [entry.result for entry in entries], [entry.name for entry in entries]
    index = find_entry_index(text, results, names, registry, ranking.title)
    return None if index is None else entries[index]


def summarize_task(
    rankings: Sequence[Ranking], registry: Registry, reference: str | None = None, margin: float | None = None
) -> TaskSummary:
    """Pool one table for each dataset. Gaps are to the method that `reference` names, if that is in all of them."""
    entries_by_method: dict[str, dict[Ranking, Entry]] = {}
    reference_method = None
    for ranking in rankings:
        best_entries = best_entry_by_method(ranking)
        if reference_entry := find_entry(reference, ranking, registry):
            reference_method = method_name(reference_entry)
            best_entries[reference_method] = reference_entry
        for method, entry in best_entries.items():
            entries_by_method.setdefault(method, {})[ranking] = entry
    return summary_from_entries(rankings, entries_by_method, reference_method, margin)


def summary_from_entries(
    rankings: Sequence[Ranking],
    entries_by_method: dict[str, dict[Ranking, Entry]],
    reference: str | None,
    margin: float | None,
) -> TaskSummary:
    """Pool each method's entries. `reference` is a key of `entries_by_method`."""
    rows = summary_rows(entries_by_method, len(rankings), reference, margin)
    first_result = rankings[0].first_result
    task = first_result.dataset.task
    title = f"{TASK_TITLES[task]}, {track_title(first_result)}"
    return TaskSummary(title, task, track_name(first_result), list(rankings), rows, margin)


def summary_rows(
    entries_by_method: dict[str, dict[Ranking, Entry]], table_count: int, reference: str | None, margin: float | None
) -> list[SummaryRow]:
    """Rank the methods that are in every table by their mean score. The others follow, without a rank."""
    complete = sorted(method for method, entries in entries_by_method.items() if len(entries) == table_count)
    counts = [[entry.score.counts for entry in entries_by_method[method].values()] for method in complete]
    reference_index = complete.index(reference) if reference is not None and reference in complete else None
    pooled_scores = compare_pooled_scores(counts, reference_index, margin) if complete else []
    rows = [
        SummaryRow(
            method=method,
            entries=entries_by_method[method],
            rank=pooled.rank,
            mean_score=pooled.mean_score,
            mean_rank=fmean(entry.rank for entry in entries_by_method[method].values()),
            pooled_gap=pooled.gap,
            p_value=pooled.p_value,
            verdict=pooled.verdict,
            is_best=pooled.rank == 1 and len(complete) > 1,
        )
        for method, pooled in zip(complete, pooled_scores, strict=True)
    ]
    rows.sort(key=lambda row: row.rank or 0)
    incomplete = sorted(entries_by_method.keys() - complete)
    return rows + [SummaryRow(method, entries_by_method[method]) for method in incomplete]
