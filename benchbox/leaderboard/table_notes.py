"""The sentences under a table that say what its verdicts and tags mean, and what limits its results."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace

from benchbox.core.errors import abbreviated_list
from benchbox.experiments.suite_file import COLUMNS
from benchbox.experiments.tracks import track_components
from benchbox.leaderboard.compared_scores import ComparedScore
from benchbox.leaderboard.rankings import Ranking
from benchbox.leaderboard.robustness_rankings import RobustnessRanking
from benchbox.leaderboard.significance import Gap, PooledGap, Verdict, excludes_zero
from benchbox.leaderboard.tags import TAG_MEANINGS
from benchbox.leaderboard.task_summaries import TaskSummary
from benchbox.registry.spec import format_spec
from benchbox.results.notes import result_notes
from benchbox.results.schema import Result

VERDICT_MEANINGS: dict[Verdict, str] = {
    "best": "No entry has a higher score.",
    "reference": "Gaps are measured from this entry.",
    "ahead": "It is better, by a test at the 5% level that allows for the number of comparisons.",
    "likely ahead": "The interval of its gap is above zero, but it does not pass the stricter test for 'ahead'.",
    "equivalent": "The whole interval of its gap is within the margin.",
    "unclear": "The data does not show which is better. This is not a tie.",
    "likely behind": "The interval of its gap is below zero, but it does not pass the stricter test for 'behind'.",
    "behind": "It is worse, by a test at the 5% level that allows for the number of comparisons.",
}
ADVICE_TO_RUNNER = re.compile(r" (To get some|If that is (wrong|by chance)), .*")
"""The end of a result's note that tells whoever ran it what to type. A table's reader has no use for it."""
POOLING_NOTE = (
    "A pooled gap is the mean of the gaps on the datasets. Its 95% interval and its verdict hold on these datasets, "
    "and say nothing about others."
)
MIN_IMBALANCE = 1.5
"""A note gives the commonest class's share of the probes, if that is at least this many times the chance score."""


def verdict_notes(verdicts: Iterable[Verdict], margin: float | None) -> Iterator[str]:
    """Define each verdict that is used, except the two that explain themselves."""
    used = set(verdicts) - {"best", "reference"}
    for verdict, meaning in VERDICT_MEANINGS.items():
        if verdict in used:
            yield f"{verdict.capitalize()}: {meaning}"
    if used and margin is not None:
        yield f"The margin for 'equivalent' is {100 * margin:g} percentage points."


def shared_verdict_notes(gaps_and_verdicts: Iterable[tuple[Gap | PooledGap | None, Verdict]]) -> Iterator[str]:
    """Explain a verdict of "likely" beside an interval that holds zero, which comes from an entry of equal score."""
    for gap, verdict in gaps_and_verdicts:
        if verdict.startswith("likely") and gap is not None and not excludes_zero(gap):
            yield "Entries with equal scores share one verdict. It is 'likely' if any of their intervals excludes zero."
            return


def tag_notes(tag_lists: Iterable[Sequence[str]]) -> Iterator[str]:
    """Define each tag that is used."""
    used = {tag for tags in tag_lists for tag in tags}
    for tag, meaning in TAG_MEANINGS.items():
        if tag in used:
            yield f"({tag}) {meaning}"


def significance_notes(
    scores: Sequence[ComparedScore], result: Result, margin: float | None, columns: Collection[str]
) -> Iterator[str]:
    """Say whether the benchmark is too small for a test, and define the verdicts. `result` is any of the table's."""
    if not scores:
        return
    unit, units = result.unit_names
    unit_count = len(scores[0].counts.total)
    gaps = [score.gap for score in scores if score.gap]
    if unit_count == 1:
        yield f"One {unit} is too few for an interval or a test."
    elif gaps and all((gap.low, gap.high) == (-1, 1) for gap in gaps):
        yield f"{unit_count} {units} are too few to bound any gap."
    if "verdict" in columns:
        yield from verdict_notes((score.verdict for score in scores), margin)
        yield from shared_verdict_notes((score.gap, score.verdict) for score in scores)


