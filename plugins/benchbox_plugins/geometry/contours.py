"""The outer contours of a silhouette."""

import cv2
import numpy as np

from benchbox import Array, Masks


def contours(mask: Masks) -> list[Array]:
    """Each part's boundary pixels in order, as `(N, 2)` of x and y. Holes are ignored."""
    parts, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [points[:, 0] for points in parts]
