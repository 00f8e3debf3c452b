"""Accuracy, mean recall, their breakdowns and match curves, all derived from a result's predictions."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

from msgspec.structs import replace

from benchbox.core.clips import METADATA_KEYS, ClipInfo
from benchbox.core.grouping import group_by, in_natural_order
from benchbox.results import retrieval
from benchbox.results.schema import Prediction, Score, Scores, Tally

Level: TypeAlias = Literal["window", "clip"]
"""Whether a score counts windows or whole clips."""


class PredictedLabel(NamedTuple):
    """The label that was predicted for one clip, or for one of its windows."""

    clip: ClipInfo
    predicted: str | None

    @property
    def correct(self) -> bool:
        return self.predicted == self.clip.label

    @property
    def total(self) -> int:
        return 1


class ClipTally(NamedTuple):
    """How many of the predictions for one clip were correct, over all the splits that test it."""

    clip: ClipInfo
    correct: int
    total: int


def list_predicted_labels(
    clips: Sequence[ClipInfo], predictions: Iterable[Prediction], level: Level
) -> list[PredictedLabel]:
    """Pair every predicted label, of a clip or of a window, with its clip."""
    clip_of_name = {clip.name: clip for clip in clips}
    return [
        PredictedLabel(clip_of_name[prediction.clip], predicted)
        for prediction in predictions
        for predicted in (prediction.windows if level == "window" else [prediction.predicted])
    ]


def clip_tallies(clips: Sequence[ClipInfo], predictions: Sequence[Prediction], level: Level) -> list[ClipTally]:
    """Count the correct predictions for each clip that was a probe."""
    labels = {clip.name: clip.label for clip in clips}
    if level == "window":
        total: dict[str, int] = defaultdict(int)
        correct: dict[str, int] = defaultdict(int)
        for prediction in predictions:
            total[prediction.clip] += len(prediction.windows)
            correct[prediction.clip] += prediction.windows.count(labels[prediction.clip])
    else:
        total = Counter([prediction.clip for prediction in predictions])
        correct = Counter([each.clip for each in predictions if each.predicted == labels[each.clip]])
    return [ClipTally(clip, correct.get(clip.name, 0), total[clip.name]) for clip in clips if total.get(clip.name)]


def sum_tallies(tallies: Sequence[PredictedLabel | ClipTally]) -> Tally:
    correct, total = sum(map(attrgetter("correct"), tallies)), sum(map(attrgetter("total"), tallies))
    return Tally(correct, total, correct / total)


def tally_by(tallies: Iterable[PredictedLabel | ClipTally], field: str) -> dict[str, Tally]:
    """Sum the tallies for each value of a field of their clips, such as "subject", "label" or "view"."""
    groups = group_by(tallies, attrgetter(f"clip.{field}"))
    return in_natural_order({str(value): sum_tallies(group) for value, group in groups.items()})


def accuracy_and_mean_recall(tallies: Sequence[ClipTally]) -> Score:
    overall = sum_tallies(tallies)
    mean_recall = fmean(recall.accuracy for recall in tally_by(tallies, "label").values())
    return Score(overall.correct, overall.total, overall.accuracy, mean_recall)


def compute_scores(
    clips: Sequence[ClipInfo],
    predictions: Sequence[Prediction],
    *,
    excludes_own_subject: bool = True,
    per_clip: Sequence[ClipTally] = (),
) -> Scores:
    """Compute the overall scores. Those of rankings are included if the predictions have ranks.

    A caller that already has the `clip_tallies` of whole clips can save time by passing them as `per_clip`.
    """
    window_score = clip_score = accuracy_and_mean_recall(per_clip or clip_tallies(clips, predictions, "clip"))
    if any(prediction.windows != [prediction.predicted] for prediction in predictions):
        window_score = accuracy_and_mean_recall(clip_tallies(clips, predictions, "window"))
    ranked = [each for each in predictions if each.relevant or each.summary or each.gallery_ranks]
    retrieval_scores, gallery_ranking = None, None
    if any(prediction.relevant or prediction.summary for prediction in ranked):
        relevant_counts = retrieval.count_relevant(clips, excludes_own_subject=excludes_own_subject)
        retrieval_scores = retrieval.retrieval_scores(predictions, relevant_counts)
    if any(prediction.gallery_ranks for prediction in ranked):
        gallery_ranking = retrieval.gallery_ranking_scores(predictions)
    return Scores(window_score, clip_score, retrieval_scores, gallery_ranking)


def compute_breakdown(
    clips: Sequence[ClipInfo], predictions: Sequence[Prediction], *, by_view: bool, per_clip: Sequence[ClipTally] = ()
) -> dict[str, dict[str, Tally]]:
    """Tally the clips by each field that the dataset fills in, and with `by_view` also by pairs of views."""
    per_clip = per_clip or clip_tallies(clips, predictions, "clip")
    fields = [field for field in METADATA_KEYS if any(map(attrgetter(f"clip.{field}"), per_clip))]
    tallies = {field: tally_by(per_clip, field) for field in fields}
    if by_view:
        view_pairs = view_tallies(clips, predictions)
        for condition, tally in tallies.get("condition", {}).items():
            mean = fmean(pair.accuracy for key, pair in view_pairs.items() if key[0] == condition)
            tallies["condition"][condition] = replace(tally, mean_over_views=mean)
        tallies["views"] = in_natural_order(
            {
                f"{condition} {probe_view} > {gallery_view}".strip(): tally
                for (condition, probe_view, gallery_view), tally in view_pairs.items()
            }
        )
    return tallies


def view_tallies(clips: Sequence[ClipInfo], predictions: Iterable[Prediction]) -> dict[tuple[str, str, str], Tally]:
    """Tally the clips by condition, probe view and gallery view. The gallery view is the name of the split."""
    clip_of_name = {clip.name: clip for clip in clips}
    outcomes = defaultdict(list)
    for prediction in predictions:
        clip = clip_of_name[prediction.clip]
        outcomes[clip.condition, clip.view, prediction.split].append(prediction.predicted == clip.label)
    return {key: Tally(sum(correct), len(correct), sum(correct) / len(correct)) for key, correct in outcomes.items()}


def view_matrices(
    clips: Sequence[ClipInfo], predictions: Sequence[Prediction]
) -> dict[str, dict[str, dict[str, float]]]:
    """For a protocol that scores by view, return the clip accuracy by condition, probe view and gallery view."""
    matrices: dict[str, dict[str, dict[str, float]]] = {}
    for (condition, probe_view, gallery_view), tally in in_natural_order(view_tallies(clips, predictions)).items():
        matrices.setdefault(condition, {}).setdefault(probe_view, {})[gallery_view] = tally.accuracy
    return {condition: matrices[condition] for condition in order_conditions(matrices, clips)}


def order_conditions(conditions: Iterable[str], clips: Sequence[ClipInfo]) -> list[str]:
    """Put the condition of the published gallery first, as gait papers do. That is normal walking."""
    gallery_conditions = {clip.condition for clip in clips if clip.role == "gallery"}
    return sorted(conditions, key=lambda condition: condition not in gallery_conditions)


def format_percent(share: float) -> str:
    """Format a fraction as a percentage with one decimal. Only a perfect score is shown as 100.0%."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"


def confusion_counts(answers: Iterable[PredictedLabel]) -> Counter[tuple[str, str | None]]:
    """Count how often each true label got each predicted label."""
    return Counter((answer.clip.label, answer.predicted) for answer in answers)


def cumulative_match_curve(predictions: Sequence[Prediction], last_rank: int) -> list[float]:
    """Return the share of probes whose true class is among the first 1, 2, ... `last_rank` classes."""
    probes_at_rank = Counter(map(attrgetter("rank"), predictions))
    totals = itertools.accumulate(probes_at_rank[rank] for rank in range(1, last_rank + 1))
    return [total / len(predictions) for total in totals]
