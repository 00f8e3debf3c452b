"""What the front page says of each task: which method is first on each track, and by how much."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from benchbox.core.grouping import group_by
from benchbox.core.terminal import count_with_noun
from benchbox.experiments.tracks import OWN
from benchbox.leaderboard.table_notes import tag_notes, verdict_notes
from benchbox.leaderboard.task_summaries import SummaryRow, TaskSummary
from benchbox.rendering.illustrations import task_illustration_svg
from benchbox.rendering.wording import (
    BULLS_EYE,
    TASK_DEFINITIONS,
    TASK_HEADINGS,
    measure_name,
)
from benchbox.results.scores import format_percent


class TrackAnswer(NamedTuple):
    summary: TaskSummary
    leader: SummaryRow
    measure: str
    mean_score: str
    comparison: str
    """Sentences that compare the leader with the other methods."""


class TaskAnswer(NamedTuple):
    heading: str
    task_definition: str
    illustration: str
    tracks: list[TrackAnswer]
    """The first is given in full, with its figure."""
    notes: list[str]


def task_answers(summaries: Sequence[TaskSummary]) -> list[TaskAnswer]:
    """Answer each task from its summaries. Their gaps must be measured from the best method."""
    answers = []
    with_leader = [summary for summary in summaries if summary.reference is not None]
    for task, task_summaries in group_by(with_leader, lambda summary: summary.task).items():
        # Whole systems come first, since they show the best score that a user can get.
        task_summaries.sort(key=lambda summary: summary.track != OWN)
        tracks = [track_answer(summary, in_full=index == 0) for index, summary in enumerate(task_summaries)]
        leading_summary = task_summaries[0]
        notes = []
        if any(ranking.first_result.scores.retrieval for ranking in leading_summary.rankings):
            notes.append(f"Bull's-eye: {BULLS_EYE}")
        notes += verdict_notes((row.verdict for row in leading_summary.rows), leading_summary.margin)
        notes += tag_notes(track.leader.tags for track in tracks)
        answers.append(
            TaskAnswer(TASK_HEADINGS[task], TASK_DEFINITIONS[task], task_illustration_svg(task), tracks, notes)
        )
    return answers


def track_answer(summary: TaskSummary, *, in_full: bool) -> TrackAnswer:
    leader = summary.reference
    assert leader is not None and leader.mean_score is not None
    rivals = [row for row in summary.rows if row.rank and row is not leader]
    sentences = [describe_lead(rivals[0])] if rivals else ["No other method has been run on all these datasets."]
    if in_full and len(rivals) > 1:
        verdict_counts = Counter("tied" if row.is_best else row.verdict for row in rivals)
        counted = ", ".join(f"{count} {verdict}" for verdict, count in verdict_counts.most_common())
        sentences.append(f"The verdicts on the {count_with_noun(len(rivals), 'other method')} are: {counted}.")
    if in_full:
        sentences.append(f"Guessing would score {format_percent(summary.chance)}.")
    measures = {measure_name(ranking.first_result) for ranking in summary.rankings}
    measure = measures.pop() if len(measures) == 1 else "score"
    return TrackAnswer(summary, leader, measure, format_percent(leader.mean_score), " ".join(sentences))


def describe_lead(runner_up: SummaryRow) -> str:
    """Say how far the best method is ahead of the next, and whether the datasets establish that."""
    gap = runner_up.pooled_gap
    assert gap is not None
    if runner_up.is_best:
        return f"It is tied with {runner_up.method}."
    lead = f"It leads the next method, {runner_up.method}, by {-100 * gap.gap:.1f} points"
    if gap.low is None or gap.high is None:
        return f"{lead}, but the datasets are too small for a test."
    lead += f" (95% interval {-100 * gap.high:.1f} to {-100 * gap.low:.1f})"
    if runner_up.verdict == "behind":
        return f"{lead}, which is significant on these datasets."
    if runner_up.verdict == "equivalent":
        return f"{lead}, so the two are equivalent on these datasets."
    if runner_up.verdict == "likely behind":
        return f"{lead}, which on these datasets is not significant once the number of comparisons is allowed for."
    return f"{lead}, which is not significant on these datasets."
