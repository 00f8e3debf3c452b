"""Nested cross-validation: choosing among a grid's methods inside each split, from its training clips alone."""

from collections.abc import Callable, Sequence

from benchbox.core.clips import Task
from benchbox.core.components import Protocol
from benchbox.core.errors import InputError, PluginError
from benchbox.core.splits import Split
from benchbox.core.tasks import TASKS
from benchbox.evaluation.splitting import Clips, group_positions, leave_out_each_group, validate_splits
from benchbox.evaluation.voting import SplitEvaluation
from benchbox.results import scores

INNER_FOLDS = 5


def inner_splits(protocol: Protocol, clips: Clips, split: Split, task: Task) -> tuple[Split, ...]:
    """Split one split's training clips again, in a way that poses the same question as the protocol does."""
    splits = list((protocol.inner or default_inner_splits)(clips, split, task))
    if not splits or not all(inner.gallery and inner.fit for inner in splits):
        raise InputError(f"--tune: split {split.name!r} has too little training data to split again")
    training = {*split.fit, *split.gallery} - {*split.probe}
    if not all(training.issuperset([*inner.fit, *inner.gallery, *inner.probe]) for inner in splits):
        raise PluginError(f"the inner splits of split {split.name!r} hold clips that it does not learn from")
    return tuple(
        validate_splits(splits, clips, shares_recordings=protocol.shares_recordings, retrieval=protocol.retrieval)
    )


def default_inner_splits(clips: Clips, split: Split, task: Task) -> list[Split]:
    """Deal the subjects of a split's gallery into folds; or its recordings, in gait or if there is a single subject."""
    gallery = [clips[position] for position in split.gallery]
    groups = list(group_positions(gallery, lambda clip: clip.subject).values())
    if TASKS[task].identifies_people or len(groups) < 2:
        groups = list(group_positions(gallery, lambda clip: clip.recording).values())
    probes_of_fold = {
        str(fold): [position for group in groups[fold::INNER_FOLDS] for position in group]
        for fold in range(min(INNER_FOLDS, len(groups)))
    }
    return [inner.within(split.gallery) for inner in leave_out_each_group(gallery, probes_of_fold)]


def choose_best_candidates(
    clips: Clips,
    inner_splits_per_split: Sequence[tuple[Split, ...]],
    candidates: Sequence[Callable[[Sequence[Split]], list[SplitEvaluation]]],
) -> list[int]:
    """For each outer split, return the number of the candidate method that does best on its inner splits.

    The best has the highest bull's-eye score, then clip accuracy, then window accuracy. A tie goes to the first.
    """
    distinct_splits = list(dict.fromkeys(split for splits in inner_splits_per_split for split in splits))
    merits_per_split: list[list[tuple[float, ...]]] = [[] for _ in inner_splits_per_split]
    for evaluate_candidate in candidates:
        evaluation_of = dict(zip(distinct_splits, evaluate_candidate(distinct_splits), strict=True))
        for merits, splits in zip(merits_per_split, inner_splits_per_split, strict=True):
            predictions = [prediction for split in splits for prediction in evaluation_of[split].predictions]
            inner_scores = scores.compute_scores(clips, predictions)
            bulls_eye = inner_scores.retrieval.bulls_eye if inner_scores.retrieval else 0
            merits.append((bulls_eye, inner_scores.clip.accuracy, inner_scores.window.accuracy))
    return [merits.index(max(merits)) for merits in merits_per_split]
