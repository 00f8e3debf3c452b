"""The motion energy histogram. Equations and sections are those of the paper named in docs/methods/motion.md."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins import references
from benchbox_plugins.descriptors.panels import spaced
from benchbox_plugins.geometry.alignment import locate, on_canvas

CANVAS = 256


def meh(
    masks: Masks,
    spans: Sequence[Span],
    *,
    level: Annotated[int, Meta(ge=1, le=8)] = 6,
    height: Annotated[int, Meta(ge=1, le=CANVAS)] = 150,
) -> list[Array]:
    """Motion energy histogram: the mean of the aligned silhouettes, scaled to sum to 1.

    level: the resolution; the histogram has 2^level by 2^level bins
    height: how many of the canvas's 256 pixels a silhouette is tall
    """
    boxes, centres = locate(masks)
    side = 2**level
    reach = np.abs(boxes - centres.repeat(2, axis=1)).max(axis=1)
    extents = np.maximum((boxes[:, 1] - boxes[:, 0]) * CANVAS / height, 2 * reach)
    cells, histograms = extents / side, []
    for start, stop in spans:
        at = slice(start, stop)
        energy = on_canvas(masks[at], boxes[at], centres[at], cells[at], (side, side), summed=True)  # Eq. 1
        histograms.append(energy.ravel() / energy.sum())  # Eq. 2
    return histograms


def leaves(histogram: Array, top: int, left: int, side: int, smallest: int) -> Iterator[tuple[int, int, int]]:
    """The quadtree's leaves as (top, left, side): a square is split while it holds any energy (section 2.5)."""
    if side > smallest and histogram[top : top + side, left : left + side].any():
        half = side // 2
        for down, across in np.ndindex(2, 2):
            yield from leaves(histogram, top + down * half, left + across * half, half, smallest)
    else:
        yield top, left, side


def quadtree(histogram: Array, level: int) -> Array:
    """The full-size histogram in grey, with the leaves down to `level` outlined in colour."""
    picture = np.repeat(histogram[..., None] / histogram.max(), 3, axis=2)
    for top, left, side in leaves(histogram, 0, 0, CANVAS, CANVAS >> level):
        picture[top : top + 2, left : left + side] = picture[top : top + side, left : left + 2] = 0.9, 0.4, 0.1
    return picture


def pictures(masks: Masks, *, level: int, height: int) -> list[Picture]:
    def histogram(first: int, stop: int, level: int) -> Array:
        return meh(masks, [(first, stop)], level=level, height=height)[0].reshape(2**level, -1)

    frames = spaced(len(masks))
    levels = range(max(level - 5, 1), level + 1)
    full = histogram(0, len(masks), 8)
    return [
        Picture("Aligned silhouettes", {f"frame {frame}": histogram(frame, frame + 1, 8) for frame in frames}),
        Picture("Motion energy histogram", {f"level {each}": histogram(0, len(masks), each) for each in levels}),
        Picture("Quadtree", {f"level {each}": quadtree(full, each) for each in levels if each < 6}),
    ]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    defaults = benchbox.Defaults(classifier="nn:metric=l1")
    return [
        benchbox.Descriptor.per_clip(
            "meh",
            meh,
            sequence=False,
            action=defaults,
            gait=defaults,
            cache=True,
            nogil=True,
            steps=pictures,
            reference=references.YU_2010,
        )
    ]
