"""The data behind a page's dialogs: each entry's details, and the comparison of each pair of entries.

Every score and gap is computed and rounded here. The page's script only lays them out.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from natsort import natsorted

from benchbox.core.grouping import group_by
from benchbox.experiments import reproduction
from benchbox.leaderboard.comparability import benchmark_key, windows_key
from benchbox.leaderboard.compared_scores import (
    ComparedScore,
    count_by_field,
    count_by_unit,
    ranking_measure,
    uncompared_score,
)
from benchbox.leaderboard.rankings import Entry
from benchbox.leaderboard.robustness_rankings import RobustnessEntry, RobustnessRanking, perturbation_of
from benchbox.leaderboard.significance import paired_gap, pairwise_verdict
from benchbox.leaderboard.task_summaries import TaskSummary
from benchbox.registry.spec import format_spec
from benchbox.rendering import cells
from benchbox.rendering.board_tables import is_scored_by_view_pairs, shown_conditions
from benchbox.rendering.identifiers import Anchors
from benchbox.rendering.table import AnyEntry, Section
from benchbox.rendering.wording import measure_name, specs_in_words
from benchbox.results.schema import Result

MAX_COMPARABLE_ENTRIES = 50
"""How many of a table's entries can be compared on the page. The number of pairs grows with its square."""
WINDOW_MEASURE = "window accuracy"


@dataclass(frozen=True, eq=False)
class EntryDetails:
    """What the dialogs show of one entry. In a robustness ranking, it covers the ranked levels together."""

    entry: AnyEntry
    row_index: int
    level_entries: Sequence[Entry]
    """The entry itself, or its entry at each ranked level of perturbation."""
    perturbation_specs: Sequence[str]
    conditions: Sequence[str]
    margin: float | None

    @property
    def results(self) -> list[Result]:
        return [result for entry in self.level_entries for result in entry.results]

    @cached_property
    def score_by_measure(self) -> dict[str, ComparedScore]:
        """The scores that `benchbox compare` gives, and then those of the conditions."""
        entry, result = self.entry, self.entry.result
        if isinstance(entry, RobustnessEntry):
            return {f"{measure_name(result)}, mean over the levels": entry.mean_score} if entry.mean_score else {}
        scores = {measure_name(result): entry.score}
        if result.scores.retrieval:
            scores["top-1 accuracy"] = uncompared_score(count_by_unit(entry.results, "clip"))
        if result.has_several_windows:
            scores[WINDOW_MEASURE] = entry.window_score
        pooling = ", all views pooled" if is_scored_by_view_pairs(result) else ""
        return scores | {f"condition {name}{pooling}": entry.condition_scores[name] for name in self.conditions}

    @cached_property
    def windows_key(self) -> str:
        return windows_key(self.entry.result)

    @cached_property
    def confusion_counts(self) -> Counter[tuple[str, str | None]]:
        return count_confusions(self.results)

    def percents_by(self, field: str) -> dict[str, str]:
        """Return its formatted score for each value of a clip's field, such as each class."""
        counts = count_by_field(self.results, ranking_measure(self.entry.result), field)
        return {value: cells.percent_cell(correct / total).text for value, (correct, total) in counts.items()}

    def benchmark_key(self) -> Hashable:
        """Return a key that is equal for the entries that answered the same probes, on whatever track."""
        result = self.entry.result
        return benchmark_key(result), ranking_measure(result), frozenset(self.perturbation_specs)


def counts_windows_in_confusion(result: Result) -> bool:
    return not (result.identifies_people or result.still)


def confusion_counted_noun(result: Result) -> str:
    """Return what a result's confusion matrix counts, in the plural."""
    return "windows" if counts_windows_in_confusion(result) else f"{result.noun}s"


def count_confusions(results: Iterable[Result]) -> Counter[tuple[str, str | None]]:
    """Count how often each true class got each prediction, over all the results."""
    counts: Counter[tuple[str, str | None]] = Counter()
    for result in results:
        labels = {clip.name: clip.label for clip in result.clips}
        if counts_windows_in_confusion(result):
            counts.update((labels[probe.clip], label) for probe in result.predictions for label in probe.windows)
        else:
            counts.update([(labels[probe.clip], probe.predicted) for probe in result.predictions])
    return counts


def section_entry_details(section: Section) -> Iterator[EntryDetails]:
    if isinstance(section, TaskSummary):
        return
    if not isinstance(section, RobustnessRanking):
        for index, entry in enumerate(section.entries):
            yield EntryDetails(entry, index, [entry], [], shown_conditions(section), section.margin)
        return
    for index, robustness_entry in enumerate(section.entries):
        levels = [level for level in section.ranked_levels if level in robustness_entry.levels]
        levels = levels or list(robustness_entry.levels)
        level_entries = [robustness_entry.levels[level] for level in levels]
        specs = [format_spec(perturbation_of(level)) for level in levels]
        yield EntryDetails(robustness_entry, index, level_entries, specs, [], section.margin)


