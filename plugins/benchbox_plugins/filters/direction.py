"""Filters that swap left and right."""

import cv2
import numpy as np

import benchbox
from benchbox import Masks


def mirror(masks: Masks) -> Masks:
    """Swap left and right."""
    # A reversed view would cost nothing here, but it would make every later step several times as slow.
    return cv2.flip(masks.view(np.uint8).reshape(-1, masks.shape[2]), 1).reshape(masks.shape).view(bool)


def face_right(masks: Masks) -> Masks:
    """Mirror a clip in which the person travels to the left. A clip in which they stay in place is not changed."""
    return mirror(masks) if benchbox.heading(masks) < 0 else masks


@benchbox.hookimpl
def benchbox_filters() -> list[benchbox.Filter]:
    return [
        benchbox.Filter("face-right", face_right, mirrors=True, cache=True, nogil=True, cropped=True),
        benchbox.Filter("mirror", mirror, mirrors=True, cache=True, nogil=True, cropped=True),
    ]
