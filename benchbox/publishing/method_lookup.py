"""Finding two methods by their names among many results, and pairing them on each dataset that both were run on."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from benchbox.core.errors import InputError, abbreviated_list, unknown_name_error
from benchbox.core.grouping import as_list, group_by
from benchbox.core.tasks import TASKS
from benchbox.experiments.suite_file import Suite
from benchbox.experiments.tracks import OWN, TRACK_NAMES, recorded_track_name, track_name
from benchbox.leaderboard import result_matching
from benchbox.leaderboard.comparability import dataset_numbers, method_key, table_key
from benchbox.leaderboard.compared_scores import count_by_unit, ranking_measure
from benchbox.leaderboard.entry_names import EntryName, name_entries, table_titles
from benchbox.leaderboard.rankings import ambiguous_name_error, distinct_results, group_seeds_by_method
from benchbox.leaderboard.significance import Gap, UnitCounts, paired_gap
from benchbox.leaderboard.tags import result_tags, with_development_flag
from benchbox.leaderboard.task_summaries import main_table_priority
from benchbox.publishing.board_loading import StoredResult, garbage_collection_paused, list_results
from benchbox.registry.discovery import Registry
from benchbox.results.schema import Result


@dataclass(frozen=True, eq=False)
class TableMethod:
    """One method in one table, with a result for each seed."""

    name: EntryName
    results: list[Result]
    tags: list[str]

    @cached_property
    def counts(self) -> UnitCounts:
        return count_by_unit(self.results, ranking_measure(self.results[0]))


@dataclass(frozen=True, eq=False)
class MergedTable:
    """The methods that share a table, from whichever folders their results came."""

    methods: list[TableMethod]
    suites: list[Suite]
    descriptor_count: int
    """How many descriptors have results for this table, including those that were not read."""

    @property
    def result(self) -> Result:
        return self.methods[0].results[0]


class MethodPair(NamedTuple):
    """The two methods that are compared, in one table."""

    first: TableMethod
    second: TableMethod

    @property
    def result(self) -> Result:
        """One of the results, for what they all share: the dataset, the protocol and the track."""
        return self.first.results[0]

    @property
    def gap(self) -> Gap:
        return paired_gap(self.first.counts, self.second.counts)

    @property
    def descriptions(self) -> list[str]:
        """Each method's SPECs, with the parameters in which the two differ. A track's pipeline is left out."""
        names = name_entries([method.results[0] for method in self])
        return [str(name) if self.result.track == OWN else name.descriptor for name in names]


class Pairing(NamedTuple):
    """Two methods on one track, paired once for each dataset."""

    track: str
    pairs: list[MethodPair]
    suite_margin: float | None
    """The margin in percentage points, if the suites of all the tables declare the same one."""
    left_out_notes: list[str]


def pair_methods_by_name(
    names: tuple[str, str], sources: Sequence[Result | str | Path], *, track: str | None, task: str | None
) -> Pairing:
    """Find two methods among results, and pair them in the main table of each dataset.

    Without a `track`, the one on which they share the most datasets is used.
    """
    registry = Registry()
    candidates = select_candidates(list_results(sources), track, task)
    with garbage_collection_paused():
        tables = load_tables_mentioning(names, candidates, registry)
    tables = [table for table in tables if track in (None, table.result.track, track_name(table.result))]

    first_matches, second_matches = (methods_matching_name(name, tables, registry) for name in names)
    for name, matches in zip(names, (first_matches, second_matches), strict=True):
        if not matches:
            raise unknown_name_error("method", name, known_method_names(candidates, tables))
    shared_tables = [table for table in first_matches if table in second_matches]
    if not shared_tables:
        first_titles, second_titles = (summarize_titles(matches) for matches in (first_matches, second_matches))
        raise InputError(
            f"{names[0]!r} and {names[1]!r} have no results with the same data, splits and track. "
            f"The first was run on {first_titles}. The second was run on {second_titles}"
        )

    main_tables_by_track = {
        recorded_track: main_table_of_each_dataset(on_track)
        for recorded_track, on_track in group_by(shared_tables, lambda table: table.result.track).items()
    }
    tracks = sorted(main_tables_by_track, key=lambda name: (-len(main_tables_by_track[name]), track_position(name)))
    main_tables = main_tables_by_track[tracks[0]]
    pairs = [
        MethodPair(only_method(names[0], first_matches[table]), only_method(names[1], second_matches[table]))
        for table in main_tables
    ]
    if all(pair.first is pair.second for pair in pairs):
        raise InputError(f"{names[0]!r} and {names[1]!r} are the same method: {pairs[0].first.name}")

    notes = notes_on_unused_tables(main_tables, shared_tables, [*first_matches, *second_matches])
    if len(tracks) > 1:
        notes.append(f"Both were also run on other tracks, which --track selects: {', '.join(tracks[1:])}.")
    track_versions = {track_name(table.result) for table in main_tables}
    shown_track = track_versions.pop() if len(track_versions) == 1 else tracks[0]
    return Pairing(shown_track, pairs, margin_declared_for_all(main_tables), notes)


def select_candidates(
    stored_results: Sequence[StoredResult], track: str | None, task: str | None
) -> list[StoredResult]:
    """Keep the results of a track and a task, and leave out those that are perturbed or reranked."""
    if track is not None and track not in TRACK_NAMES:
        raise unknown_name_error("track", str(track), TRACK_NAMES)
    if task is not None and task not in TASKS:
        raise unknown_name_error("task", str(task), TASKS)
    candidates = [
        stored
        for stored in stored_results
        if not (stored.heading.perturb or stored.heading.rerank)
        and (track is None or stored.heading.track == recorded_track_name(track))
        and task in (None, stored.heading.dataset.task)
    ]
    if not candidates:
        flags = "".join(f" --{flag} {value}" for flag, value in (("track", track), ("task", task)) if value)
        selection = f" with{flags}" if flags else ""
        raise InputError(f"there are no results to compare{selection}; perturbed and reranked results are not used")
    return candidates


def may_have_name(stored: StoredResult, names: Sequence[str]) -> bool:
    """Whether a name, or the experiment of that name, mentions a result's descriptor. This spares reading most."""
    texts = list(names)
    for experiment, flags in zip(stored.suite.experiment, stored.suite.experiments(), strict=False):
        if experiment.name and any(name.startswith(experiment.name) for name in names):
            texts += as_list(flags.get("descriptor"))
    return any(all(part in text for part in stored.heading.descriptor.name.split("+")) for text in texts)


