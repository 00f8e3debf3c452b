"""CASIA's gait datasets A and B."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product, starmap
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta

from benchbox.core.clips import Clip, Dataset, Role
from benchbox.core.components import Loader
from benchbox.core.errors import InputError
from benchbox.core.hooks import hookimpl
from benchbox.datasets import layouts, store
from benchbox.datasets.builtin.public import PublicDataset, decode_published_masks, distinct_values
from benchbox.datasets.decoding import DecodedClip
from benchbox.datasets.formats import limits, names, readers
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.partition import assign_roles, parse_partition
from benchbox.datasets.where import ClipSelector

CASIA_B_TAKES = [("nm", f"0{take}") for take in range(1, 7)] + list(product(("bg", "cl"), ("01", "02")))
GALLERY_TAKES = CASIA_B_TAKES[:4]
LAST_TRAINING_SUBJECT = 74
MIN_SILHOUETTE_PIXELS = 40
"""OpenGait and GaitSet drop the frames of CASIA-B that have fewer."""


def casia_a(path: Path, selected: ClipSelector) -> Dataset:
    """Twenty people walk four times in each of three directions (CASIA Gait Dataset A)."""

    def make_clip(subject: str, view: str, take: str) -> Clip:
        # One camera filmed three separate walks, so the views of a take are not one recording.
        return Clip(f"{subject}/{view}_{take}", subject, subject, view=view, take=take)

    def expected_clips(clips: Sequence[Clip]) -> Iterable[Clip]:
        return starmap(make_clip, product(distinct_values(clips, "subject"), distinct_values(clips, "view"), "1234"))

    dataset = PublicDataset(layouts.CASIA_A, make_clip, {"people": 20, "views": 3, "clips": 240}, expected_clips).load(
        path, selected
    )
    return replace(dataset, task="gait")


def casia_b(
    path: Path,
    selected: ClipSelector,
    *,
    fit: Annotated[int, Meta(ge=0, le=123)] = LAST_TRAINING_SUBJECT,
    partition: Path | None = None,
) -> Dataset:
    """124 people walk normally, with a bag and in a coat, in front of 11 cameras (Yu, Tan and Tan 2006).

    fit: people up to this number are the training set; the others give the gallery (nm-01 to 04) and the probes
    partition: in place of fit, OpenGait's JSON file of the people to train on (TRAIN_SET) and to identify (TEST_SET)
    """
    if partition and fit != LAST_TRAINING_SUBJECT:
        raise InputError("fit and partition both choose the training set; give one of them")

    def make_clip(subject: str, view: str, condition: str, take: str) -> Clip:
        condition = condition.lower()
        walk_name = f"{subject}/{condition}-{take}"
        return Clip(
            f"{walk_name}/{view}", subject, subject, view=view, condition=condition, take=take, recording=walk_name
        )

    def expected_clips(clips: Sequence[Clip]) -> Iterable[Clip]:
        people, views = distinct_values(clips, "subject"), distinct_values(clips, "view")
        return (make_clip(person, view, *take) for person, view, take in product(people, views, CASIA_B_TAKES))

    def with_published_role(clip: Clip) -> Clip:
        role: Role = "gallery" if is_gallery_take(clip) else "probe"
        return replace(clip, role="fit" if int(clip.subject) <= fit else role)

    dataset = PublicDataset(
        layouts.CASIA_B, make_clip, {"people": 124, "views": 11}, expected_clips, decode_casia_b_clip
    ).load(path, selected)
    dataset = replace(dataset, task="gait")
    if partition:
        return assign_roles(dataset, parse_partition(partition), is_gallery_take)
    return replace(
        dataset,
        clips=list(map(with_published_role, dataset.clips)),
        absent=list(map(with_published_role, dataset.absent)),
    )


def is_gallery_take(clip: Clip) -> bool:
    return (clip.condition, clip.take) in GALLERY_TAKES


def decode_casia_b_clip(clip: Clip, source: Source) -> DecodedClip:
    if names.has_extension(source.where, (".pkl",)):
        return decode_opengait_pickle(clip, source)
    return blank_nearly_empty_frames(decode_published_masks(clip, source))


def decode_opengait_pickle(clip: Clip, source: Source) -> DecodedClip:
    """OpenGait's frames are light on black with soft edges. Estimating that for each clip would be slow."""
    with readers.open_reader(source) as reader:
        limits.check_clip_size(source.where, reader.length, *reader.size)
        frames = np.concatenate(list(reader.blocks()))
    if frames.dtype != np.uint8 or frames.ndim != 3:
        return decode_published_masks(clip, source)
    return DecodedClip(source.where, replace(clip, load=store.store_masks(frames > frames.max() // 2)))


def blank_nearly_empty_frames(decoded: DecodedClip) -> DecodedClip:
    masks = decoded.clip.load()
    nearly_empty_frames = [
        index for index, mask in enumerate(masks) if 0 < np.count_nonzero(mask) < MIN_SILHOUETTE_PIXELS
    ]
    if not nearly_empty_frames:
        return decoded
    masks[nearly_empty_frames] = False
    return replace(decoded, clip=replace(decoded.clip, load=store.store_masks(masks)))


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("casia-a", casia_a), Loader("casia-b", casia_b)]
