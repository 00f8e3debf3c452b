"""Filters that clean silhouettes, or thicken and thin them."""

from collections.abc import Callable
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks

Pixels = Annotated[int, Meta(ge=0, le=100)]


def apply_to_each_frame(masks: Masks, change: Callable[[Array], Array], reach: int = 0) -> Masks:
    """Change each frame's silhouette, given as uint8 within its box and `reach` pixels more."""
    out = np.zeros(masks.shape, bool)
    for mask, changed in zip(masks, out, strict=True):
        area = tuple(slice(max(side.start - reach, 0), side.stop + reach) for side in benchbox.box(mask))
        changed[area] = change(mask[area].astype(np.uint8))
    return out


def dilate(masks: Masks, *, level: Pixels = 1) -> Masks:
    """Thicken the silhouettes.

    level: pixels added on every side
    """
    square = np.ones((2 * level + 1,) * 2, np.uint8)
    return apply_to_each_frame(masks, lambda shape: cv2.dilate(shape, square), level)


def erode(masks: Masks, *, level: Pixels = 1) -> Masks:
    """Thin the silhouettes.

    level: pixels taken from every side
    """
    square = np.ones((2 * level + 1,) * 2, np.uint8)
    return apply_to_each_frame(masks, lambda shape: cv2.erode(shape, square, borderValue=(0,)))


def fill_holes(masks: Masks) -> Masks:
    """Fill background that a silhouette encloses."""

    def fill(shape: Array) -> Array:
        _, regions = cv2.connectedComponents(np.pad(1 - shape, 1, constant_values=1), connectivity=4)
        return np.asarray(regions[1:-1, 1:-1] != regions[0, 0])

    return apply_to_each_frame(masks, fill)


def largest(masks: Masks) -> Masks:
    """Keep the largest connected part of each frame."""

    def keep(shape: Array) -> Array:
        _, parts, statistics, _ = cv2.connectedComponentsWithStats(shape)
        return np.asarray(parts == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax())

    return apply_to_each_frame(masks, keep)


@benchbox.hookimpl
def benchbox_filters() -> list[benchbox.Filter]:
    functions: dict[str, Callable[..., Masks]] = {
        "dilate": dilate,
        "erode": erode,
        "fill-holes": fill_holes,
        "largest": largest,
    }
    return [benchbox.Filter(name, function, cache=True, nogil=True) for name, function in functions.items()]
