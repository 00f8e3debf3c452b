"""Filters that clean silhouettes, or make them thicker or thinner."""

from collections.abc import Callable
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks

Pixels = Annotated[int, Meta(ge=0, le=100)]


def apply_to_each_frame(masks: Masks, operation: Callable[[Array], Array], margin: int = 0) -> Masks:
    """Apply an operation to each silhouette. It gets a uint8 copy of the bounding box and `margin` pixels around it."""
    results = np.zeros(masks.shape, bool)
    for mask, result in zip(masks, results, strict=True):
        region = tuple(slice(max(side.start - margin, 0), side.stop + margin) for side in benchbox.box(mask))
        result[region] = operation(mask[region].astype(np.uint8))
    return results


def dilate(masks: Masks, *, level: Pixels = 1) -> Masks:
    """Make the silhouettes thicker.

    level: the number of pixels that are added on every side
    """
    square = np.ones((2 * level + 1, 2 * level + 1), np.uint8)
    return apply_to_each_frame(masks, lambda silhouette: cv2.dilate(silhouette, square), level)


def erode(masks: Masks, *, level: Pixels = 1) -> Masks:
    """Make the silhouettes thinner.

    level: the number of pixels that are removed from every side
    """
    square = np.ones((2 * level + 1, 2 * level + 1), np.uint8)
    return apply_to_each_frame(masks, lambda silhouette: cv2.erode(silhouette, square, borderValue=(0,)))


def fill_holes(masks: Masks) -> Masks:
    """Fill any background that a silhouette encloses."""

    def fill_enclosed_background(silhouette: Array) -> Array:
        _, labels = cv2.connectedComponents(np.pad(1 - silhouette, 1, constant_values=1), connectivity=4)
        outside_label = labels[0, 0]
        return np.asarray(labels[1:-1, 1:-1] != outside_label)

    return apply_to_each_frame(masks, fill_enclosed_background)


def keep_largest_part(masks: Masks) -> Masks:
    """Keep only the largest connected part of each frame."""

    def keep_largest_component(silhouette: Array) -> Array:
        _, labels, statistics, _ = cv2.connectedComponentsWithStats(silhouette)
        return np.asarray(labels == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax())

    return apply_to_each_frame(masks, keep_largest_component)


@benchbox.hookimpl
def benchbox_filters() -> list[benchbox.Filter]:
    functions: dict[str, Callable[..., Masks]] = {
        "dilate": dilate,
        "erode": erode,
        "fill-holes": fill_holes,
        "largest": keep_largest_part,
    }
    return [benchbox.Filter(name, function, cache=True, nogil=True) for name, function in functions.items()]
