"""A person's size, and bringing it down to the one that a method's constants are meant for."""

import cv2
import numpy as np

import benchbox
from benchbox import Array, Masks
from benchbox_plugins.geometry.runs import runs_of

TOLERANCE = 1.3
"""How many times the intended size a person may be before being scaled."""


def stature(masks: Masks) -> float:
    """The person's size in pixels: the rows or columns that they occupy, whichever are more, at the upper quartile."""
    sides = np.maximum(masks.any(axis=2).sum(axis=1), masks.any(axis=1).sum(axis=1))
    return float(np.quantile(sides, 0.75))


def longest_side(boxes: Array) -> int:
    """The longest side of any box `(top, bottom, left, right)`: a square of it holds every frame's silhouette."""
    return int((boxes[:, 1::2] - boxes[:, ::2]).max())


def shrink(masks: Masks, size: float) -> Masks:
    """Scale a clip by one factor, if its person is much larger than `size`. No frame becomes blank."""
    factor = size / stature(masks)
    if factor * TOLERANCE >= 1:
        return masks
    target = max(round(masks.shape[2] * factor), 1), max(round(masks.shape[1] * factor), 1)
    small = np.empty((len(masks), target[1], target[0]), bool)
    for mask, out in zip(masks, small, strict=True):
        cover = cv2.resize(mask * np.uint8(255), target, interpolation=cv2.INTER_AREA)
        out[:] = cover >= min(128, cover.max()) if cover.any() else speck(mask, out.shape)
    return benchbox.crop(small)


def speck(mask: Masks, shape: tuple[int, ...]) -> Masks:
    """One pixel where a silhouette too faint to survive scaling was."""
    out = np.zeros(shape, bool)
    out[tuple((runs_of(mask[None]).centroids()[0] * shape / mask.shape).astype(int))] = True
    return out
