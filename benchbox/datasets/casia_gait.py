"""CASIA's gait datasets A and B."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta

from benchbox.core.clips import Clip, Dataset, Role
from benchbox.core.components import Loader
from benchbox.core.hooks import hookimpl
from benchbox.datasets import caveats, decoding, layouts, store
from benchbox.datasets.decoding import Decoded, decode
from benchbox.datasets.formats import limits, names, readers, walk
from benchbox.datasets.formats.sources import Source

TAKES = [("nm", f"0{take}") for take in range(1, 7)] + list(product(("bg", "cl"), ("01", "02")))
GALLERY = TAKES[:4]
SPECK = 40
"""Pixels. OpenGait and GaitSet drop the frames of CASIA-B that have fewer."""


def casia_a(path: Path) -> Dataset:
    """Twenty people walk four times in each of three directions (CASIA Gait Dataset A)."""
    paths = walk.scan(path)

    def clip(subject: str, view: str, take: str) -> Clip:
        # One camera filmed three separate walks, so the views of a take are not one recording.
        return Clip(f"{subject}/{view}_{take}", subject, subject, view=view, take=take)

    def read() -> Dataset:
        found = decoding.gather(path, paths, layouts.CASIA_A, lambda facts, source: decode(clip(**facts), source))
        clips = [one.clip for one in found]
        people, views = at_hand(clips)
        absent = caveats.lacking((clip(*facts) for facts in product(people, views, "1234")), clips)
        notes = caveats.partial(people=(len(people), 20), views=(len(views), 3), clips=(len(clips), 240))
        return Dataset(clips, task="gait", absent=absent, notes=notes + caveats.gaps(found))

    return store.remember("casia-a", paths, read)


def casia_b(path: Path, *, fit: Annotated[int, Meta(ge=0, le=123)] = 74) -> Dataset:
    """124 people walk plainly, with a bag and in a coat, before 11 cameras (Yu, Tan and Tan 2006).

    fit: people up to this number are learnt from; the others give the gallery (nm-01 to 04) and the probes
    """
    paths = walk.scan(path)

    def clip(subject: str, view: str, condition: str, take: str) -> Clip:
        condition = condition.lower()
        walked = f"{subject}/{condition}-{take}"
        return Clip(f"{walked}/{view}", subject, subject, view=view, condition=condition, take=take, recording=walked)

    def read() -> Dataset:
        found = decoding.gather(path, paths, layouts.CASIA_B, lambda facts, source: decode_b(clip(**facts), source))
        clips = [one.clip for one in found]
        people, views = at_hand(clips)
        expected = (clip(person, view, *take) for person, view, take in product(people, views, TAKES))
        notes = caveats.partial(people=(len(people), 124), views=(len(views), 11))
        return Dataset(clips, task="gait", absent=caveats.lacking(expected, clips), notes=notes + caveats.gaps(found))

    def cast(clip: Clip) -> Clip:
        role: Role = "gallery" if (clip.condition, clip.take) in GALLERY else "probe"
        return replace(clip, role="fit" if int(clip.subject) <= fit else role)

    dataset = store.remember("casia-b", paths, read)
    return replace(dataset, clips=list(map(cast, dataset.clips)), absent=list(map(cast, dataset.absent)))


def decode_b(clip: Clip, source: Source) -> Decoded:
    return from_pickle(clip, source) if names.is_a(source.where, (".pkl",)) else without_specks(decode(clip, source))


def from_pickle(clip: Clip, source: Source) -> Decoded:
    """OpenGait's frames are light on black with soft edges. They are so small that finding this out would take long."""
    with readers.opened(source) as reader:
        limits.check_clip(source.where, reader.length, *reader.size)
        frames = np.concatenate(list(reader.blocks()))
    if frames.dtype != np.uint8 or frames.ndim != 3:
        return decode(clip, source)
    return Decoded(source.where, replace(clip, load=store.put(frames > frames.max() // 2)))


def without_specks(found: Decoded) -> Decoded:
    masks = found.clip.load()
    specks = [index for index, mask in enumerate(masks) if 0 < np.count_nonzero(mask) < SPECK]
    if not specks:
        return found
    masks[specks] = False
    return replace(found, clip=replace(found.clip, load=store.put(masks)))


def at_hand(clips: list[Clip]) -> tuple[list[str], list[str]]:
    return sorted({clip.subject for clip in clips}), sorted({clip.view for clip in clips})


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("casia-a", casia_a), Loader("casia-b", casia_b)]
