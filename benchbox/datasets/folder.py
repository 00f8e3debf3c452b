"""A user's own clips: in a tree, or listed in a CSV file."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from benchbox.core.clips import METADATA_KEYS, Clip, Dataset, Task
from benchbox.core.components import Loader
from benchbox.core.errors import InputError
from benchbox.core.hooks import hookimpl
from benchbox.datasets import clip_list, clip_tree, store
from benchbox.datasets.formats import names, walk
from benchbox.datasets.formats.subtraction import PASSES, THRESHOLD, Method, Passes, Segmentation, Threshold
from benchbox.datasets.partition import partitioned
from benchbox.datasets.patterns import Pattern
from benchbox.datasets.ranges import Numbering
from benchbox.datasets.read_settings import ReadSettings
from benchbox.datasets.still_images import Foreground
from benchbox.datasets.where import ClipSelector

SLIPS = re.compile(r"\x1b\[[\d;]*m|[\0-\x1f\u200b\ufeff]|\.0*$")
"""What does not make a value another: colour codes, unseen characters, and a last point as in `walk.` or `12.0`."""


def folder(
    path: Path,
    selected: ClipSelector,
    *,
    task: Task = "action",
    pattern: str | None = None,
    partition: Path | None = None,
    gallery: str | None = None,
    foreground: Foreground = "auto",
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
    """Your own clips or shapes: in a tree SUBJECT/LABEL/CLIP, named by a pattern, or listed in a CSV file.

    task: for gait, the person is what is recognised, and LABEL is the condition; for shape, the tree is CLASS/IMAGE
    pattern: how paths end, such as {label}/{subject}_{take} or {subject}/{condition}-{take}/{view}
    partition: for gait, OpenGait's JSON file of the people to learn from (TRAIN_SET) and to identify (TEST_SET)
    gallery: with a partition, the names of the clips that enrol a person, such as */nm-0[1-4]/*
    foreground: whether shapes are light or dark; auto takes the shade of each image's border for its background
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
    reading = ReadSettings(task, how, foreground, numbering)
    if pattern is not None:
        Pattern(pattern).check(task)
    if (partition or gallery) and not (partition and gallery and task == "gait"):
        raise InputError(
            "partition, gallery and task=gait go together, as in task=gait:partition=X.json:gallery=*/nm-0[1-4]/*; "
            "--protocol file:path=X.json needs none of them"
        )

    def labelled(clip: Clip) -> Clip:
        return as_gait(clip) if task == "gait" else clip

    listed = None if pattern else clip_list.find(path)
    if listed:
        dataset = clip_list.read(listed, reading)
    else:
        dataset = search(path, pattern, reading, lambda clip: selected(labelled(clip)))
    clips, absent = list(map(labelled, dataset.clips)), list(map(labelled, dataset.absent))
    check_spelling(listed or path, clips)
    dataset = replace(dataset, clips=clips, absent=absent, task=task, directional=directional)
    return in_roles(dataset, partition, gallery) if partition and gallery else dataset


def search(path: Path, pattern: str | None, reading: ReadSettings, selected: ClipSelector) -> Dataset:
    """The clips below a path with no list beside them: a lone archive may hold one, and all else is a tree."""
    scene = reading.how.background
    background = [file.where for file in walk.source_at(scene).files] if scene else []
    paths = [file for file in walk.list_files(path) if file not in background]
    readable = [file for file in paths if names.has_extension(file, names.KNOWN)]

    def read(needed: ClipSelector) -> Dataset:
        packed = not pattern and len(readable) == 1 and names.has_extension(readable[0], names.ARCHIVES)
        listed = clip_list.read_packed(readable[0], reading) if packed else None
        return listed or clip_tree.read(path, paths, pattern, reading, needed)

    what = "folder", names.absolute_posix_path(path), pattern, repr(reading)
    return store.cached_decode(what, [*paths, *background], read, selected)


def in_roles(dataset: Dataset, partition: Path, gallery: str) -> Dataset:
    dataset = partitioned(partition, dataset, lambda clip: fnmatchcase(clip.name, gallery))
    tested = [clip for clip in dataset.clips if clip.role != "fit"]
    if len({clip.role for clip in tested}) < 2:
        raise InputError(
            f"gallery={gallery} must fit some but not all of the clips of TEST_SET, such as {tested[0].name}"
        )
    return dataset


def as_gait(clip: Clip) -> Clip:
    condition = clip.condition or ("" if clip.label == clip.subject else clip.label)
    return replace(clip, label=clip.subject, condition=condition)


def check_spelling(path: Path, clips: Sequence[Clip]) -> None:
    """One person under two spellings would be on both sides of a split."""
    for key in METADATA_KEYS:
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
