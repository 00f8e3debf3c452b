"""Grouping results into tables of comparable entries, and ranking each table."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from natsort import natsorted

from benchbox.core.errors import InputError, abbreviated_list
from benchbox.core.grouping import group_by
from benchbox.experiments.suite_file import PublishedScore, Suite
from benchbox.experiments.tracks import TRACK_NAMES, track_name
from benchbox.leaderboard import result_matching
from benchbox.leaderboard.chance import ChanceScores, chance_scores
from benchbox.leaderboard.comparability import benchmark_key, method_key, table_key, windows_key
from benchbox.leaderboard.compared_scores import (
    ComparedScore,
    compare_scores,
    count_by_unit,
    ranking_measure,
    tally_probes,
    uncompared_score,
    unit_counts_from_tallies,
)
from benchbox.leaderboard.entry_names import EntryName, name_entries, spec_with_code_digest, table_titles
from benchbox.leaderboard.significance import UnitCounts
from benchbox.leaderboard.tags import best_of_grid_indices, result_tags
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import format_spec
from benchbox.results import scores
from benchbox.results.schema import Result
from benchbox.runtime import cache


@dataclass(frozen=True, eq=False)
class Entry:
    """One row of a table: a method, with one result for each seed."""

    results: list[Result]
    name: EntryName
    score: ComparedScore
    """The score that it is ranked by: its accuracy on clips, or in retrieval its bull's-eye score."""
    window_score: ComparedScore
    condition_scores: dict[str, ComparedScore]
    """Its score on the probes of each condition, such as walking with a bag."""
    tags: list[str]
    seconds_per_frame: float | None
    """None unless it was timed on the table's machine."""

    @property
    def result(self) -> Result:
        return self.results[0]

    @property
    def rank(self) -> int:
        assert self.score.rank is not None
        return self.score.rank

    def mean_over_seeds(self, score_of_result: Callable[[Result], float]) -> float:
        return fmean(map(score_of_result, self.results))

    def answers(self, level: scores.Level) -> list[scores.PredictedLabel]:
        """Return its answer for each clip or for each window, under all seeds."""
        return [
            answer
            for result in self.results
            for answer in scores.list_predicted_labels(result.clips, result.predictions, level)
        ]

    def condition_accuracy(self, condition: str) -> float:
        """Return its accuracy in one condition. Across views this is the mean over pairs of views, as in papers."""
        tallies = [result.breakdown["condition"][condition] for result in self.results]
        return fmean(tally.accuracy if tally.mean_over_views is None else tally.mean_over_views for tally in tallies)


class PublishedAndMeasured(NamedTuple):
    """A published score, and the same score of the entry that repeats the experiment. Both are fractions."""

    published: float
    measured: float | None

    @property
    def difference(self) -> float | None:
        """The measured score less the published one."""
        return None if self.measured is None else self.measured - self.published


@dataclass(frozen=True, eq=False)
class PublishedRow:
    """The scores that someone else published for a table's benchmark. They are not ranked."""

    method: str
    source: str
    reference: str
    """The BibTeX entry of the source, or ""."""
    entry: Entry | None
    """The one entry that repeats the published experiment."""
    scores: dict[str, PublishedAndMeasured]
    """By the suite's keys: `clips`, `windows`, `mean_recall` and `bulls_eye`."""
    conditions: dict[str, PublishedAndMeasured]


@dataclass(frozen=True, eq=False)
class Ranking:
    """One table: the entries with the same data, splits, track, reranker and perturbation, best first."""

    title: str
    entries: list[Entry]
    reference: Entry
    """The entry that gaps are measured from."""
    margin: float | None
    """The equivalence margin, as a fraction."""
    chance: ChanceScores
    published: list[PublishedRow]
    machine: str | None
    """The machine on which most entries were timed."""
    follows_main_protocol: bool

    @property
    def first_result(self) -> Result:
        return self.entries[0].result

    @property
    def has_same_windows(self) -> bool:
        return len({windows_key(entry.result) for entry in self.entries}) == 1

    @property
    def has_window_scores(self) -> bool:
        return any(entry.result.has_several_windows for entry in self.entries)

    @property
    def has_published_mean_recall(self) -> bool:
        return any("mean_recall" in row.scores for row in self.published)

    def entries_by_condition(self, condition: str) -> list[Entry]:
        """Return the entries in the order of their scores in one condition."""
        return sorted(self.entries, key=lambda entry: -entry.condition_scores[condition].accuracy)


