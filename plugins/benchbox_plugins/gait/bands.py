"""What the network sees of a walk: each aligned frame as 34 bands of two rows, from head to feet."""

from functools import cache

import cv2
import numpy as np

from benchbox import Array, Masks
from benchbox_plugins.geometry.alignment import align_each_frame

SILHOUETTE_HEIGHT = 64
PATTERN_BITS = 2.0 ** np.arange(9, dtype=np.float32).reshape(3, 3)
"""Numbers each 3 x 3 pattern of pixels."""
SOBEL = np.outer([1, 2, 1], [-1, 0, 1]) / 4


def align_and_pack_frames(masks: Masks) -> Array:
    """Aligned frames at a bit a pixel, so that all the training walks fit in memory."""
    return np.packbits(align_each_frame(masks, SILHOUETTE_HEIGHT) >= 0.5, axis=2)


def unpack_frames(walk: Array) -> Array:
    """Frames of 0 and 1 with a blank border, as `(T, 68, 48)`."""
    return np.unpackbits(walk).reshape(*walk.shape[:2], -1)


def band_features(frames: Array) -> Array:
    """`(T, 34, 40)`: the roots of the edges' energy by column and direction, then both rows' extents."""
    from benchbox_plugins.kernels.bands import DIRECTIONS, pool_edge_votes, row_extents

    length, height, width = frames.shape
    patterns = cv2.filter2D(frames.reshape(-1, width), cv2.CV_16S, PATTERN_BITS).reshape(frames.shape)
    extents, centres = row_extents(frames)
    edges = np.sqrt(pool_edge_votes(patterns, gradient_votes_by_pattern(DIRECTIONS), centres))
    return np.concatenate([part.reshape(length, height // 2, -1) for part in (edges, extents / 8)], axis=2)


@cache
def gradient_votes_by_pattern(directions: int) -> Array:
    """For each pattern, the length of its gradient, shared between the two nearest directions."""
    patterns = np.arange(512)[:, None] >> np.arange(9) & 1
    gradient = patterns @ SOBEL.ravel() + 1j * (patterns @ SOBEL.T.ravel())
    apart = np.angle(gradient[:, None] * np.exp(-2j * np.pi * np.arange(directions) / directions))
    shares = np.maximum(1 - abs(apart) * directions / (2 * np.pi), 0)
    return np.asarray(abs(gradient)[:, None] * shares, np.float32)
