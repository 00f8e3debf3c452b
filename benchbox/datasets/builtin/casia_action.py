"""The single-person videos of the CASIA action database."""

from pathlib import Path
from typing import Literal

from benchbox.core.clips import Clip, Dataset
from benchbox.core.components import Loader
from benchbox.core.errors import InputError
from benchbox.core.hooks import hookimpl
from benchbox.datasets import caveats, decoding, layouts, store
from benchbox.datasets.decoding import DecodedClip
from benchbox.datasets.formats import walk
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.formats.subtraction import Segmentation
from benchbox.datasets.read_settings import ReadSettings
from benchbox.datasets.where import ClipSelector


def casia_action(
    path: Path, selected: ClipSelector, *, silhouettes: Literal["median", "mixture"] = "median"
) -> Dataset:
    """People walk, run, bend, jump and more in front of three outdoor cameras (CASIA action database).

    silhouettes: subtract each video's median, or OpenCV's Gaussian mixture
    """
    paths = walk.list_files(path)
    settings = ReadSettings(segmentation=Segmentation(silhouettes))

    def subtract_background(clip: Clip, source: Source) -> DecodedClip:
        return decoding.decode_clip(clip, source, settings)

    def decode(needed: ClipSelector) -> Dataset:
        decoded = decoding.decode_matching_clips(
            path,
            paths,
            layouts.CASIA_ACTION,
            casia_action_clip,
            subtract_background,
            lambda clip: shows_one_person(clip) and needed(clip),
        )
        clips = [item.clip for item in decoded if shows_one_person(item.clip)]
        if not clips:
            raise InputError(f"{path} holds only videos of two people, and a clip is one person's")
        views = sorted({clip.view for clip in clips})
        expected = (casia_action_clip(view, clip.subject, clip.label, clip.take) for clip in clips for view in views)
        notes = (
            caveats.incomplete_copy_notes(views=(len(views), 3))
            + caveats.background_subtraction_notes(len(clips), silhouettes)
            + caveats.long_gap_notes(decoded)
        )
        if two_person_count := len(decoded) - len(clips):
            notes.append(f"Videos of two people are left out ({two_person_count}), since a clip is one person's.")
        return Dataset(clips, directional=False, absent=caveats.missing_clips(expected, clips), notes=notes)

    return store.cached_decode(("casia-action", silhouettes), paths, decode, selected)


def casia_action_clip(view: str, subject: str, label: str, take: str) -> Clip:
    view, subject, label = view.lower(), subject.lower(), label.lower()
    recording = f"{subject}_{label}_a{take}"
    return Clip(f"{view}view_{recording}", subject, label, view=view, take=take, recording=recording)


def shows_one_person(clip: Clip) -> bool:
    """The subject of a video of two people is written as `p01p02`."""
    return clip.subject.count("p") == 1


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("casia-action", casia_action)]
