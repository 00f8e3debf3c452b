"""Filming limbs as masks, with the flaws of background subtraction."""

import cv2
import numpy as np
from numpy.random import Generator

from benchbox.core.arrays import Array, Masks
from benchbox.datasets.builtin.mannequin.body import Limb

PERSON_HEIGHT_FRACTION = 0.47
"""An average person's share of the frame's height."""
SUBPIXEL_BITS = 4
"""Bits of sub-pixel precision in OpenCV's drawing."""
HALF_CIRCLE_ANGLES = np.linspace(-np.pi / 2, np.pi / 2, 7)


def project_limb(limb: Limb, yaw: float) -> Array:
    """Return the limb as a convex polygon per frame, `(T, corners)` of complex right + i down, seen from an angle."""
    start, end = (point @ [np.cos(yaw), -1j, np.sin(yaw)] for point in (limb.start, limb.end))
    along = np.exp(1j * (np.angle(end - start)[:, None] + HALF_CIRCLE_ANGLES))
    return np.hstack([start[:, None] - limb.radii[0] * along, end[:, None] + limb.radii[1] * along])


def render_silhouettes(limbs: list[Limb], yaw: float, height: int, width: int, rng: Generator) -> Masks:
    scale = PERSON_HEIGHT_FRACTION * height
    origin = width * rng.uniform(0.46, 0.54) + 1j * height * rng.uniform(0.76, 0.84)
    polygons = origin + scale * np.stack([project_limb(limb, yaw) for limb in limbs], axis=1)
    corners = np.stack([polygons.real, polygons.imag], axis=-1)
    masks = np.zeros((len(corners), height, width), bool)
    for mask, frame in zip(masks, corners, strict=True):
        left, top = low = np.clip(frame.min(axis=(0, 1)) - 0.1 * scale, 0, (width - 1, height - 1)).astype(int)
        right, bottom = np.maximum(frame.max(axis=(0, 1)) + 0.1 * scale, low + 1).astype(int)
        area = mask[top:bottom, left:right]
        clean_mask = np.zeros(area.shape, np.uint8)
        for polygon in ((frame - low) * 2**SUBPIXEL_BITS).round().astype(np.int32):
            cv2.fillConvexPoly(clean_mask, polygon, (1,), shift=SUBPIXEL_BITS)
        area[:] = add_segmentation_noise(clean_mask, scale, rng)
    return masks


def add_segmentation_noise(clean_mask: Array, scale: float, rng: Generator) -> Masks:
    """Make the edges ragged, and now and then add a hole or a speck."""
    noise = rng.standard_normal((np.array(clean_mask.shape) * 25 / scale + 2).astype(int), np.float32)
    soft_mask = cv2.GaussianBlur(clean_mask.astype(np.float32), (0, 0), 0.011 * scale)
    soft_mask += 0.13 * cv2.resize(noise, clean_mask.shape[::-1])
    for value in (0, 1):
        if rng.random() < 0.08:
            centre = (rng.uniform(0.2, 0.8, 2) * clean_mask.shape[::-1]).astype(int).tolist()
            cv2.circle(soft_mask, centre, round(scale * rng.uniform(0.01, 0.04)), (value,), cv2.FILLED)
    return soft_mask > 0.58
