"""The motion energy histogram (Yu et al. 2010). The equation and section numbers are the paper's."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins import references
from benchbox_plugins.descriptors.feature_names import combine_names, numbered_names
from benchbox_plugins.descriptors.step_pictures import evenly_spaced_frames
from benchbox_plugins.geometry.alignment import boxes_and_centroids, resample_on_canvas

CANVAS_SIZE = 256
"""The side of the paper's canvas, in pixels."""
FINEST_LEVEL = 8
"""The level at which each bin is one pixel of the canvas."""


def meh(
    masks: Masks,
    spans: Sequence[Span],
    *,
    level: Annotated[int, Meta(ge=1, le=FINEST_LEVEL)] = 6,
    height: Annotated[int, Meta(ge=1, le=CANVAS_SIZE)] = 150,
) -> list[Array]:
    """Motion energy histogram: the mean of the aligned silhouettes, scaled to sum to 1.

    level: the resolution; the histogram has 2^level by 2^level bins
    height: the height that each silhouette is scaled to, on a canvas of 256 by 256 pixels
    """
    boxes, centroids = boxes_and_centroids(masks)
    bins_per_side = 2**level
    # The canvas is measured in each frame's own pixels. It grows if the silhouette would not fit on it.
    canvas_sides = (boxes[:, 1] - boxes[:, 0]) * CANVAS_SIZE / height
    half_sides_needed = np.abs(boxes - centroids.repeat(2, axis=1)).max(axis=1)
    bin_sizes = np.maximum(canvas_sides, 2 * half_sides_needed) / bins_per_side
    grid_shape = bins_per_side, bins_per_side
    histograms = []
    for start, stop in spans:
        window = slice(start, stop)
        energy = resample_on_canvas(  # Eq. 1
            masks[window], boxes[window], centroids[window], bin_sizes[window], grid_shape, summed=True
        )
        histograms.append(energy.ravel() / energy.sum())  # Eq. 2
    return histograms


def quadtree_leaves(histogram: Array, top: int, left: int, side: int, min_side: int) -> Iterator[tuple[int, int, int]]:
    """Yield the quadtree's leaves as (top, left, side). A square is split if it holds any energy (section 2.5)."""
    if side > min_side and histogram[top : top + side, left : left + side].any():
        half = side // 2
        for row, column in np.ndindex(2, 2):
            yield from quadtree_leaves(histogram, top + row * half, left + column * half, half, min_side)
    else:
        yield top, left, side


def draw_quadtree(histogram: Array, level: int) -> Array:
    """Draw the finest histogram in grey, and outline the quadtree's leaves down to `level` in colour."""
    image = np.repeat(histogram[..., None] / histogram.max(), 3, axis=2)
    orange = 0.9, 0.4, 0.1
    for top, left, side in quadtree_leaves(histogram, 0, 0, CANVAS_SIZE, CANVAS_SIZE >> level):
        image[top : top + 2, left : left + side] = orange
        image[top : top + side, left : left + 2] = orange
    return image


def name_features(*, level: int, height: int) -> list[str]:
    return combine_names(["meh"], numbered_names("row", 2**level), numbered_names("column", 2**level))


def draw_steps(masks: Masks, *, level: int, height: int) -> list[Picture]:
    def square_histogram(span: Span, resolution_level: int) -> Array:
        [histogram] = meh(masks, [span], level=resolution_level, height=height)
        return histogram.reshape(2**resolution_level, -1)

    whole_window = 0, len(masks)
    frames = evenly_spaced_frames(len(masks))
    shown_levels = range(max(level - 5, 1), level + 1)
    finest = square_histogram(whole_window, FINEST_LEVEL)
    silhouettes = {f"frame {frame}": square_histogram((frame, frame + 1), FINEST_LEVEL) for frame in frames}
    histograms = {f"level {number}": square_histogram(whole_window, number) for number in shown_levels}
    quadtrees = {f"level {number}": draw_quadtree(finest, number) for number in shown_levels if number < 6}
    return [
        Picture("Aligned silhouettes", silhouettes),
        Picture("Motion energy histogram", histograms),
        Picture("Quadtree", quadtrees),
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
            steps=draw_steps,
            feature_names=name_features,
            reference=references.YU_2010,
        )
    ]
