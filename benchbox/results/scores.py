"""Every score, derived from predictions."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias, get_args

from benchbox.core.clips import KEYS, ClipInfo
from benchbox.core.grouping import grouped, in_natural_order
from benchbox.results import retrieval
from benchbox.results.schema import Prediction, Score, Scores, Tally

Level: TypeAlias = Literal["window", "clip"]


class Answer(NamedTuple):
    """What was said of one clip or one window."""

    clip: ClipInfo
    split: str
    predicted: str | None

    @property
    def correct(self) -> bool:
        return self.predicted == self.clip.label


def answers(clips: Sequence[ClipInfo], predictions: Iterable[Prediction], level: Level) -> list[Answer]:
    named = {clip.name: clip for clip in clips}
    return [
        Answer(named[prediction.clip], prediction.split, predicted)
        for prediction in predictions
        for predicted in (prediction.windows if level == "window" else [prediction.predicted])
    ]


def tally(given: Sequence[Answer], *, over_views: bool = False) -> Tally:
    correct = sum(answer.correct for answer in given)
    mean = fmean(tally(pair).accuracy for pair in grouped(given, view_pair).values()) if over_views else None
    return Tally(correct, len(given), correct / len(given), mean)


def view_pair(answer: Answer) -> str:
    """A protocol that scores by view has a split per gallery view, named after it."""
    return f"{answer.clip.condition} {answer.clip.view} > {answer.split}".strip()


def tally_by(given: Iterable[Answer], key: str, *, over_views: bool = False) -> dict[str, Tally]:
    """A tally for each subject, label, view, condition or take."""
    groups = in_natural_order(grouped(given, lambda answer: str(getattr(answer.clip, key))))
    return {name: tally(group, over_views=over_views) for name, group in groups.items()}


def score(given: Sequence[Answer]) -> Score:
    whole = tally(given)
    mean_recall = fmean(recall.accuracy for recall in tally_by(given, "label").values())
    return Score(whole.correct, whole.total, whole.accuracy, mean_recall)


def scores(clips: Sequence[ClipInfo], predictions: Sequence[Prediction]) -> Scores:
    window, clip = (score(answers(clips, predictions, level)) for level in get_args(Level))
    ranked = any(prediction.relevant for prediction in predictions)
    return Scores(window, clip, retrieval.scores(clips, predictions) if ranked else None)


def breakdown(
    clips: Sequence[ClipInfo], predictions: Sequence[Prediction], *, by_view: bool
) -> dict[str, dict[str, Tally]]:
    """Clip tallies by each fact that the dataset states, and perhaps by pair of views."""
    given = answers(clips, predictions, "clip")
    tallies = {
        key: tally_by(given, key, over_views=by_view and key == "condition")
        for key in KEYS
        if any(getattr(answer.clip, key) for answer in given)
    }
    if by_view:
        tallies["views"] = {pair: tally(group) for pair, group in in_natural_order(grouped(given, view_pair)).items()}
    return tallies


def view_matrices(
    clips: Sequence[ClipInfo], predictions: Sequence[Prediction]
) -> dict[str, dict[str, dict[str, float]]]:
    """For a protocol that scores by view: the clip accuracy by condition, probe view and gallery view."""
    cells = grouped(answers(clips, predictions, "clip"), lambda one: (one.clip.condition, one.clip.view, one.split))
    found: dict[str, dict[str, dict[str, float]]] = {}
    for (condition, view, gallery), own in in_natural_order(cells).items():
        found.setdefault(condition, {}).setdefault(view, {})[gallery] = tally(own).accuracy
    return {condition: found[condition] for condition in in_order(found)}


def in_order(conditions: Iterable[str]) -> list[str]:
    """Gait papers put normal walking first."""
    return sorted(conditions, key=lambda name: name != "nm")


def percent(share: float) -> str:
    """To one decimal, and 100.0% only if nothing is wrong."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"


def confusion(given: Iterable[Answer]) -> Counter[tuple[str, str | None]]:
    """How often each true label got each prediction."""
    return Counter((answer.clip.label, answer.predicted) for answer in given)


def match_curve(predictions: Sequence[Prediction], ranks: int) -> list[float]:
    """The cumulative match curve: the share of probes whose true class is among the first 1, 2, ... `ranks`."""
    found = [prediction.rank for prediction in predictions if prediction.rank is not None]
    return [sum(rank <= limit for rank in found) / len(predictions) for limit in range(1, ranks + 1)]
