"""The Weizmann action dataset, from the publisher's masks or its videos."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.clips import Clip, Dataset
from benchbox.core.components import Loader
from benchbox.core.errors import InputError
from benchbox.core.hooks import hookimpl
from benchbox.datasets import caveats, decoding, frames, store
from benchbox.datasets.decoding import DecodedClip
from benchbox.datasets.formats import arrays, limits, names, readers, subtraction, walk
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.formats.subtraction import Segmentation
from benchbox.datasets.layouts import WEIZMANN
from benchbox.datasets.where import ClipSelector

PEOPLE = ("daria", "denis", "eli", "ido", "ira", "lena", "lyova", "moshe", "shahar")
TRAVELLING = ("jump", "run", "side", "skip", "walk")
IN_PLACE = ("bend", "jack", "pjump", "wave1", "wave2")
TWICE = ("lena_run", "lena_skip", "lena_walk")
PUBLISHED = [
    f"{person}_{action}{take}"
    for person in PEOPLE
    for action in TRAVELLING + IN_PLACE
    for take in (("1", "2") if f"{person}_{action}" in TWICE else ("",))
]
BACKGROUND = re.compile(r"/(backgrounds?/[^/]+|([^/]*[_ -])?(bg|background)([\d_ -][^/]*)?)$", re.IGNORECASE)
STRUCT = "original_masks"
OTHER_SCENE = 0.25
"""The share of the pixels that is too much for a person to account for."""


def weizmann(path: Path, selected: ClipSelector, *, source: Literal["auto", "masks", "videos"] = "auto") -> Dataset:
    """Nine people perform ten actions (Gorelick, Blank, Shechtman, Irani and Basri 2007).

    source: the publisher's masks in a .mat file, or silhouettes segmented from the videos; auto prefers the masks
    """
    paths = walk.list_files(path)
    mats = [file for file in paths if names.has_extension(file, (".mat",))]
    if source == "videos":
        paths = [file for file in paths if file not in mats]
    elif mats:
        paths = mats

    def read(needed: ClipSelector) -> Dataset:
        found, notes = [] if source == "videos" else from_masks(paths), []
        if not found and source == "masks":
            raise InputError(f"found no .mat file in {path}; expected classification_masks.mat")
        if not found:
            found = from_videos(path, paths, needed)
            notes = [
                *caveats.background_subtraction_notes(len(found), "median"),
                "These are not the publisher's masks.",
                *caveats.long_gap_notes(found),
            ]
        clips = [one.clip for one in found]
        people = {clip.subject for clip in clips}
        absent = caveats.missing_clips((clip for clip in map(named, PUBLISHED) if clip.subject in people), clips)
        partial = caveats.incomplete_copy_notes(people=(len(people), len(PEOPLE)), clips=(len(clips), len(PUBLISHED)))
        return Dataset(clips, directional=False, absent=absent, notes=partial + notes)

    return store.cached_decode(("weizmann", source), paths, read, selected)


def described(subject: str, label: str, take: str) -> Clip:
    subject, label = subject.lower(), label.lower()
    return Clip(f"{subject}_{label}{take}", subject, label, take=take or "1")


def named(name: str) -> Clip:
    return described(**WEIZMANN.facts(f"/{name}"))


def from_masks(paths: Sequence[str]) -> list[DecodedClip]:
    """The clips of each .mat file that has the struct. Other .mat files may lie beside those."""
    found, others = [], []
    for source in walk.SourceFinder(lambda where: names.has_extension(where, (".mat",))).sources(paths):
        fields = struct(source) if source.files else None
        if fields is None:
            others.append(source.where)
        else:
            found += [from_field(source.where, *field) for field in fields.items()]
    if others and not found:
        raise InputError(f"{others[0]} has no struct {STRUCT!r} of clips; expected Weizmann's classification_masks.mat")
    return decoding.drop_duplicate_names(found)


def struct(source: Source) -> dict[str, Any] | None:
    value = arrays.read_mat_variables(source.files[0], [STRUCT]).get(STRUCT)
    if value is None or not value.dtype.names or value.size != 1:
        return None
    return dict(zip(value.dtype.names, value.item(), strict=True))


def from_field(where: str, name: str, masks: Any) -> DecodedClip:
    where = f"{where}, field {name}"
    if not WEIZMANN.match(f"/{name}"):
        raise InputError(f"{where}: expected the name of a Weizmann clip, such as daria_walk")
    if not (isinstance(masks, np.ndarray) and masks.ndim in (2, 3) and masks.size and masks.dtype.kind in "biuf"):
        raise InputError(f"{where}: expected masks of the shape (H, W, T)")
    # MATLAB drops a last axis of length one.
    stack = np.atleast_3d(masks).transpose(2, 0, 1)
    limits.check_clip(where, *stack.shape)
    return DecodedClip(where, replace(named(name), load=store.store_masks(stack > 0)))


def from_videos(path: Path, paths: Sequence[str], selected: ClipSelector) -> list[DecodedClip]:
    """A person who stays in place is in their video's median, so each video takes the nearest empty scene."""

    def empties(where: str) -> bool:
        travels = WEIZMANN.facts(where).get("label", "").lower() in TRAVELLING
        return travels or bool(BACKGROUND.search(names.clip_name_of(where)))

    def median(source: Source) -> Array:
        with readers.open_reader(source) as reader:
            return subtraction.median_image(frames.sample_colour_frames(reader))

    scenes = list(
        decoding.map_with_progress(
            median, (source for source in walk.SourceFinder(empties).sources(paths) if source.files)
        )
    )

    def segmented(clip: Clip, source: Source) -> DecodedClip:
        own = median(source)
        fitting = [scene for scene in scenes if scene.shape == own.shape]
        scene = min(fitting, key=lambda scene: cv2.norm(scene, own, cv2.NORM_L1), default=None)
        if scene is None or np.mean(subtraction.difference_subtractor(scene, frames.AUTO)(own) > 0) > OTHER_SCENE:
            raise InputError(
                f"{source.where} shows an action done in place, so it needs its scene empty: "
                "add background videos in a folder named backgrounds, or the videos of a travelling action"
            )
        return decoding.decode_clip(clip, source, Segmentation("median"), scene)

    return decoding.decode_matching_clips(path, paths, WEIZMANN, described, segmented, selected)


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("weizmann", weizmann)]