class MethodCounts(NamedTuple):
    """One method's results on one benchmark, with its answers counted for each score of its row."""

    results: list[Result]
    main: UnitCounts
    windows: UnitCounts
    conditions: dict[str, UnitCounts]


def rank_results(
    results: Iterable[Result], suite: Suite, registry: Registry, reference: str | None = None
) -> list[Ranking]:
    """Group results into tables and rank each. The order in which the results are given makes no difference.

    Gaps are measured from the entry that `reference` names, and from the best entry in a table that lacks it.
    """
    tables = list(group_by(distinct_results(results), table_key).values())
    rankings = []
    for title, table_results in zip(table_titles([table[0] for table in tables]), tables, strict=True):
        if perturbation := table_results[0].perturb:
            title += f", {spec_with_code_digest(perturbation)}"
        rankings.append(rank_table(title, table_results, suite, registry, reference))
    return rankings


def distinct_results(results: Iterable[Result]) -> list[Result]:
    """Sort results into the order of their tables, and drop repeats. Of two copies, one with a time is kept."""

    def table_order(result: Result) -> tuple[Any, ...]:
        dataset, track = result.dataset, track_name(result)
        return (
            dataset.name,
            len(dataset.where),
            " ".join(dataset.where),
            result.protocol.name,
            str(benchmark_key(result)),
            bool(result.rerank),
            TRACK_NAMES.index(track) if track in TRACK_NAMES else len(TRACK_NAMES),
            format_spec(result.perturb) if result.perturb else "",
            str(table_key(result)),
            result.seed,
            method_key(result),
        )

    def answers_digest(result: Result) -> str:
        answers = [(prediction.predicted, prediction.windows, prediction.relevant) for prediction in result.predictions]
        return cache.digest_key(answers)

    distinct = []
    runs = group_by(results, table_order)
    for order in natsorted(runs):
        repeats = runs[order]
        if len(repeats) > 1:  # Digests of whole results are slow, so they are computed only here.
            repeats.sort(key=lambda result: (result.timings.per_frame is None, cache.digest_key(result)))
            repeats = [copies[0] for copies in group_by(repeats, answers_digest).values()]
        distinct += repeats
    return distinct


def group_seeds_by_method(results: Sequence[Result]) -> list[list[Result]]:
    """Group results so that each group has one method and one result per seed. A repeated seed starts a new group."""
    occurrences: Counter[tuple[str, int]] = Counter()

    def entry_key(result: Result) -> Hashable:
        method = method_key(result)
        occurrences[method, result.seed] += 1
        return method, occurrences[method, result.seed]

    return list(group_by(results, entry_key).values())


def count_method_answers(results: list[Result], conditions: Sequence[str]) -> MethodCounts:
    measure = ranking_measure(results[0])
    tallies = [tally_probes(result, measure) for result in results]
    main = unit_counts_from_tallies(results, tallies)
    windows_equal_main = measure == "clip" and not any(result.has_several_windows for result in results)
    windows = main if windows_equal_main else count_by_unit(results, "window")
    by_condition = {condition: unit_counts_from_tallies(results, tallies, condition) for condition in conditions}
    return MethodCounts(results, main, windows, by_condition)


