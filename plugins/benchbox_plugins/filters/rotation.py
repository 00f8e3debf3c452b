"""Filters that tilt a person, and straighten one."""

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
"""The side of the square on which the lean is measured."""
MIN_ELONGATION = 0.4
"""The least elongation that shows which way is up: that of an ellipse half as long again as it is wide."""


def rotate_frames(masks: Masks, degrees: float) -> Masks:
    """Each frame turned anticlockwise about the centre of its box, on a frame that holds all of it."""
    boxes, _ = boxes_and_centroids(benchbox.crop(masks))
    reach = 2 + int(longest_box_side(boxes) * np.sin(np.radians(abs(degrees) / 2)) * 1.5)  # As far as a corner moves.

    def turn(shape: Array) -> Array:
        rows, columns = benchbox.box(shape.view(bool))
        centre = (columns.start + columns.stop - 1) / 2, (rows.start + rows.stop - 1) / 2
        matrix = cv2.getRotationMatrix2D(centre, degrees, 1)
        return cv2.warpAffine(shape * np.uint8(255), matrix, shape.shape[::-1]) >= 128

    return apply_to_each_frame(benchbox.crop(masks, reach), turn, reach)


def rotate(masks: Masks, rng: Generator, *, level: Annotated[float, Meta(ge=0, le=180)] = 10.0) -> Masks:
    """Tilt the person about the centre of their box, to one random side for the whole clip.

    level: degrees
    """
    return rotate_frames(masks, level * rng.choice([-1, 1]))


def mean_standing_silhouette(masks: Masks) -> Array:
    """The mean silhouette of the tallest quarter of the frames, in which a person who bends or falls still stands."""
    masks = benchbox.crop(masks)
    boxes, centres = boxes_and_centroids(masks)
    heights = boxes[:, 1] - boxes[:, 0]
    tall = heights >= np.quantile(heights, 0.75)
    cells = np.full(tall.sum(), 1.5 * longest_box_side(boxes[tall]) / CANVAS_SIZE)
    [total] = resample_on_canvas(
        masks[tall], boxes[tall], centres[tall], cells, (CANVAS_SIZE, CANVAS_SIZE), summed=True
    )
    return np.asarray(total / len(cells))


def upright(masks: Masks, *, limit: Annotated[float, Meta(ge=0, le=90)] = 45.0) -> Masks:
    """Straighten a tilted clip by one angle. One whose person lies or crouches throughout is left as it is.

    limit: degrees of lean beyond which a person counts as lying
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