def load_tables_mentioning(
    names: Sequence[str], candidates: Sequence[StoredResult], registry: Registry
) -> list[MergedTable]:
    """Read the results that the names may refer to, and group them into tables and methods."""
    results: list[Result] = []
    suites_by_table: dict[Hashable, list[Suite]] = {}
    suite_names: dict[Hashable, str] = {}
    mentioned = [stored for stored in candidates if may_have_name(stored, names)]
    for same_suite in group_by(mentioned, lambda stored: id(stored.suite)).values():
        suite = same_suite[0].suite
        suite_results = [with_development_flag(stored.load(registry), registry) for stored in same_suite]
        given_names = result_matching.names_given_by_suite(suite_results, suite, registry)
        for result, suite_name in zip(suite_results, given_names, strict=True):
            suites_by_table.setdefault(table_key(result), []).append(suite)
            key = table_key(result), method_key(result)
            if suite_name and suite_names.get(key) not in names:  # Two suites may give one method different names.
                suite_names[key] = suite_name
        results += suite_results

    tables = []
    for table, table_results in group_by(distinct_results(results), table_key).items():
        seeds_by_method = group_seeds_by_method(table_results)
        first_results = [seeds[0] for seeds in seeds_by_method]
        given_names = [suite_names.get((table, method_key(result)), "") for result in first_results]
        methods = [
            TableMethod(name, seeds, result_tags(seeds[0], registry))
            for name, seeds in zip(name_entries(first_results, given_names), seeds_by_method, strict=True)
        ]
        tables.append(MergedTable(methods, suites_by_table[table], count_descriptors(first_results[0], candidates)))
    return tables


def count_descriptors(result: Result, candidates: Iterable[StoredResult]) -> int:
    """Count the descriptors that were run with the data, protocol and track of a result."""
    headings = (stored.heading for stored in candidates)
    return len(
        {
            heading.descriptor.name
            for heading in headings
            if (heading.dataset, heading.protocol, heading.track) == (result.dataset, result.protocol, result.track)
        }
    )


