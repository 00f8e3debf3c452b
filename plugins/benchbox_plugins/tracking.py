"""Where a person is, and following them with the frame."""

import cv2
import numpy as np

import benchbox
from benchbox import Array, Masks
from benchbox_plugins.aligning import measured


def pixels(mask: Masks) -> Array:
    """The silhouette's x and y as `(2, N)`, row by row."""
    return np.ascontiguousarray(cv2.findNonZero(mask.view(np.uint8)).reshape(-1, 2).T, float)


def steady(masks: Masks, degree: int) -> Masks:
    """Take out the travel, to the nearest pixel: a polynomial fit of the centroid's track."""
    _, boxes, track = measured(masks)
    powers = np.vander(np.linspace(-1, 1, len(masks)), degree + 1)
    fit = powers @ np.linalg.lstsq(powers, track - track[0])[0]
    # Rounding twice keeps the fit's last digits from deciding a shift of exactly half a pixel.
    moved = boxes - fit.round(6).round().astype(int).repeat(2, axis=1)
    moved -= moved[:, ::2].min(axis=0).repeat(2)
    out = np.zeros((len(masks), *moved[:, 1::2].max(axis=0)), bool)
    for t, ((top, bottom, left, right), (y0, y1, x0, x1)) in enumerate(zip(boxes, moved, strict=True)):
        out[t, y0:y1, x0:x1] = masks[t, top:bottom, left:right]
    return benchbox.crop(out)
