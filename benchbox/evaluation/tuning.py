"""Choosing among a grid inside each split, from its training clips alone."""

from collections.abc import Callable, Sequence

from benchbox.core.clips import ClipInfo, Role, Task
from benchbox.core.errors import InputError
from benchbox.core.splits import Split
from benchbox.evaluation import protocols
from benchbox.results import scores
from benchbox.results.schema import Prediction

FOLDS = 5


def inner_splits(clips: Sequence[ClipInfo], split: Split, task: Task, protocol: str) -> tuple[Split, ...]:
    """Splits of one split's training clips that pose the same question as the protocol does."""
    training = split.fit if protocol in scores.GAIT_PROTOCOLS else split.gallery
    own = [clips[position] for position in training]
    if protocol in scores.GAIT_PROTOCOLS:
        inner = protocols.by_gallery_view(own, gait_roles(own, clips), cross=protocol == "cross-view")
    else:
        groups = list(protocols.positions(own, lambda clip: clip.subject).values())
        if task == "gait" or len(groups) < 2:
            groups = list(protocols.positions(own, lambda clip: clip.recording).values())
        inner = protocols.leave_out(own, {str(k): sum(groups[k::FOLDS], ()) for k in range(min(FOLDS, len(groups)))})
    if not inner or not all(part.gallery and part.fit for part in inner):
        raise InputError(f"--tune: split {split.name!r} has too few training clips to split again")
    return tuple(
        Split(part.name, *(tuple(training[p] for p in group) for group in (part.fit, part.gallery, part.probe)))
        for part in inner
    )


def gait_roles(own: Sequence[ClipInfo], clips: Sequence[ClipInfo]) -> list[Role]:
    """Halve the fitting people again, and enrol the second half with the kinds of take that the real gallery has."""
    if not all(clip.role for clip in clips):
        return protocols.roles(own, "gait")
    people = list(protocols.positions(own, lambda clip: clip.subject))
    fitting = set(people[: len(people) // 2])
    enrolled = {(clip.condition, clip.take) for clip in clips if clip.role == "gallery"}
    return [
        "fit" if clip.subject in fitting else "gallery" if (clip.condition, clip.take) in enrolled else "probe"
        for clip in own
    ]


def winners(
    clips: Sequence[ClipInfo],
    inner: Sequence[tuple[Split, ...]],
    candidates: Sequence[Callable[[Sequence[Split]], list[list[Prediction]]]],
) -> list[int]:
    """For each outer split, the candidate best on its inner splits: by clips, then by windows, then the first."""
    distinct = list(dict.fromkeys(split for splits in inner for split in splits))
    merits: list[list[tuple[float, float]]] = [[] for _ in inner]
    for predict in candidates:
        predictions = dict(zip(distinct, predict(distinct), strict=True))
        for merit, splits in zip(merits, inner, strict=True):
            score = scores.scores(clips, [prediction for split in splits for prediction in predictions[split]])
            merit.append((score.clip.accuracy, score.window.accuracy))
    return [merit.index(max(merit)) for merit in merits]
