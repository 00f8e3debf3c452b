"""A user's own splits, from a CSV file or a partition of the people."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from natsort import natsorted

from benchbox.core import csv_file
from benchbox.core.clips import ClipInfo, Task
from benchbox.core.errors import InputError, blame_plugin, unknown_name_error
from benchbox.core.grouping import group_by
from benchbox.core.splits import Split
from benchbox.core.tasks import TASKS
from benchbox.datasets import partition
from benchbox.evaluation import gait_protocols
from benchbox.evaluation.splitting import validate_splits

ROLES = {"fit": "fit", "gallery": "gallery", "train": "gallery", "probe": "probe", "test": "probe"}


def read_splits(path: Path, clips: Sequence[ClipInfo]) -> list[Split]:
    """A split per fold. Without `fit` rows, transforms learn from the fold's gallery."""
    position = {clip.name: index for index, clip in enumerate(clips)}
    folds: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for line, row in csv_file.read_rows(path, ["clip", "fold", "role"]):
        if row["clip"] not in position:
            raise InputError(f"{path}, line {line}: {unknown_name_error('clip', row['clip'], position)}")
        if row["role"].lower() not in ROLES:
            raise InputError(f"{path}, line {line}: {unknown_name_error('role', row['role'], ROLES)}")
        folds[row["fold"]][ROLES[row["role"].lower()]].add(position[row["clip"]])
    splits = []
    for fold in natsorted(folds):
        fit, gallery, probe = (tuple(sorted(folds[fold][role])) for role in ("fit", "gallery", "probe"))
        if not (gallery and probe):
            raise InputError(f"{path}: fold {fold!r} has no {'probe' if gallery else 'gallery'} clip")
        splits.append(Split(fold, fit or gallery, gallery, probe))
    with blame_plugin(str(path)):
        return validate_splits(splits, clips, shares_recordings=False)


def read_partition(path: Path, clips: Sequence[ClipInfo], task: Task) -> list[Split]:
    """One split. In gait the people of the test set must be enrolled, so they give the gallery too."""
    people = partition.read_partition(path, {clip.subject for clip in clips})
    train = tuple(position for position, clip in enumerate(clips) if clip.subject in people.train)
    test = tuple(position for position, clip in enumerate(clips) if clip.subject in people.test)
    if TASKS[task].identifies_people:
        enrolled = gallery_clips(clips)
        gallery = [position for position in test if clips[position] in enrolled]
        split = Split.apart(clips, "test", train, gallery, [p for p in test if clips[p] not in enrolled])
    else:
        split = Split("test", train, train, test)
    with blame_plugin(str(path)):
        return validate_splits([split], clips, shares_recordings=False)


def gallery_clips(clips: Sequence[ClipInfo]) -> set[ClipInfo]:
    """The kinds of take that the dataset's own gallery has, or else each person's first takes."""
    people = group_by(clips, lambda clip: clip.subject).values()
    return gait_protocols.like_gallery(clips) or {clip for own in people for clip in gait_protocols.enrolled(own)}
