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
from benchbox.datasets.read_settings import ReadSettings
from benchbox.datasets.where import ClipSelector

PEOPLE = ("daria", "denis", "eli", "ido", "ira", "lena", "lyova", "moshe", "shahar")
TRAVELLING_ACTIONS = ("jump", "run", "side", "skip", "walk")
IN_PLACE_ACTIONS = ("bend", "jack", "pjump", "wave1", "wave2")
PERFORMED_TWICE = ("lena_run", "lena_skip", "lena_walk")
PUBLISHED_NAMES = [
    f"{person}_{action}{take}"
    for person in PEOPLE
    for action in TRAVELLING_ACTIONS + IN_PLACE_ACTIONS
    for take in (("1", "2") if f"{person}_{action}" in PERFORMED_TWICE else ("",))
]
BACKGROUND_VIDEO_NAME = re.compile(r"/(backgrounds?/[^/]+|([^/]*[_ -])?(bg|background)([\d_ -][^/]*)?)$", re.IGNORECASE)
MASKS_STRUCT_NAME = "original_masks"
MAX_CHANGED_FRACTION = 0.25
"""If more of the pixels differ from an empty scene, no person accounts for that: it is another scene."""


def weizmann(path: Path, selected: ClipSelector, *, source: Literal["auto", "masks", "videos"] = "auto") -> Dataset:
    """Nine people perform ten actions (Gorelick, Blank, Shechtman, Irani and Basri 2007).

    source: the publisher's masks in a .mat file, or silhouettes segmented from the videos; auto prefers the masks
    """
    paths = walk.list_files(path)
    mat_files = [file for file in paths if names.has_extension(file, (".mat",))]
    if source == "videos":
        paths = [file for file in paths if file not in mat_files]
    elif mat_files:
        paths = mat_files

    def decode(needed: ClipSelector) -> Dataset:
        decoded, notes = [] if source == "videos" else decode_mat_files(paths), []
        if not decoded and source == "masks":
            raise InputError(f"found no .mat file in {path}; expected classification_masks.mat")
        if not decoded:
            decoded = segment_videos(path, paths, needed)
            notes = [
                *caveats.background_subtraction_notes(len(decoded), "median"),
                "These are not the publisher's masks.",
                *caveats.long_gap_notes(decoded),
            ]
        clips = [item.clip for item in decoded]
        people = {clip.subject for clip in clips}
        absent = caveats.missing_clips(
            (clip for clip in map(clip_from_name, PUBLISHED_NAMES) if clip.subject in people), clips
        )
        incomplete_notes = caveats.incomplete_copy_notes(
            people=(len(people), len(PEOPLE)), clips=(len(clips), len(PUBLISHED_NAMES))
        )
        return Dataset(clips, directional=False, absent=absent, notes=incomplete_notes + notes)

    return store.cached_decode(("weizmann", source), paths, decode, selected)


def weizmann_clip(subject: str, label: str, take: str) -> Clip:
    subject, label = subject.lower(), label.lower()
    return Clip(f"{subject}_{label}{take}", subject, label, take=take or "1")


def clip_from_name(name: str) -> Clip:
    return weizmann_clip(**WEIZMANN.metadata_in_path(f"/{name}"))


def decode_mat_files(paths: Sequence[str]) -> list[DecodedClip]:
    """Decode the clips of each .mat file that has the struct. Other .mat files may lie beside those."""
    decoded, other_files = [], []
    for source in walk.SourceFinder(lambda where: names.has_extension(where, (".mat",))).sources(paths):
        fields = read_masks_struct(source) if source.files else None
        if fields is None:
            other_files.append(source.where)
        else:
            decoded += [decode_struct_field(source.where, *field) for field in fields.items()]
    if other_files and not decoded:
        raise InputError(
            f"{other_files[0]} has no struct {MASKS_STRUCT_NAME!r} of clips; "
            "expected Weizmann's classification_masks.mat"
        )
    return decoding.drop_duplicate_names(decoded)


def read_masks_struct(source: Source) -> dict[str, Any] | None:
    value = arrays.read_mat_variables(source.files[0], [MASKS_STRUCT_NAME]).get(MASKS_STRUCT_NAME)
    if value is None or not value.dtype.names or value.size != 1:
        return None
    return dict(zip(value.dtype.names, value.item(), strict=True))


def decode_struct_field(where: str, name: str, masks: Any) -> DecodedClip:
    where = f"{where}, field {name}"
    if not WEIZMANN.match(f"/{name}"):
        raise InputError(f"{where}: expected the name of a Weizmann clip, such as daria_walk")
    if not (isinstance(masks, np.ndarray) and masks.ndim in (2, 3) and masks.size and masks.dtype.kind in "biuf"):
        raise InputError(f"{where}: expected masks of the shape (H, W, T)")
    # MATLAB drops a last axis of length one.
    stack = np.atleast_3d(masks).transpose(2, 0, 1)
    limits.check_clip_size(where, *stack.shape)
    return DecodedClip(where, replace(clip_from_name(name), load=store.store_masks(stack > 0)))


def segment_videos(path: Path, paths: Sequence[str], selected: ClipSelector) -> list[DecodedClip]:
    """A person who stays in place is in their video's median, so each video takes the nearest empty scene."""

    def median_shows_empty_scene(where: str) -> bool:
        travels = WEIZMANN.metadata_in_path(where).get("label", "").lower() in TRAVELLING_ACTIONS
        return travels or bool(BACKGROUND_VIDEO_NAME.search(names.clip_name_of(where)))

    def median_frame(source: Source) -> Array:
        with readers.open_reader(source) as reader:
            return subtraction.median_image(frames.sample_colour_frames(reader))

    empty_scenes = list(
        decoding.map_with_progress(
            median_frame,
            (source for source in walk.SourceFinder(median_shows_empty_scene).sources(paths) if source.files),
        )
    )

    def subtract_nearest_scene(clip: Clip, source: Source) -> DecodedClip:
        video_median = median_frame(source)
        same_size_scenes = [scene for scene in empty_scenes if scene.shape == video_median.shape]
        scene = min(same_size_scenes, key=lambda scene: cv2.norm(scene, video_median, cv2.NORM_L1), default=None)
        if (
            scene is None
            or np.mean(subtraction.difference_subtractor(scene, Segmentation())(video_median) > 0)
            > MAX_CHANGED_FRACTION
        ):
            raise InputError(
                f"{source.where} shows an action done in place, so it needs its scene empty: "
                "add background videos in a folder named backgrounds, or the videos of a travelling action"
            )
        return decoding.decode_clip(clip, source, ReadSettings(segmentation=Segmentation("median")), scene)

    return decoding.decode_matching_clips(path, paths, WEIZMANN, weizmann_clip, subtract_nearest_scene, selected)


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("weizmann", weizmann)]
