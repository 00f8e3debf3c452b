"""Filters that swap left and right."""

import cv2
import numpy as np

import benchbox
from benchbox import Masks
from benchbox_plugins.geometry.runs import runs_of

TRAVEL = 0.005
"""The speed, in heights per frame, below which a person counts as staying in place."""


def mirror(masks: Masks) -> Masks:
    """Swap left and right."""
    # A reversed view would cost nothing here, but make every later pass several times as slow.
    return cv2.flip(masks.view(np.uint8).reshape(-1, masks.shape[2]), 1).reshape(masks.shape).view(bool)


def face_right(masks: Masks) -> Masks:
    """Mirror a clip that travels left. One that stays in place is left as it is."""
    if len(masks) == 1:
        return masks
    cropped, lag = benchbox.crop(masks), len(masks) // 2
    x = runs_of(cropped).centroids()[:, 1]
    speed = np.median(x[lag:] - x[:-lag]) / lag
    # A height is at least 1, so the first comparison spares most clips the second.
    if speed < -TRAVEL and speed < -TRAVEL * np.median(cropped.any(axis=2).sum(axis=1)):
        return mirror(masks)
    return masks


@benchbox.hookimpl
def benchbox_filters() -> list[benchbox.Filter]:
    return [
        benchbox.Filter("face-right", face_right, mirrors=True, cache=True, nogil=True, cropped=True),
        benchbox.Filter("mirror", mirror, mirrors=True, cache=True, nogil=True, cropped=True),
    ]
