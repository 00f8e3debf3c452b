"""From sources to stored clips, on all cores, with only a few clips in memory at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from benchbox.core import terminal
from benchbox.core.arrays import Array, Masks
from benchbox.core.clips import LONG_GAP, Clip
from benchbox.core.errors import InputError
from benchbox.datasets import store
from benchbox.datasets.formats import images, limits, numbering, readers, subtraction, walk
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.formats.subtraction import Segmentation
from benchbox.datasets.frames import MASKS, Segmenter
from benchbox.datasets.layouts import Layout
from benchbox.datasets.read_settings import ReadSettings, Shade
from benchbox.datasets.where import ClipSelector
from benchbox.runtime import parallel

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_with_progress(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, with a count of what is done; how much is to come shows only as archives are opened."""
    return terminal.progress(parallel.stream(function, items), None, "decoding")


@dataclass(frozen=True)
class DecodedClip:
    """A clip with its masks, and what reports must say of them."""

    where: str
    clip: Clip
    subtracted: bool = False
    missing: int = 0
    """The frames that gaps in the numbering stand for."""
    dark: bool | None = None
    """Whether a shape was taken to be dark on light, where its image's border had to tell."""


class MaskCollector:
    """Gathers a clip's masks, the frames `start:stop` of a source, at a bit a pixel until they are stored."""

    def __init__(self, where: str, segmenter: Segmenter, start: int = 0, stop: int | None = None) -> None:
        self.where, self.segmenter, self.size = where, segmenter, segmenter.reader.size
        self.start, self.stop, self.length = start, stop, 0
        self.packed: list[Array] = []
        limits.check_clip(where, (stop or segmenter.reader.length) - start, *self.size)

    def add(self, block: Masks) -> None:
        self.length += len(block)
        limits.check_clip(self.where, self.length, *self.size)
        self.packed.append(np.packbits(block.reshape(len(block), -1), axis=1))

    def decoded(self, clip: Clip) -> DecodedClip:
        masks = np.unpackbits(np.concatenate(self.packed), axis=1, count=self.size[0] * self.size[1])
        stored = store.store_masks(masks.view(bool).reshape(self.length, *self.size))
        gaps = numbering.gaps(self.segmenter.reader.numbers)
        within = {at - self.start: count for at, count in gaps.items() if 0 < at - self.start < self.length}
        return with_gaps(DecodedClip(self.where, replace(clip, load=stored), self.segmenter.subtracts), within)


def with_gaps(one: DecodedClip, gaps: Mapping[int, int]) -> DecodedClip:
    breaks = tuple(position for position, count in gaps.items() if count > LONG_GAP)
    return replace(one, clip=replace(one.clip, breaks=breaks), missing=sum(gaps.values()))


def unselected_clip(clip: Clip, source: Source) -> DecodedClip:
    """A clip that is not selected: without masks, but with what the names of its files tell."""
    one = DecodedClip(source.where, clip)
    return with_gaps(one, numbering.gaps(images.ordered(source)[1])) if len(source.files) > 1 else one


def decode_clip(
    clip: Clip, source: Source, how: ReadSettings | Segmentation = MASKS, background: Array | None = None
) -> DecodedClip:
    with readers.open_reader(source) as reader:
        segmenter = Segmenter(reader, how, background)
        collector = MaskCollector(source.where, segmenter)
        for block in segmenter.blocks():
            collector.add(block)
        return collector.decoded(clip)


def decode_shapes(clip: Clip, source: Source, settings: ReadSettings) -> list[DecodedClip]:
    from benchbox.datasets import still_images

    return [still_images.decode_still(clip, source, settings.foreground)]


def decode_benchmark_shape(clip: Clip, source: Source, foreground: Shade) -> DecodedClip:
    from benchbox.datasets import still_images

    return still_images.decode_still(clip, source, foreground)


def require_complete_bodies(found: Sequence[DecodedClip]) -> None:
    """Refuse the clips of one source if subtracting its own median left none of them a whole person."""
    if all(one.subtracted and subtraction.are_fragments(one.clip.load()) for one in found):
        raise InputError(
            f"{found[0].where} looks like footage, but subtracting its median leaves only fragments, as of a person "
            "who stays in place. Give a background: the empty scene, as folder:background=PATH or in a CSV file's "
            "column. If its frames are masks, say folder:silhouettes=masks"
        )


def decode_matching_clips(
    path: Path,
    paths: Sequence[str],
    layout: Layout,
    described: Callable[..., Clip],
    read: Callable[[Clip, Source], DecodedClip],
    selected: ClipSelector,
) -> list[DecodedClip]:
    """Each clip in the layout, `described` by the facts in its path. Only the selected ones are read."""

    def clip_at(where: str) -> Clip:
        return described(**layout.facts(where))

    def one(source: Source) -> DecodedClip:
        clip = clip_at(source.where)
        return read(clip, source) if source.needed else unselected_clip(clip, source)

    tree = walk.SourceFinder(layout.match, needed=lambda where: selected(clip_at(where)), still=layout.still)
    if found := drop_duplicate_names(
        map_with_progress(one, (source for source in tree.sources(paths) if source.files))
    ):
        return found
    raise layout.not_found(path, tree.passed)


def drop_duplicate_names(found: Iterable[DecodedClip]) -> list[DecodedClip]:
    """One clip of each name. An archive may lie beside its unpacked copy, as long as they agree."""
    first: dict[str, DecodedClip] = {}
    for one in found:
        other = first.setdefault(one.clip.name, one)
        if replace(other.clip, breaks=()) != replace(one.clip, breaks=()):
            raise InputError(
                f"{other.where} and {one.where} are both the clip {one.clip.name}, but differ; keep one of them"
            )
    return list(first.values())
