"""Data augmentation for gait: synthetic bags, coats and body proportions, on aligned `(T, H, W)` frames of 0 and 1."""

import cv2
import numpy as np
from numpy.random import Generator

from benchbox import Array

BORDER = 2
"""The number of blank rows above and below an aligned silhouette."""


def add_random_bag(frames: Array, rng: Generator) -> Array:
    """Draw an ellipse on one side of the trunk or the hips, at the same place in every frame."""
    _, height, width = frames.shape
    y = int(rng.uniform(0.2, 0.65) * height)
    body_columns = np.flatnonzero(frames[:, y].mean(axis=0) >= 0.5)
    if not len(body_columns):
        return frames
    edge = body_columns[-1] if rng.integers(2) else body_columns[0]
    x = edge + rng.uniform(-1.5, 1.5)
    ellipse = (x, y), (rng.uniform(4, 14), rng.uniform(8, 20)), rng.uniform(-30, 30)
    return np.asarray(frames | cv2.ellipse(np.zeros((height, width), np.uint8), ellipse, 1, cv2.FILLED))


def add_random_coat(frames: Array, rng: Generator) -> Array:
    """Thicken the body from the neck to about the thighs, and close its narrow gaps."""
    _, height, width = frames.shape
    coat_rows = slice(int(rng.uniform(0.1, 0.18) * height), int(rng.uniform(0.5, 0.7) * height))
    kernel = np.ones((rng.integers(1, 4), rng.choice([1, 3, 3, 5])), np.uint8)
    thickened = cv2.dilate(frames.reshape(-1, width), kernel)
    thickened = cv2.morphologyEx(thickened, cv2.MORPH_CLOSE, np.ones((7, 3), np.uint8)).reshape(frames.shape)
    dressed = frames.copy()
    dressed[:, coat_rows] = thickened[:, coat_rows]
    return dressed


AUGMENTATION_PROBABILITIES = [(add_random_coat, 0.2), (add_random_bag, 0.3), (add_random_bag, 0.15)]


def add_random_coat_and_bags(frames: Array, rng: Generator) -> Array:
    """Apply each of `AUGMENTATION_PROBABILITIES` with its probability."""
    for augment, probability in AUGMENTATION_PROBABILITIES:
        if rng.random() < probability:
            frames = augment(frames, rng)
    return frames


def random_row_warp(height: int, rng: Generator) -> Array:
    """Return row indices that stretch part of the body and squeeze the rest, which makes a new person.

    Half of the time, the rows are returned unchanged.
    """
    rows = np.arange(height)
    if rng.random() < 0.5:
        return rows
    phases = np.clip((rows - BORDER) / (height - 1 - 2 * BORDER), 0, 1) * np.pi
    warped_rows = rows + rng.normal(0, 1.2) * np.sin(phases) + rng.normal(0, 0.8) * np.sin(2 * phases)
    return np.asarray(warped_rows.round().clip(0, height - 1), int)
