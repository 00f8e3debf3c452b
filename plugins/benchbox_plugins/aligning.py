"""Silhouettes on a common canvas, as `(T, H, W)` shares from 0 to 1 with a blank border."""

import cv2
import numpy as np

from benchbox import Array, Masks

TILT = 25
"""The most degrees by which a window is turned upright."""
BLUR = 1 / 32
"""The Gaussian's deviation, in statures."""


def measured(masks: Masks) -> tuple[Array, Array, Array]:
    """The masks as bytes, and each one's box (top, bottom, left, right) and centre of mass (y, x)."""
    from benchbox_plugins.kernels.alignment import measure

    pixels = np.ascontiguousarray(masks).view(np.uint8)
    pixels.flags.writeable = False  # Numba would compile each kernel again for a writable array.
    return pixels, *measure(pixels)


def by_frame(masks: Masks, height: int) -> Array:
    """Each frame scaled to `height` by itself, since a walker may come nearer."""
    pixels, boxes, centres = measured(masks)
    return bordered(drawn(pixels, boxes, centres, (boxes[:, 1] - boxes[:, 0]) / height, (height + 4, height // 5 * 4)))


def by_window(masks: Masks, height: int) -> tuple[Array, Array]:
    """The frames at one scale, upright and blurred; and each one's top, bottom and centre (y, x) in statures.

    The stature is the longest side of any frame's box, so that it holds for a person who bends or lies down.
    """
    pixels, boxes, centres = measured(masks)
    stature, side = (boxes[:, 1::2] - boxes[:, ::2]).max(), height * 3 // 2
    frames = drawn(pixels, boxes, centres, np.full(len(masks), stature / height), (side, side))
    turn = cv2.getRotationMatrix2D(((side - 1) / 2, (side - 1) / 2), -tilt(frames.mean(axis=0)), 1)
    for frame in frames:
        cv2.GaussianBlur(cv2.warpAffine(frame, turn, (side, side)), (0, 0), BLUR * height, dst=frame)
    return bordered(frames), np.hstack([boxes[:, :2], centres]) / stature


def drawn(pixels: Array, boxes: Array, centres: Array, steps: Array, shape: tuple[int, int]) -> Array:
    """Centred across on the mass, and up and down on the box, which a coat or a hidden part moves less."""
    from benchbox_plugins.kernels.alignment import draw

    middles = np.column_stack([boxes[:, :2].mean(axis=1), centres[:, 1]])
    frames = np.zeros((len(pixels), *shape), np.float32)
    draw(pixels, boxes, middles - np.outer(steps, shape) / 2, steps, frames)
    return frames


def bordered(frames: Array) -> Array:
    frames[:, 0] = frames[:, -1] = frames[:, :, 0] = frames[:, :, -1] = 0
    return frames


def tilt(image: Array) -> float:
    """The lean of the long axis in degrees, up to TILT. It fades to 0 for a shape that lies down."""
    moments = cv2.moments(image)
    lean = np.degrees(np.arctan2(2 * moments["mu11"], moments["mu02"] - moments["mu20"])) / 2
    return float(np.clip(lean, -TILT, TILT) * min(1, (90 - abs(lean)) / 45))
