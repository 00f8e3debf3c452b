"""The outer contours of silhouettes."""

import cv2
import numpy as np

from benchbox import Array, Masks

BLOCK = 16
"""Frames that are traced together, as one tall image that still fits the processor's cache."""


def contours(masks: Masks) -> list[list[Array]]:
    """Each frame's parts: their boundary pixels in order, as `(N, 1, 2)` of x and y. Holes are ignored.

    Each frame has its own origin of y. The masks need a margin of background.
    """
    _, height, width = masks.shape
    frames: list[list[Array]] = [[] for _ in masks]
    for first in range(0, len(masks), BLOCK):
        tall = masks[first : first + BLOCK].view(np.uint8).reshape(-1, width)
        for points in cv2.findContours(tall, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            frames[first + points.item(1) // height].append(points)
    return frames
