"""Every score, derived from predictions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias, get_args

from msgspec.structs import replace

from benchbox.core.clips import METADATA_KEYS, ClipInfo
from benchbox.core.grouping import group_by, in_natural_order
from benchbox.results import retrieval
from benchbox.results.schema import Prediction, Score, Scores, Tally

Level: TypeAlias = Literal["window", "clip"]


class Answer(NamedTuple):
    """What was said of one clip or one window."""

    clip: ClipInfo
    predicted: str | None

    @property
    def correct(self) -> bool:
        return self.predicted == self.clip.label

    @property
    def total(self) -> int:
        return 1


class ClipTally(NamedTuple):
    """How many of the answers about one clip were right, over all splits."""

    clip: ClipInfo
    correct: int
    total: int


def answers(clips: Sequence[ClipInfo], predictions: Iterable[Prediction], level: Level) -> list[Answer]:
    named = {clip.name: clip for clip in clips}
    return [
        Answer(named[prediction.clip], predicted)
        for prediction in predictions
        for predicted in (prediction.windows if level == "window" else [prediction.predicted])
    ]


def clip_tallies(clips: Sequence[ClipInfo], predictions: Sequence[Prediction], level: Level) -> list[ClipTally]:
    """A mark for each clip that was a probe."""
    labels = {clip.name: clip.label for clip in clips}
    if level == "window":
        asked = [one.clip for one in predictions for _ in one.windows]
        right = [one.clip for one in predictions for said in one.windows if said == labels[one.clip]]
    else:
        asked = [one.clip for one in predictions]
        right = [one.clip for one in predictions if one.predicted == labels[one.clip]]
    correct, total = Counter(right), Counter(asked)
    return [ClipTally(clip, correct[clip.name], total[clip.name]) for clip in clips if clip.name in total]


def tally(given: Sequence[Answer | ClipTally]) -> Tally:
    correct, total = sum(one.correct for one in given), sum(one.total for one in given)
    return Tally(correct, total, correct / total)


def tally_by(given: Iterable[Answer | ClipTally], key: str) -> dict[str, Tally]:
    """A tally for each subject, label, view, condition or take."""
    groups = in_natural_order(group_by(given, lambda one: str(getattr(one.clip, key))))
    return {name: tally(group) for name, group in groups.items()}


def score(given: Sequence[ClipTally]) -> Score:
    whole = tally(given)
    mean_recall = fmean(recall.accuracy for recall in tally_by(given, "label").values())
    return Score(whole.correct, whole.total, whole.accuracy, mean_recall)


def scores(clips: Sequence[ClipInfo], predictions: Sequence[Prediction]) -> Scores:
    window, clip = (score(clip_tallies(clips, predictions, level)) for level in get_args(Level))
    ranked = any(prediction.relevant for prediction in predictions)
    return Scores(window, clip, retrieval.scores(clips, predictions) if ranked else None)


def breakdown(
    clips: Sequence[ClipInfo], predictions: Sequence[Prediction], *, by_view: bool
) -> dict[str, dict[str, Tally]]:
    """Clip tallies by each fact that the dataset states, and perhaps by pair of views."""
    given = clip_tallies(clips, predictions, "clip")
    tallies = {key: tally_by(given, key) for key in METADATA_KEYS if any(getattr(mark.clip, key) for mark in given)}
    if by_view:
        pairs = view_tallies(clips, predictions)
        for condition, whole in tallies.get("condition", {}).items():
            mean = fmean(pair.accuracy for (own, _, _), pair in pairs.items() if own == condition)
            tallies["condition"][condition] = replace(whole, mean_over_views=mean)
        tallies["views"] = in_natural_order(
            {f"{condition} {view} > {gallery}".strip(): pair for (condition, view, gallery), pair in pairs.items()}
        )
    return tallies


def view_tallies(clips: Sequence[ClipInfo], predictions: Iterable[Prediction]) -> dict[tuple[str, str, str], Tally]:
    """By condition, probe view and gallery view. A protocol that scores by view names a split after the last."""
    named = {clip.name: clip for clip in clips}
    outcomes = defaultdict(list)
    for prediction in predictions:
        clip = named[prediction.clip]
        outcomes[clip.condition, clip.view, prediction.split].append(prediction.predicted == clip.label)
    return {pair: Tally(sum(right), len(right), fmean(right)) for pair, right in outcomes.items()}


def view_matrices(
    clips: Sequence[ClipInfo], predictions: Sequence[Prediction]
) -> dict[str, dict[str, dict[str, float]]]:
    """For a protocol that scores by view: the clip accuracy by condition, probe view and gallery view."""
    found: dict[str, dict[str, dict[str, float]]] = {}
    for (condition, view, gallery), pair in in_natural_order(view_tallies(clips, predictions)).items():
        found.setdefault(condition, {}).setdefault(view, {})[gallery] = pair.accuracy
    return {condition: found[condition] for condition in order_conditions(found, clips)}


def order_conditions(conditions: Iterable[str], clips: Sequence[ClipInfo]) -> list[str]:
    """Gait papers put first the condition of the published gallery, which is normal walking."""
    enrolled = {clip.condition for clip in clips if clip.role == "gallery"}
    return sorted(conditions, key=lambda name: name not in enrolled)


def format_percent(share: float) -> str:
    """To one decimal, and 100.0% only if nothing is wrong."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"


def confusion_counts(given: Iterable[Answer]) -> Counter[tuple[str, str | None]]:
    """How often each true label got each prediction."""
    return Counter((answer.clip.label, answer.predicted) for answer in given)


def cumulative_match_curve(predictions: Sequence[Prediction], ranks: int) -> list[float]:
    """The cumulative match curve: the share of probes whose true class is among the first 1, 2, ... `ranks`."""
    found = [prediction.rank for prediction in predictions if prediction.rank is not None]
    return [sum(rank <= limit for rank in found) / len(predictions) for limit in range(1, ranks + 1)]
