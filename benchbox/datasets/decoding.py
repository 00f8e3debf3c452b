"""From sources to stored clips, on all cores, with only a few clips in memory at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from benchbox.core import terminal
from benchbox.core.arrays import Array, Masks
from benchbox.core.clips import Clip
from benchbox.core.errors import InputError
from benchbox.datasets import store
from benchbox.datasets.formats import limits, readers, walk
from benchbox.datasets.formats.subtraction import Segmentation
from benchbox.datasets.formats.walk import Source
from benchbox.datasets.frames import MASKS, Masker
from benchbox.datasets.layouts import Layout
from benchbox.datasets.store import Stored
from benchbox.runtime import parallel

Item = TypeVar("Item")
Result = TypeVar("Result")


def each(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, with a count of what is done; how much is to come shows only as archives are opened."""
    return terminal.progress(parallel.stream(function, items), None, "decoding")


class Collector:
    """Gathers a clip's masks at a bit a pixel until they are stored."""

    def __init__(self, where: str, masker: Masker, expected: int) -> None:
        self.where, self.size, self.length = where, (masker.height, masker.width), 0
        self.packed: list[Array] = []
        limits.check_clip(where, expected, *self.size)

    def add(self, block: Masks) -> None:
        self.length += len(block)
        limits.check_clip(self.where, self.length, *self.size)
        self.packed.append(np.packbits(block.reshape(len(block), -1), axis=1))

    def put(self) -> Stored:
        masks = np.unpackbits(np.concatenate(self.packed), axis=1, count=self.size[0] * self.size[1])
        return store.put(masks.view(bool).reshape(self.length, *self.size))


def whole(masker: Masker) -> Stored:
    collector = Collector(masker.reader.where, masker, masker.reader.length)
    for block in masker.blocks():
        collector.add(block)
    return collector.put()


def decode(source: Source, how: Segmentation = MASKS) -> Stored:
    with readers.opened(source) as reader:
        return whole(Masker(reader, how))


def gather(
    path: Path, paths: Sequence[str], layout: Layout, clip: Callable[[dict[str, str], Source], Clip]
) -> list[Clip]:
    """Make a clip of each source in the layout, given the facts in its path."""
    tree = walk.Walk(layout.match)
    sources = (source for source in tree.sources(paths) if source.files)
    found = each(lambda source: (source.where, clip(layout.facts(source.where), source)), sources)
    if clips := distinct(found):
        return clips
    raise layout.not_found(path, tree.passed)


def distinct(found: Iterable[tuple[str, Clip]]) -> list[Clip]:
    """One clip of each name. An archive may lie beside its unpacked copy, as long as they agree."""
    first: dict[str, tuple[str, Clip]] = {}
    for where, clip in found:
        other, same = first.setdefault(clip.name, (where, clip))
        if same != clip:
            raise InputError(f"{other} and {where} are both the clip {clip.name}, but differ; keep one of them")
    return [clip for _, clip in first.values()]
