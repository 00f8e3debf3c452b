"""Silhouettes from a fixed camera's footage, by background subtraction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import cv2
import numpy as np
from msgspec import Meta

from benchbox.core.arrays import Array, Masks

Method: TypeAlias = Literal["auto", "masks", "median", "mixture"]
Threshold: TypeAlias = Annotated[int, Meta(ge=1, le=254)]
Passes: TypeAlias = Annotated[int, Meta(ge=0, le=32)]

THRESHOLD = 40
PASSES = 1
SMALLEST = 0.002
"""The share of the frame below which a moving patch is not a person."""
EXPOSURES = 32
"""Gain is followed in steps of one part in this many."""
SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Segmentation:
    """How frames become masks. The fields mean what the `folder` dataset's parameters of the same names do."""

    silhouettes: Method = "auto"
    background: Path | None = None
    red: Threshold = THRESHOLD
    green: Threshold = THRESHOLD
    blue: Threshold = THRESHOLD
    dilations: Passes = PASSES
    erosions: Passes = PASSES


def to_bgr(frame: Array) -> Array:
    """The frame as 8-bit blue, green and red."""
    if frame.dtype != np.uint8:
        top = full_scale(frame)
        frame = (frame * (255 / top)).round().clip(0, 255).astype(np.uint8)
    return cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if frame.ndim == 2 else np.ascontiguousarray(frame[..., :3])


def full_scale(frame: Array) -> int:
    if frame.dtype == np.uint16:
        return 65535
    return 1 if frame.max() <= 1 else 255


def median_image(frames: Sequence[Array]) -> Array:
    """Each pixel's median, a bit at a time from the highest, since sorting so many short rows is far slower."""
    result = np.zeros_like(frames[0])
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        trial, reach = result | bit, np.zeros_like(result)
        for frame in frames:
            reach += (frame >= trial).view(np.uint8)
        result |= (reach > len(frames) // 2).view(np.uint8) * np.uint8(bit)
    return result


def gain(frame: Array, scene: Array) -> float:
    """How much brighter the frame is than the scene, as when the camera changes its exposure."""
    step = 1 + len(frame) // 16
    ratios = ((frame[::step, ::step] + 1.0) / (scene[::step, ::step] + 1.0)).ravel()
    return float(np.partition(ratios, len(ratios) // 2)[len(ratios) // 2])


def make_subtractor(sample: Sequence[Array], how: Segmentation) -> Callable[[Array], Masks]:
    """The function from each frame in turn to its mask, given frames in which most of the scene is mostly empty."""
    moving = mixture(sample) if how.silhouettes == "mixture" else difference_subtractor(median_image(sample), how)
    return lambda frame: person(moving(frame), how)


def difference_subtractor(scene: Array, how: Segmentation) -> Callable[[Array], Array]:
    """Nair's thesis, section 4.1: a pixel moves if any channel is its threshold or more from the background."""
    within = np.full_like(scene, (how.blue, how.green, how.red)) - 1

    @lru_cache(maxsize=2)
    def bounds(exposure: int) -> tuple[Array, Array]:
        lit = cv2.convertScaleAbs(scene, alpha=exposure / EXPOSURES)
        return cv2.subtract(lit, within), cv2.add(lit, within)

    return lambda frame: cv2.bitwise_not(cv2.inRange(frame, *bounds(round(gain(frame, scene) * EXPOSURES))))


def mixture(sample: Sequence[Array]) -> Callable[[Array], Array]:
    """OpenCV's Gaussian mixture. It starts from the sample, so that the first frames are as good as the rest."""
    scene = median_image(sample)
    model = cv2.createBackgroundSubtractorMOG2(varThreshold=50, detectShadows=False)
    model.apply(scene, learningRate=1)

    def moving(frame: Array) -> Array:
        return model.apply(cv2.convertScaleAbs(frame, alpha=1 / gain(frame, scene)), learningRate=0.002)

    for frame in sample:
        moving(frame)
    return moving


def person(moving: Array, how: Segmentation) -> Masks:
    """The largest moving patch, once dilation and erosion have joined its parts."""
    closed = cv2.erode(cv2.dilate(moving, SQUARE, iterations=how.dilations), SQUARE, iterations=how.erosions)
    outlines, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(outlines, key=cv2.contourArea, default=None)
    within = np.zeros_like(closed)
    if largest is not None and cv2.contourArea(largest) >= SMALLEST * closed.size:
        cv2.drawContours(within, [largest], 0, 1, cv2.FILLED)
    return cv2.bitwise_and(within, closed).view(bool)


def are_fragments(masks: Masks) -> bool:
    """Whether the masks are what is left of a person who stays in place, and so is part of the median background.

    They then neither travel, nor keep the size and height of a whole person.
    """
    seen = np.flatnonzero(masks.any(axis=(1, 2)))
    if not len(seen):
        return True
    boxes = np.array([cv2.boundingRect(masks[index].view(np.uint8)) for index in seen])
    sizes = boxes[:, 2:]
    centres = boxes[:, :2] + sizes / 2
    steps = np.diff(centres, axis=0, prepend=centres[:1])
    steps[(abs(steps) > sizes).any(axis=1)] = 0  # A leap from one patch to another is not travel.
    journey = np.minimum(np.ptp(steps.cumsum(axis=0), axis=0), np.ptp(centres, axis=0))
    travels = (journey > 2 * np.percentile(sizes, 90, axis=0)).any()
    small, large = np.percentile(masks[seen[0] : seen[-1] + 1].sum(axis=(1, 2)), [20, 80])
    whole = small > 0.6 * large and np.median(sizes[:, 1]) > 0.75 * np.count_nonzero(masks.any(axis=(0, 2)))
    return not (travels or whole)