def methods_matching_name(
    name: str, tables: Sequence[MergedTable], registry: Registry
) -> dict[MergedTable, list[TableMethod]]:
    """Return the methods that a name selects in each table that has any."""
    matches = {}
    for table in tables:
        results, entry_names = (
            [method.results[0] for method in table.methods],
            [method.name for method in table.methods],
        )
        if indices := result_matching.indices_matching_name(name, results, entry_names, registry):
            matches[table] = [table.methods[index] for index in indices]

    def is_exact_match(method: TableMethod) -> bool:
        if method.name.suite_name and name.startswith(method.name.suite_name):
            return True
        return result_matching.other_parameters_are_defaults(name, method.results[0], registry)

    # If some table has the descriptor with its default parameters, a variant elsewhere does not stand in for it.
    return {table: methods for table, methods in matches.items() if is_exact_match(methods[0])} or matches


def only_method(name: str, matches: Sequence[TableMethod]) -> TableMethod:
    """Return the one method that a name selects in a table, or raise `InputError` if it selects several."""
    if len(matches) > 1:
        [title] = table_titles(matches[0].results[:1])
        raise ambiguous_name_error(name, [method.name for method in matches], title)
    return matches[0]


def known_method_names(candidates: Sequence[StoredResult], tables: Sequence[MergedTable]) -> set[str]:
    """Return the names to suggest in place of one that selects nothing."""
    names = {stored.heading.descriptor.name for stored in candidates}
    names |= {experiment.name for stored in candidates for experiment in stored.suite.experiment if experiment.name}
    return names | {method.name.label for table in tables for method in table.methods}


def summarize_titles(tables: Iterable[MergedTable]) -> str:
    return abbreviated_list([f"'{title}'" for title in table_titles([table.result for table in tables])], 3)


def track_position(name: str) -> int:
    return TRACK_NAMES.index(name) if name in TRACK_NAMES else len(TRACK_NAMES)


def main_table_of_each_dataset(tables: Sequence[MergedTable]) -> list[MergedTable]:
    """Choose one table for each dataset, as a summary does. Each task uses only its newest version of the track."""

    def priority(table: MergedTable) -> tuple[int, ...]:
        suites = [suite for suite in table.suites if suite != Suite()] or [Suite()]
        is_main = any(result_matching.follows_main_protocol(table.result, suite) for suite in suites)
        return main_table_priority(table.result, follows_main_protocol=is_main, method_count=table.descriptor_count)

    main_tables = []
    for task in TASKS:
        by_version = group_by(
            (table for table in tables if table.result.dataset.task == task), lambda table: track_name(table.result)
        )
        if by_version:
            newest = by_version[min(by_version, key=track_position)]
            numbers = dict(zip(newest, dataset_numbers([table.result for table in newest]), strict=True))
            main_tables += [
                min(same_dataset, key=priority) for same_dataset in group_by(newest, numbers.__getitem__).values()
            ]
    return main_tables


def notes_on_unused_tables(
    main_tables: Sequence[MergedTable], shared_tables: Sequence[MergedTable], matching_tables: Sequence[MergedTable]
) -> list[str]:
    """Say which tables of the chosen track are not pooled, and why."""
    track = main_tables[0].result.track
    unused = [
        table for table in dict.fromkeys(matching_tables) if table.result.track == track and table not in main_tables
    ]
    used_datasets = {table.result.dataset.name for table in main_tables}
    notes = []
    if repeats := [table for table in unused if table in shared_tables]:
        titles = "; ".join(table_titles([table.result for table in repeats]))
        notes.append(
            f"Left out, because each dataset counts once and each task has one version of the track: {titles}."
        )
    if unpaired := {table.result.dataset.name for table in unused if table not in shared_tables} - used_datasets:
        notes.append(f"Left out, because they share no table there: {', '.join(sorted(unpaired))}.")
    return notes


def margin_declared_for_all(tables: Sequence[MergedTable]) -> float | None:
    """Return the margin that each table has from a suite, or None if they do not all have the same one."""
    margins = [{suite.margin for suite in table.suites if suite.margin is not None} for table in tables]
    if len(margins[0]) == 1 and all(margin == margins[0] for margin in margins):
        return margins[0].pop()
    return None
