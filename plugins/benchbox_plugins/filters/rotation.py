"""Filters that tilt a person, or turn a tilted person upright."""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta
from numpy.random import Generator

import benchbox
from benchbox import Array, Masks
from benchbox_plugins.filters.morphology import apply_to_each_frame
from benchbox_plugins.geometry.alignment import boxes_and_centroids, lean_and_elongation, resample_on_canvas
from benchbox_plugins.geometry.scale import longest_box_side

CANVAS_SIZE = 48
"""The side of the square image on which the lean is measured."""
MIN_ELONGATION = 0.4
"""The least elongation that shows which way is up. It is that of an ellipse 1.5 times as long as it is wide."""


def rotate_frames(masks: Masks, degrees: float) -> Masks:
    """Rotate each silhouette anticlockwise about the centre of its bounding box. Frames grow, so nothing is cut off."""
    boxes, _ = boxes_and_centroids(benchbox.crop(masks))
    margin = 2 + int(longest_box_side(boxes) * np.sin(np.radians(abs(degrees) / 2)) * 1.5)  # A corner moves this far.

    def rotate_silhouette(silhouette: Array) -> Array:
        rows, columns = benchbox.box(silhouette.view(bool))
        centre = (columns.start + columns.stop - 1) / 2, (rows.start + rows.stop - 1) / 2
        matrix = cv2.getRotationMatrix2D(centre, degrees, 1)
        return cv2.warpAffine(silhouette * np.uint8(255), matrix, silhouette.shape[::-1]) >= 128

    return apply_to_each_frame(benchbox.crop(masks, margin), rotate_silhouette, margin)


def rotate(masks: Masks, rng: Generator, *, level: Annotated[float, Meta(ge=0, le=180)] = 10.0) -> Masks:
    """Tilt the person about the centre of their bounding box, to the same random side throughout the clip.

    level: the angle, in degrees
    """
    return rotate_frames(masks, level * rng.choice([-1, 1]))


def mean_standing_silhouette(masks: Masks) -> Array:
    """Return the mean silhouette of the tallest quarter of the frames, where a person who falls still stands."""
    masks = benchbox.crop(masks)
    boxes, centroids = boxes_and_centroids(masks)
    heights = boxes[:, 1] - boxes[:, 0]
    is_tall = heights >= np.quantile(heights, 0.75)
    cell_sizes = np.full(is_tall.sum(), 1.5 * longest_box_side(boxes[is_tall]) / CANVAS_SIZE)
    [total] = resample_on_canvas(
        masks[is_tall], boxes[is_tall], centroids[is_tall], cell_sizes, (CANVAS_SIZE, CANVAS_SIZE), summed=True
    )
    return np.asarray(total / len(cell_sizes))


def upright(masks: Masks, *, limit: Annotated[float, Meta(ge=0, le=90)] = 45.0) -> Masks:
    """Turn a tilted clip upright by one angle. A clip in which the person lies or crouches throughout is not changed.

    limit: the lean in degrees beyond which a person counts as lying down
    """
    lean, elongation = lean_and_elongation(mean_standing_silhouette(masks))
    if abs(lean) > limit or elongation < MIN_ELONGATION:
        return masks
    return rotate_frames(masks, -lean)


@benchbox.hookimpl
def benchbox_filters() -> list[benchbox.Filter]:
    return [
        benchbox.Filter("rotate", rotate, seeded=True, cache=True, nogil=True),
        benchbox.Filter("upright", upright, cache=True, nogil=True, cropped=True),
    ]
