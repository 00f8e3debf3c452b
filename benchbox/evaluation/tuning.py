"""Choosing among a grid inside each split, from its training clips alone."""

from collections.abc import Callable, Sequence

from benchbox.core.clips import ClipInfo, Task
from benchbox.core.components import Protocol
from benchbox.core.errors import InputError, PluginError
from benchbox.core.splits import Split
from benchbox.core.tasks import TASKS
from benchbox.evaluation.splitting import Clips, leave_out, positions, validate_splits
from benchbox.evaluation.voting import SplitEvaluation, WindowPredictions, vote
from benchbox.results import scores

FOLDS = 5


def inner_splits(protocol: Protocol, clips: Clips, split: Split, task: Task) -> tuple[Split, ...]:
    """Splits of one split's training clips that pose the same question as the protocol does."""
    inner = list((protocol.inner or folds)(clips, split, task))
    if not inner or not all(part.gallery and part.fit for part in inner):
        raise InputError(f"--tune: split {split.name!r} has too few training clips to split again")
    training = {*split.fit, *split.gallery} - {*split.probe}
    if not all(training.issuperset([*part.fit, *part.gallery, *part.probe]) for part in inner):
        raise PluginError(f"the inner splits of split {split.name!r} hold clips that it does not learn from")
    return tuple(
        validate_splits(inner, clips, shares_recordings=protocol.shares_recordings, retrieval=protocol.retrieval)
    )


def folds(clips: Clips, split: Split, task: Task) -> list[Split]:
    """The gallery's people dealt into folds; its recordings if people are the classes, or there is only one."""
    own = [clips[position] for position in split.gallery]
    groups = list(positions(own, lambda clip: clip.subject).values())
    if TASKS[task].identifies_people or len(groups) < 2:
        groups = list(positions(own, lambda clip: clip.recording).values())
    dealt = {str(fold): sum(groups[fold::FOLDS], ()) for fold in range(min(FOLDS, len(groups)))}
    return [part.within(split.gallery) for part in leave_out(own, dealt)]


def winners(
    clips: Sequence[ClipInfo],
    inner: Sequence[tuple[Split, ...]],
    candidates: Sequence[Callable[[Sequence[Split]], list[WindowPredictions]]],
) -> list[int]:
    """For each outer split, the candidate best on its inner splits: by bull's-eye, clips, windows and order."""
    distinct = list(dict.fromkeys(split for splits in inner for split in splits))
    merits: list[list[tuple[float, ...]]] = [[] for _ in inner]
    for predict in candidates:
        predictions = {
            split: vote(clips, split, found) for split, found in zip(distinct, predict(distinct), strict=True)
        }
        for merit, splits in zip(merits, inner, strict=True):
            score = scores.scores(clips, [prediction for split in splits for prediction in predictions[split]])
            bulls_eye = score.retrieval.bulls_eye if score.retrieval else 0
            merit.append((bulls_eye, score.clip.accuracy, score.window.accuracy))
    return [merit.index(max(merit)) for merit in merits]


def choose_best_candidates(
    clips: Sequence[ClipInfo],
    inner: Sequence[tuple[Split, ...]],
    candidates: Sequence[Callable[[Sequence[Split]], list[SplitEvaluation]]],
) -> list[int]:
    def windows(
        candidate: Callable[[Sequence[Split]], list[SplitEvaluation]],
    ) -> Callable[..., list[WindowPredictions]]:
        return lambda splits: [evaluation.window_predictions for evaluation in candidate(splits)]

    return winners(clips, inner, list(map(windows, candidates)))
