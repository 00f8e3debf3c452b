"""Where a new method stands on existing boards: its rank on each dataset, and its pooled gap to one rival."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from benchbox.leaderboard.rankings import Entry, Ranking
from benchbox.leaderboard.significance import (
    Gap,
    PooledGap,
    Verdict,
    paired_gap,
    pairwise_verdict,
    pool_gaps,
    pooled_verdict,
)
from benchbox.leaderboard.task_summaries import (
    TaskSummary,
    find_entry,
    group_by_task_and_track,
    main_table_of_each_dataset,
    method_name,
    summary_from_entries,
)
from benchbox.registry.discovery import Registry


@dataclass(frozen=True, eq=False)
class Rival:
    """The method that a new one is held against."""

    name: str
    entries: dict[Ranking, Entry]
    adjusted_p_value: float | None = None
    """If it was chosen as the best of several methods, the p-value of its gap after Holm's correction."""


@dataclass(frozen=True, eq=False)
class Placement:
    """A new method on the datasets of one task and track."""

    summary: TaskSummary
    """All the methods on those datasets, with their gaps to the new one."""
    entries: dict[Ranking, Entry]
    """The new method's entry in the main table of each dataset."""
    rival: Rival | None

    @property
    def gaps(self) -> dict[Ranking, Gap]:
        """The new method's score less the rival's, in each table that has both."""
        rival_entries = self.rival.entries if self.rival else {}
        return {
            table: paired_gap(self.entries[table].score.counts, rival_entry.score.counts)
            for table, rival_entry in rival_entries.items()
        }

    @property
    def pooled_gap(self) -> PooledGap | None:
        return pool_gaps(list(self.gaps.values())) if self.rival else None

    @property
    def verdict(self) -> Verdict:
        """The verdict on the new method against the rival, which holds on these datasets."""
        if self.rival is None:
            return ""
        return pooled_verdict(list(self.gaps.values()), self.summary.margin, self.rival.adjusted_p_value)

    def verdict_on(self, table: Ranking) -> Verdict:
        """Return the verdict on one dataset. If the rival is on no other, that is the overall verdict."""
        gaps = self.gaps
        if table not in gaps:
            return ""
        return self.verdict if len(gaps) == 1 else pairwise_verdict(gaps[table], self.summary.margin)


def place_method(
    name: str, new_entries: Mapping[Ranking, Entry], registry: Registry, against: str | None, margin: float | None
) -> list[Placement]:
    """Place a method, given its entry in each table, for each task and track. By default the rival is the best."""
    placements = []
    for tables in group_by_task_and_track(list(new_entries)):
        entries = {table: new_entries[table] for table in main_table_of_each_dataset(tables)}
        other_methods = best_other_entries(entries)
        new_name = f"{name} (new)" if name in other_methods else name
        table_margins = {table.margin for table in entries}
        pooled_margin = table_margins.pop() if margin is None and len(table_margins) == 1 else margin
        summary = summary_from_entries(list(entries), {new_name: entries, **other_methods}, new_name, pooled_margin)
        rival = best_rival(summary, new_name) if against is None else named_rival(against, entries, registry)
        placements.append(Placement(summary, entries, rival))
    return placements


def best_other_entries(new_entries: Mapping[Ranking, Entry]) -> dict[str, dict[Ranking, Entry]]:
    """Return the best entry of each other method in each table."""
    entries_by_method: dict[str, dict[Ranking, Entry]] = {}
    for table, new_entry in new_entries.items():
        for entry in table.entries:
            if entry is not new_entry:
                entries_by_method.setdefault(method_name(entry), {}).setdefault(table, entry)
    return entries_by_method


def best_rival(summary: TaskSummary, new_name: str) -> Rival | None:
    """Return the other method with the highest mean score, among those that are on the most datasets."""
    others = [row for row in summary.rows if row.method != new_name]
    if not others:
        return None
    best = max(
        others, key=lambda row: (len(row.entries), fmean(entry.score.accuracy for entry in row.entries.values()))
    )
    if best.p_value is not None:
        return Rival(best.method, best.entries, best.p_value)
    # No other method is on every dataset, so the summary has no test. Bonferroni's correction stands in for Holm's.
    new_entries = next(row.entries for row in summary.rows if row.method == new_name)
    gaps = [paired_gap(new_entries[table].score.counts, entry.score.counts) for table, entry in best.entries.items()]
    p_value = pool_gaps(gaps).p_value
    return Rival(best.method, best.entries, None if p_value is None else p_value * len(others))


def named_rival(name: str, new_entries: Mapping[Ranking, Entry], registry: Registry) -> Rival | None:
    """Return the method that a user's name selects, or None if it is in none of the tables."""
    entries = {
        table: find_entry(name, table, registry, excluding=new_entry) for table, new_entry in new_entries.items()
    }
    present_entries = {table: entry for table, entry in entries.items() if entry is not None}
    return Rival(name, present_entries) if present_entries else None