def rank_table(
    title: str, results: Sequence[Result], suite: Suite, registry: Registry, reference: str | None = None
) -> Ranking:
    """Rank results that all have the same `table_key`."""
    conditions = scores.order_conditions(results[0].breakdown.get("condition", {}), results[0].clips)
    methods = [count_method_answers(seeds, conditions) for seeds in group_seeds_by_method(results)]
    # This order does not depend on the other entries, so neither does the choice of a reference among equal leaders.
    methods = natsorted(methods, key=lambda method: format_spec(method.results[0].descriptor))
    methods.sort(key=lambda method: (-method.main.accuracy, -method.windows.accuracy))
    first_results = [method.results[0] for method in methods]
    suite_names = result_matching.names_given_by_suite(first_results, suite, registry)
    names = name_entries(first_results, suite_names)

    reference_index = find_entry_index(reference, first_results, names, registry, title)
    margin = margin_as_fraction(suite.margin)
    main_scores = compare_scores([method.main for method in methods], reference_index, margin)
    if len(set(map(windows_key, first_results))) == 1:
        window_scores = compare_scores([method.windows for method in methods], reference_index, margin)
    else:
        window_scores = [uncompared_score(method.windows) for method in methods]
    condition_scores = {
        condition: compare_scores([method.conditions[condition] for method in methods], reference_index, margin)
        for condition in conditions
    }

    machine = commonest_timing_machine(results)
    best_of_grids = best_of_grid_indices(first_results, suite_names, [score.rank or 0 for score in main_scores])
    entries = [
        Entry(
            results=methods[index].results,
            name=names[index],
            score=main_scores[index],
            window_score=window_scores[index],
            condition_scores={condition: condition_scores[condition][index] for condition in conditions},
            tags=(["grid"] if index in best_of_grids else []) + result_tags(result, registry),
            seconds_per_frame=result.timings.per_frame if result.timings.machine == machine else None,
        )
        for index, result in enumerate(first_results)
    ]
    published_scores = result_matching.published_scores_for_table(results[0], suite)
    return Ranking(
        title=title,
        entries=entries,
        reference=entries[reference_index or 0],
        margin=margin,
        chance=chance_scores(results[0]),
        published=[published_row(published, entries) for published in published_scores],
        machine=machine,
        follows_main_protocol=result_matching.follows_main_protocol(results[0], suite),
    )


def margin_as_fraction(points: float | None) -> float | None:
    """Convert an equivalence margin from the percentage points in which users give it."""
    if points is not None and not 0 < points < 100:
        raise InputError(f"the margin is in percentage points, and must be between 0 and 100; it is {points:g}")
    return None if points is None else points / 100


def find_entry_index(
    text: str | None, results: Sequence[Result], names: Sequence[EntryName], registry: Registry, table_title: str
) -> int | None:
    """Return the index of the one entry of a table that a user's name selects, or None if it selects none."""
    if text is None:
        return None
    indices = result_matching.indices_matching_name(text, results, names, registry)
    if len(indices) > 1:
        raise ambiguous_name_error(text, [names[index] for index in indices], table_title)
    return indices[0] if indices else None


def ambiguous_name_error(text: str, candidates: Sequence[EntryName], table_title: str) -> InputError:
    labels = abbreviated_list([repr(name.label) for name in candidates])
    return InputError(f"{text!r} fits {len(candidates)} entries on {table_title}; choose one of {labels}")


def commonest_timing_machine(results: Sequence[Result]) -> str | None:
    """Return the machine on which most results were timed, or None if none was timed."""
    machines = Counter(result.timings.machine for result in results if result.timings.per_frame is not None)
    return max(sorted(machines), key=machines.__getitem__, default=None)


def published_row(published: PublishedScore, entries: Sequence[Entry]) -> PublishedRow:
    """Pair each published score with the same score of the entry that repeats the experiment."""
    repeats = [entry for entry in entries if result_matching.repeats_published_experiment(entry.result, published)]
    repeat = repeats[0] if len(repeats) == 1 else None
    measured: dict[str, float] = {}
    measured_conditions: dict[str, float] = {}
    if repeat is not None:
        measured["clips"] = repeat.mean_over_seeds(lambda result: result.scores.clip.accuracy)
        measured["windows"] = repeat.window_score.accuracy
        measured["mean_recall"] = repeat.mean_over_seeds(lambda result: result.scores.window.mean_recall)
        if repeat.result.scores.retrieval:
            measured["bulls_eye"] = repeat.score.accuracy
        measured_conditions = {condition: repeat.condition_accuracy(condition) for condition in repeat.condition_scores}

    percents = {key: getattr(published, key) for key in ("clips", "windows", "mean_recall", "bulls_eye")}
    paired_scores = {
        key: PublishedAndMeasured(percent / 100, measured.get(key))
        for key, percent in percents.items()
        if percent is not None
    }
    paired_conditions = {
        condition: PublishedAndMeasured(percent / 100, measured_conditions.get(condition))
        for condition, percent in published.conditions.items()
    }
    return PublishedRow(
        published.method, published.source, published.reference, repeat, paired_scores, paired_conditions
    )
