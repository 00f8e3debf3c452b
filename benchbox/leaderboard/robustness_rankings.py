"""Ranking methods by their mean score over many perturbations of one benchmark."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from natsort import natsorted

from benchbox.core.components import ComponentRecord
from benchbox.core.grouping import as_list, group_by
from benchbox.experiments.suite_file import Suite
from benchbox.leaderboard.chance import ChanceScores
from benchbox.leaderboard.comparability import benchmark_key, method_key, track_key
from benchbox.leaderboard.compared_scores import ComparedScore, compare_scores, count_by_unit, ranking_measure
from benchbox.leaderboard.entry_names import EntryName, name_entries, shortest_specs, table_titles
from benchbox.leaderboard.rankings import Entry, Ranking, find_entry_index
from benchbox.leaderboard.tags import best_of_grid_indices, result_tags
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import format_spec
from benchbox.results.schema import Result


@dataclass(frozen=True, eq=False)
class RobustnessEntry:
    """One method under the perturbations."""

    name: EntryName
    clean: Entry | None
    """Its entry in the table without perturbation."""
    levels: dict[Ranking, Entry]
    """Its entry in the table of each perturbation and level."""
    mean_score: ComparedScore | None
    """Its mean over the ranked levels. It is None if the method lacks one of them."""
    tags: list[str]

    @property
    def result(self) -> Result:
        return first_entry(self.levels).result

    @property
    def rank(self) -> int | None:
        return self.mean_score.rank if self.mean_score else None


@dataclass(frozen=True, eq=False)
class RobustnessRanking:
    """The methods that were run under several perturbations of one benchmark, best first."""

    title: str
    levels: list[Ranking]
    """One table for each perturbation and level."""
    ranked_levels: list[Ranking]
    """The levels that the mean score covers: those that nothing was tuned on, if there are any."""
    development_perturbations: list[str]
    """The names of the perturbations that defaults were tuned on."""
    entries: list[RobustnessEntry]

    @property
    def reference(self) -> RobustnessEntry | None:
        """The entry that gaps are measured from. It is None if no entry has all the ranked levels."""
        return next((entry for entry in self.entries if entry.mean_score and entry.mean_score.gap is None), None)

    @property
    def margin(self) -> float | None:
        return self.levels[0].margin

    @property
    def chance(self) -> ChanceScores:
        return self.levels[0].chance

    @property
    def perturbations(self) -> dict[str, dict[Ranking, str]]:
        """Each perturbation's levels from weak to strong, labelled by their parameters. Ranked ones come first."""
        labelled_levels = {}
        ranked_first = sorted(self.levels, key=lambda level: level not in self.ranked_levels)
        for name, levels in group_by(ranked_first, lambda level: perturbation_of(level).name).items():
            levels.sort(key=perturbation_strength)
            filters = [perturbation_of(level) for level in levels]
            specs = shortest_specs(filters) if len(filters) > 1 else [format_spec(filters[0])]
            labels = [spec.removeprefix(f"{name}:").removesuffix(".0") for spec in specs]
            labelled_levels[name] = dict(zip(levels, labels, strict=True))
        return labelled_levels


def perturbation_of(level: Ranking) -> ComponentRecord:
    perturbation = level.first_result.perturb
    assert perturbation is not None
    return perturbation


def perturbation_strength(level: Ranking) -> list[float]:
    """Return the numeric parameters of a table's perturbation, by which its levels are sorted."""
    return [value for value in perturbation_of(level).params.values() if isinstance(value, int | float)]


def first_entry(entries_by_level: dict[Ranking, Entry]) -> Entry:
    return next(iter(entries_by_level.values()))


def rank_robustness(
    rankings: Sequence[Ranking], suite: Suite, registry: Registry, reference: str | None = None
) -> list[RobustnessRanking]:
    """Make one robustness ranking for each benchmark and track that has several perturbed tables."""
    titles = dict(zip(rankings, table_titles([ranking.first_result for ranking in rankings]), strict=True))
    by_benchmark = group_by(rankings, lambda table: (benchmark_key(table.first_result), track_key(table.first_result)))
    robustness_rankings = []
    for tables in by_benchmark.values():
        levels = [table for table in tables if table.first_result.perturb]
        if len(levels) < 2:
            continue
        title = f"{titles[levels[0]]}, perturbed"
        present = {perturbation_of(level).name for level in levels}
        tuned_on = [name for name in as_list(suite.development_perturbations) if name in present]
        ranked_levels = [level for level in levels if perturbation_of(level).name not in tuned_on] or levels
        entries = rank_methods_over_levels(title, tables, ranked_levels, registry, reference)
        robustness_rankings.append(RobustnessRanking(title, levels, ranked_levels, tuned_on, entries))
    return robustness_rankings


def rank_methods_over_levels(
    title: str, tables: Sequence[Ranking], ranked_levels: Sequence[Ranking], registry: Registry, reference: str | None
) -> list[RobustnessEntry]:
    """Rank the methods of one benchmark's tables, clean and perturbed, by their mean over the ranked levels."""
    clean_entries: dict[str, Entry] = {}
    levels_by_method: dict[str, dict[Ranking, Entry]] = {}
    for table in tables:
        for entry in table.entries:  # They come best first, so the worst of a method's repeated results is kept.
            if table.first_result.perturb:
                levels_by_method.setdefault(method_key(entry.result), {})[table] = entry
            else:
                clean_entries[method_key(entry.result)] = entry

    methods = [levels_by_method[key] for key in sorted(levels_by_method)]
    complete = [method for method in methods if has_all_levels(method, ranked_levels)]
    methods = complete + [method for method in methods if not has_all_levels(method, ranked_levels)]
    results = [first_entry(method).result for method in methods]
    suite_names = [first_entry(method).name.suite_name for method in methods]
    names = name_entries(results, suite_names)

    # Every level has the same probes, so the accuracy of all their answers together is the mean over the levels.
    counts = [
        count_by_unit(
            [result for level in ranked_levels for result in method[level].results], ranking_measure(results[0])
        )
        for method in complete
    ]
    reference_index = find_entry_index(reference, results[: len(complete)], names[: len(complete)], registry, title)
    mean_scores = compare_scores(counts, reference_index, tables[0].margin) if complete else []
    ranks = [score.rank or 0 for score in mean_scores]
    best_of_grids = best_of_grid_indices(results[: len(complete)], suite_names[: len(complete)], ranks)
    entries = [
        RobustnessEntry(
            name=names[index],
            clean=clean_entries.get(method_key(result)),
            levels=methods[index],
            mean_score=mean_scores[index] if index < len(complete) else None,
            tags=(["grid"] if index in best_of_grids else []) + result_tags(result, registry),
        )
        for index, result in enumerate(results)
    ]
    return natsorted(entries, key=lambda entry: (entry.rank or len(entries) + 1, str(entry.name)))


def has_all_levels(entries_by_level: dict[Ranking, Entry], levels: Collection[Ranking]) -> bool:
    """Whether a method has an entry at each of these levels, and the same seeds in all of them."""
    if any(level not in entries_by_level for level in levels):
        return False
    return len({tuple(result.seed for result in entries_by_level[level].results) for level in levels}) == 1
