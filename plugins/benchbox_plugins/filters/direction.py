"""Filters that swap left and right."""

import cv2
import numpy as np

import benchbox
from benchbox import Masks


def mirror(masks: Masks) -> Masks:
    """Swap left and right."""
    # A reversed view would cost nothing here, but make every later pass several times as slow.
    return cv2.flip(masks.view(np.uint8).reshape(-1, masks.shape[2]), 1).reshape(masks.shape).view(bool)


def face_right(masks: Masks) -> Masks:
    """Mirror a clip that travels left. One that stays in place is left as it is."""
    return mirror(masks) if benchbox.heading(masks) < 0 else masks


@benchbox.hookimpl
def benchbox_filters() -> list[benchbox.Filter]:
    return [
        benchbox.Filter("face-right", face_right, mirrors=True, cache=True, nogil=True, cropped=True),
        benchbox.Filter("mirror", mirror, mirrors=True, cache=True, nogil=True, cropped=True),
    ]
