"""The gait network's input: each aligned frame as 34 bands of two rows, from the head to the feet."""

from functools import cache

import cv2
import numpy as np

from benchbox import Array, Masks
from benchbox_plugins.geometry.alignment import align_each_frame

SILHOUETTE_HEIGHT = 64
PATTERN_BITS = 2.0 ** np.arange(9, dtype=np.float32).reshape(3, 3)
"""Filtering with these weights gives each 3 x 3 pattern of pixels a number from 0 to 511."""
SOBEL = np.outer([1, 2, 1], [-1, 0, 1]) / 4


def align_and_pack_frames(masks: Masks) -> Array:
    """Align a walk's frames and store them at one bit per pixel, so that all the training walks fit in memory."""
    return np.packbits(align_each_frame(masks, SILHOUETTE_HEIGHT) >= 0.5, axis=2)


def unpack_frames(packed_frames: Array) -> Array:
    """Restore packed frames to `(T, 68, 48)` images of 0 and 1, which have a blank border."""
    return np.unpackbits(packed_frames).reshape(*packed_frames.shape[:2], -1)


def band_features(frames: Array) -> Array:
    """Return `(T, 34, 40)` features: the square roots of the edge energy by column and direction, then row extents."""
    from benchbox_plugins.kernels.bands import DIRECTIONS, pool_edge_votes, row_extents

    frame_count, height, width = frames.shape
    patterns = cv2.filter2D(frames.reshape(-1, width), cv2.CV_16S, PATTERN_BITS).reshape(frames.shape)
    extents, centres = row_extents(frames)
    edges = np.sqrt(pool_edge_votes(patterns, gradient_votes_by_pattern(DIRECTIONS), centres))
    return np.concatenate([part.reshape(frame_count, height // 2, -1) for part in (edges, extents / 8)], axis=2)


@cache
def gradient_votes_by_pattern(directions: int) -> Array:
    """Return the gradient magnitude of each 3 x 3 pattern, shared between the two nearest directions."""
    patterns = np.arange(512)[:, None] >> np.arange(9) & 1
    gradient = patterns @ SOBEL.ravel() + 1j * (patterns @ SOBEL.T.ravel())
    angle_differences = np.angle(gradient[:, None] * np.exp(-2j * np.pi * np.arange(directions) / directions))
    fractions = np.maximum(1 - abs(angle_differences) * directions / (2 * np.pi), 0)
    return np.asarray(abs(gradient)[:, None] * fractions, np.float32)