def dialog_data(sections: Iterable[Section], anchors: Anchors) -> list[dict[str, Any]]:
    """Return the JSON data of each benchmark, with all the entries that answered its probes."""
    all_details = [details for section in sections for details in section_entry_details(section)]
    return [benchmark_data(group, anchors) for group in group_by(all_details, EntryDetails.benchmark_key).values()]


def benchmark_data(all_details: Sequence[EntryDetails], anchors: Anchors) -> dict[str, Any]:
    result = all_details[0].entry.result
    labels = {label for details in all_details for pair in details.confusion_counts for label in pair}
    classes = natsorted(label for label in labels if label is not None)
    has_unanswered = None in labels
    percents_by_noun = {
        noun: [details.percents_by(field) for details in all_details] for field, noun in breakdown_nouns(result).items()
    }
    comparable = [
        details for details in all_details if details.score_by_measure and details.row_index < MAX_COMPARABLE_ENTRIES
    ]
    entries = []
    for index, details in enumerate(all_details):
        seeds = [seed_result.seed for seed_result in details.level_entries[0].results]
        entry = {
            "id": anchors[details.entry],
            "heading": specs_in_words(details.entry.name.label),
            "scores": [[measure, *format_score(score)] for measure, score in details.score_by_measure.items()],
            "seedCount": len(seeds),
            "breakdownPercents": [" ".join(percents[index].values()) for percents in percents_by_noun.values()],
            "command": reproduction.command_for_result(details.entry.result, details.perturbation_specs, seeds),
            **confusion_data(details.confusion_counts, classes, has_unanswered=has_unanswered),
        }
        if details in comparable and len(comparable) > 1:
            later_entries = comparable[comparable.index(details) + 1 :]
            entry["gapsToLaterEntries"] = [format_gaps(details, later) for later in later_entries]
        entries.append(entry)
    return {
        "entries": entries,
        "classes": classes,
        "hasUnanswered": has_unanswered,
        "confusionNoun": confusion_counted_noun(result),
        "unitNoun": result.unit_names[1],
        "breakdowns": [[noun, list(percents[0])] for noun, percents in percents_by_noun.items()],
    }


def confusion_data(
    counts: Counter[tuple[str, str | None]], classes: Sequence[str], *, has_unanswered: bool
) -> dict[str, Any]:
    """Return a confusion matrix in run-length code, with each class's recall."""
    index_by_class: dict[str | None, int] = {label: index for index, label in enumerate(classes)}
    index_by_class[None] = len(classes)
    column_count = len(classes) + has_unanswered
    count_by_cell, class_totals = {}, Counter[str]()
    for (true_class, predicted), count in counts.items():
        count_by_cell[index_by_class[true_class] * column_count + index_by_class[predicted]] = count
        class_totals[true_class] += count
    recalls = [counts[label, label] / class_totals[label] if class_totals[label] else None for label in classes]
    return {
        "confusionRuns": list(encode_zero_runs(count_by_cell)),
        "recalls": " ".join(cells.percent_cell(recall).text for recall in recalls),
    }


def encode_zero_runs(count_by_position: dict[int, int]) -> Iterator[int]:
    """Yield the counts in the order of their positions, with -n for each run of n positions without a count."""
    next_position = 0
    for position in sorted(count_by_position):
        if position > next_position:
            yield next_position - position
        yield count_by_position[position]
        next_position = position + 1


def breakdown_nouns(result: Result) -> dict[str, str]:
    """Return the fields of a clip by which scores are broken down, and what each is called."""
    if result.identifies_people:
        return {"subject": "person"}
    if result.splits.unit == "subject":
        return {"label": "class", "subject": result.unit_names[0]}
    return {"label": "class"}


def format_score(score: ComparedScore) -> list[str]:
    """Return the score, its counts, its interval, and its p-value against the table's reference entry."""
    p_value = ""
    if score.p_value is not None:
        p_value = "< 0.001" if score.p_value < 0.001 else f"{score.p_value:.2g}"
    cell = cells.score_cell(score)
    return [cell.text, cell.small_print, cells.interval_cell(score).text, p_value]


def format_gaps(first: EntryDetails, second: EntryDetails) -> str:
    """Compare two entries, in a line for each measure of the first. The line is empty if they cannot be compared.

    A line holds the first's gap to the second, its interval, the units won, tied and lost, and the verdict.
    """
    lines = []
    for measure, score in first.score_by_measure.items():
        has_other_windows = measure == WINDOW_MEASURE and first.windows_key != second.windows_key
        if has_other_windows or measure not in second.score_by_measure:
            lines.append("")
            continue
        gap = paired_gap(score.counts, second.score_by_measure[measure].counts)
        gap_cell, record = cells.gap_cell(gap), cells.won_tied_lost_cell(gap).text
        lines.append("|".join([gap_cell.text, gap_cell.small_print, record, pairwise_verdict(gap, first.margin)]))
    return "\n".join(lines)
