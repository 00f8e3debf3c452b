"""The skeleton of each frame: where its ends, branch points and lines lie."""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks
from benchbox_plugins.geometry.scale import shrink

Cells = Annotated[int, Meta(ge=1, le=16)]

RING = np.array([[1, 2, 4], [128, 0, 8], [64, 32, 16]], np.float32)
"""A bit for each of a pixel's neighbours, in order round it."""
BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
ARCS = (np.roll(BITS, 1, axis=1) < BITS).sum(axis=1)
"""For each byte, how many separate arcs its set bits form on the ring."""


def skeleton(
    mask: Masks,
    *,
    rows: Cells = 4,
    columns: Cells = 3,
    prune: Annotated[float, Meta(ge=0, le=0.5)] = 0.05,
    size: Annotated[int, Meta(ge=8, le=1024)] = 128,
) -> Array:
    """The ends, branch points and length of each frame's skeleton, in all and on a grid over the silhouette's box.

    rows: the grid's rows
    columns: the grid's columns
    prune: how much is cut from every end to remove spurs, as a share of the box's longer side
    size: a person much larger than this many pixels is scaled down to it
    """
    import mahotas

    [mask] = shrink(mask[None], size)
    lines = mahotas.thin(mask)[benchbox.box(mask)]
    side = max(lines.shape)
    for _ in range(round(prune * side)):
        lines &= crossing_numbers(lines) != 1
    crossings = crossing_numbers(lines)
    ends, branches, length = lines & (crossings == 1), lines & (crossings >= 3), lines / side
    counts = np.array([on_grid(image, rows, columns) for image in (ends, branches, length)])
    # With roots, a crowded cell does not drown the rest.
    return np.asarray(np.sqrt(np.append(counts.sum(axis=1), counts)))


def crossing_numbers(lines: Masks) -> Array:
    """How many lines leave each pixel: the separate arcs of set pixels among its eight neighbours."""
    codes = cv2.filter2D(lines.view(np.uint8), -1, RING, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(ARCS.take(codes))


def on_grid(image: Array, rows: int, columns: int) -> Array:
    """The sum of the image in each cell, row by row."""
    (height, width), (y, x) = image.shape, np.nonzero(image)
    cells = (y * rows // height) * columns + (x * columns // width)
    return np.bincount(cells, image[y, x], minlength=rows * columns)


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    action = benchbox.Defaults(filters=["face-right"])
    gait = benchbox.Defaults(filters=["face-right"], classifier="hmm:emission=gaussian")
    return [benchbox.Descriptor.per_frame("skeleton", skeleton, action=action, gait=gait, cache=True)]
