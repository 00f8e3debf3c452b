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
from benchbox.datasets.builtin.public import Public, values
from benchbox.datasets.decoding import DecodedClip, decode_clip
from benchbox.datasets.formats import limits, names, readers
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.partition import partitioned
from benchbox.datasets.where import ClipSelector

TAKES = [("nm", f"0{take}") for take in range(1, 7)] + list(product(("bg", "cl"), ("01", "02")))
GALLERY = TAKES[:4]
FIT = 74
SPECK = 40
"""Pixels. OpenGait and GaitSet drop the frames of CASIA-B that have fewer."""


def casia_a(path: Path, selected: ClipSelector) -> Dataset:
    """Twenty people walk four times in each of three directions (CASIA Gait Dataset A)."""

    def clip(subject: str, view: str, take: str) -> Clip:
        # One camera filmed three separate walks, so the views of a take are not one recording.
        return Clip(f"{subject}/{view}_{take}", subject, subject, view=view, take=take)

    def expected(clips: Sequence[Clip]) -> Iterable[Clip]:
        return starmap(clip, product(values(clips, "subject"), values(clips, "view"), "1234"))

    dataset = Public(layouts.CASIA_A, clip, {"people": 20, "views": 3, "clips": 240}, expected).read(path, selected)
    return replace(dataset, task="gait")


def casia_b(
    path: Path, selected: ClipSelector, *, fit: Annotated[int, Meta(ge=0, le=123)] = FIT, partition: Path | None = None
) -> Dataset:
    """124 people walk plainly, with a bag and in a coat, before 11 cameras (Yu, Tan and Tan 2006).

    fit: people up to this number are learnt from; the others give the gallery (nm-01 to 04) and the probes
    partition: in place of fit, OpenGait's JSON file of the people to learn from (TRAIN_SET) and to identify (TEST_SET)
    """
    if partition and fit != FIT:
        raise InputError("fit and partition both say who is learnt from; give one")

    def clip(subject: str, view: str, condition: str, take: str) -> Clip:
        condition = condition.lower()
        walked = f"{subject}/{condition}-{take}"
        return Clip(f"{walked}/{view}", subject, subject, view=view, condition=condition, take=take, recording=walked)

    def expected(clips: Sequence[Clip]) -> Iterable[Clip]:
        people, views = values(clips, "subject"), values(clips, "view")
        return (clip(person, view, *take) for person, view, take in product(people, views, TAKES))

    def cast(clip: Clip) -> Clip:
        role: Role = "gallery" if enrols(clip) else "probe"
        return replace(clip, role="fit" if int(clip.subject) <= fit else role)

    dataset = Public(layouts.CASIA_B, clip, {"people": 124, "views": 11}, expected, decode_b).read(path, selected)
    dataset = replace(dataset, task="gait")
    if partition:
        return partitioned(partition, dataset, enrols)
    return replace(dataset, clips=list(map(cast, dataset.clips)), absent=list(map(cast, dataset.absent)))


def enrols(clip: Clip) -> bool:
    return (clip.condition, clip.take) in GALLERY


def decode_b(clip: Clip, source: Source) -> DecodedClip:
    return (
        from_pickle(clip, source)
        if names.has_extension(source.where, (".pkl",))
        else without_specks(decode_clip(clip, source))
    )


def from_pickle(clip: Clip, source: Source) -> DecodedClip:
    """OpenGait's frames are light on black with soft edges. They are so small that finding this out would take long."""
    with readers.open_reader(source) as reader:
        limits.check_clip(source.where, reader.length, *reader.size)
        frames = np.concatenate(list(reader.blocks()))
    if frames.dtype != np.uint8 or frames.ndim != 3:
        return decode_clip(clip, source)
    return DecodedClip(source.where, replace(clip, load=store.store_masks(frames > frames.max() // 2)))


def without_specks(found: DecodedClip) -> DecodedClip:
    masks = found.clip.load()
    specks = [index for index, mask in enumerate(masks) if 0 < np.count_nonzero(mask) < SPECK]
    if not specks:
        return found
    masks[specks] = False
    return replace(found, clip=replace(found.clip, load=store.store_masks(masks)))


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("casia-a", casia_a), Loader("casia-b", casia_b)]