def chance_note(ranking: Ranking) -> str:
    """Define the row for chance. If the classes are imbalanced, give the score of the commonest class as well."""
    result = ranking.first_result
    if result.scores.retrieval:
        return "Chance is the expected score of a random ranking, in which each query still finds itself."
    class_count = round(1 / ranking.chance.score)
    candidates = "people" if result.identifies_people else "classes"
    note = f"Chance is the expected score of a random guess among {class_count} {candidates}."
    commonest_share = max(tally.total for tally in result.breakdown["label"].values()) / result.scores.clip.total
    if commonest_share >= MIN_IMBALANCE * ranking.chance.score and not result.identifies_people:
        note += f" Always answering with the commonest class would score {commonest_share:.1%}."
    return note


def notes_on_results(labelled_results: Sequence[tuple[str, Result]], *, has_tags: bool = True) -> Iterator[str]:
    """Give each note of some results once, after the labels of those that have it, unless all have it.

    If the table `has_tags`, the notes that only repeat (dev) and (pretrained) are left out.
    """
    labels_by_note = defaultdict(list)
    for label, result in labelled_results:
        for note in result_notes(replace(result, developed_on_data=False, outside_data=[]) if has_tags else result):
            labels_by_note[ADVICE_TO_RUNNER.sub("", note)].append(label)
    for note, labels in labels_by_note.items():
        if len(labels) >= len(labelled_results):
            yield note
        else:
            yield f"{abbreviated_list(list(dict.fromkeys(labels)))}: {note}"


def ranking_notes(ranking: Ranking, columns: Collection[str] = COLUMNS) -> list[str]:
    """Return the notes for a ranking's table. `columns` has the keys of the columns that it shows."""
    entries = ranking.entries
    notes = list(significance_notes([entry.score for entry in entries], ranking.first_result, ranking.margin, columns))
    notes += tag_notes(entry.tags for entry in entries)
    notes.append(chance_note(ranking))
    if pipeline := track_components(ranking.first_result):
        notes.append(f"Every descriptor has the same pipeline: {', '.join(map(format_spec, pipeline))}.")
    notes += notes_on_results([(entry.name.label, entry.result) for entry in entries])
    return notes


def condition_notes(ranking: Ranking, condition: str) -> list[str]:
    """Return the notes for the table of one condition: the verdicts that the main table's notes do not define."""
    verdicts = {entry.condition_scores[condition].verdict for entry in ranking.entries}
    return list(verdict_notes(verdicts - {entry.score.verdict for entry in ranking.entries}, ranking.margin))


def robustness_notes(ranking: RobustnessRanking, columns: Collection[str] = COLUMNS) -> list[str]:
    """Return the notes for a robustness ranking's table. `columns` has the keys of the columns that it shows."""
    entries = ranking.entries
    mean_scores = [entry.mean_score for entry in entries if entry.mean_score]
    notes = list(significance_notes(mean_scores, entries[0].result, ranking.margin, columns))
    notes += tag_notes(entry.tags for entry in entries)
    notes.append(chance_note(ranking.levels[0]))
    if ranking.development_perturbations:
        tuned_on = ", ".join(ranking.development_perturbations)
        note = f"Some defaults were tuned on the perturbations marked (dev): {tuned_on}."
        if len(ranking.ranked_levels) < len(ranking.levels):
            note += " They do not count in the mean or the rank."
        notes.append(note)
    if unranked := [entry.name.label for entry in entries if entry.rank is None]:
        notes.append(f"These have no rank, because they lack some levels: {abbreviated_list(unranked)}.")

    results = [(entry.name.label, at_level.result) for entry in entries for at_level in entry.levels.values()]
    if len(results) < sum(len(level.entries) for level in ranking.levels):
        notes.append("Where a method has several results at one level, the worst counts.")
    # Some perturbations are meant to blank frames, so those need no note.
    notes += notes_on_results(
        [(label, replace(result, skipped=replace(result.skipped, blank_frames=0))) for label, result in results]
    )
    return notes


def summary_notes(summary: TaskSummary) -> list[str]:
    """Return the notes for a summary's table."""
    notes = [f"{POOLING_NOTE} The verdicts use Holm's correction."]
    notes += verdict_notes((row.verdict for row in summary.rows), summary.margin)
    notes += shared_verdict_notes((row.pooled_gap, row.verdict) for row in summary.rows)
    notes += tag_notes(row.tags for row in summary.rows)
    if any(row.rank is None for row in summary.rows):
        notes.append("A method that is not on every dataset has no overall rank.")
    notes.append(f"The tables that are pooled: {'; '.join(ranking.title for ranking in summary.rankings)}.")
    return notes
