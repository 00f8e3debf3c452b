"""A user's own clips: in a tree, or listed in a CSV file."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchbox.core.clips import KEYS, Clip, Dataset, Task
from benchbox.core.components import Loader
from benchbox.core.errors import InputError
from benchbox.core.hooks import hookimpl
from benchbox.datasets import clip_list, clip_tree, store
from benchbox.datasets.formats import names, walk
from benchbox.datasets.formats.subtraction import PASSES, THRESHOLD, Method, Passes, Segmentation, Threshold
from benchbox.datasets.ranges import Numbering

SLIPS = re.compile(r"\x1b\[[\d;]*m|[\0-\x1f\u200b\ufeff]|\.0*$")
"""What does not make a value another: colour codes, unseen characters, and a last point as in `walk.` or `12.0`."""


def folder(
    path: Path,
    *,
    task: Task = "action",
    directional: bool | None = None,
    numbering: Numbering = "position",
    silhouettes: Method = "auto",
    background: Path | None = None,
    red: Threshold = THRESHOLD,
    green: Threshold = THRESHOLD,
    blue: Threshold = THRESHOLD,
    dilations: Passes = PASSES,
    erosions: Passes = PASSES,
) -> Dataset:
    """Your own clips, in a tree SUBJECT/LABEL/CLIP or listed in a CSV file.

    task: for gait, the person is what is recognised, and LABEL is the condition
    directional: whether direction of travel tells classes apart, so no clip may be mirrored; unstated, benchbox looks
    numbering: whether first and last count a clip's frames from 1, or are the numbers in its images' names
    silhouettes: use frames as masks, or subtract a median or Gaussian mixture; auto tells masks from footage
    background: a video or image of the empty scene, for clips that name none; else each clip's own median serves
    red: how far from the median background a moving pixel's red is, out of 255
    green: likewise for green
    blue: likewise for blue
    dilations: 3 x 3 dilations that join a segmented silhouette's parts
    erosions: 3 x 3 erosions that then bring it back to size
    """
    how = Segmentation(silhouettes, background, red, green, blue, dilations, erosions)
    listed = clip_list.find(path)
    dataset = clip_list.read(listed, how, task, numbering) if listed else search(path, how, task, numbering)
    clips, absent = dataset.clips, dataset.absent
    if task == "gait":
        clips, absent = list(map(as_gait, clips)), list(map(as_gait, absent))
    check_spelling(listed or path, clips)
    return replace(dataset, clips=clips, absent=absent, task=task, directional=directional)


def search(path: Path, how: Segmentation, task: Task, numbering: Numbering) -> Dataset:
    """The clips below a path with no list beside them: a lone archive may hold one, and all else is a tree."""
    background = [file.where for file in walk.source_at(how.background).files] if how.background else []
    paths = [file for file in walk.scan(path) if file not in background]
    readable = [file for file in paths if names.is_a(file, names.KNOWN)]

    def read(_: object) -> Dataset:
        packed = len(readable) == 1 and names.is_a(readable[0], names.ARCHIVES)
        listed = clip_list.read_packed(readable[0], how, task, numbering) if packed else None
        return listed or clip_tree.read(path, paths, how)

    return store.remember(("folder", names.absolute(path), repr(how), task, numbering), [*paths, *background], read)


def as_gait(clip: Clip) -> Clip:
    condition = clip.condition or ("" if clip.label == clip.subject else clip.label)
    return replace(clip, label=clip.subject, condition=condition)


def check_spelling(path: Path, clips: Sequence[Clip]) -> None:
    """One person under two spellings would be on both sides of a split."""
    for key in KEYS:
        seen: dict[str, str] = {}
        for value in sorted({getattr(clip, key) for clip in clips}):
            other = seen.setdefault(SLIPS.sub("", unicodedata.normalize("NFKC", value)).casefold().strip(), value)
            if other != value:
                raise InputError(
                    f"{path}: the {key}s {other!r} and {value!r} look like one; spell them alike, or apart"
                )


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("folder", folder)]
