"""A user's own splits, from a CSV."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from natsort import natsorted

from benchbox.core import csv_file
from benchbox.core.clips import ClipInfo
from benchbox.core.errors import InputError, blame, unknown
from benchbox.core.splits import Split
from benchbox.evaluation.splitting import checked

ROLES = {"fit": "fit", "gallery": "gallery", "train": "gallery", "probe": "probe", "test": "probe"}


def read_splits(path: Path, clips: Sequence[ClipInfo]) -> list[Split]:
    """A split per fold. Without `fit` rows, transforms learn from the fold's gallery."""
    position = {clip.name: index for index, clip in enumerate(clips)}
    folds: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for line, row in csv_file.read(path, ["clip", "fold", "role"]):
        if row["clip"] not in position:
            raise InputError(f"{path}, line {line}: {unknown('clip', row['clip'], position)}")
        if row["role"].lower() not in ROLES:
            raise InputError(f"{path}, line {line}: {unknown('role', row['role'], ROLES)}")
        folds[row["fold"]][ROLES[row["role"].lower()]].add(position[row["clip"]])
    splits = []
    for fold in natsorted(folds):
        fit, gallery, probe = (tuple(sorted(folds[fold][role])) for role in ("fit", "gallery", "probe"))
        if not (gallery and probe):
            raise InputError(f"{path}: fold {fold!r} has no {'probe' if gallery else 'gallery'} clip")
        splits.append(Split(fold, fit or gallery, gallery, probe))
    with blame(str(path)):
        return checked(splits, clips, shares_recordings=False)
