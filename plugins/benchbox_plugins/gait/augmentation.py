"""Synthetic bags, coats and builds, drawn at random on aligned frames `(T, H, W)` of 0 and 1."""

import cv2
import numpy as np
from numpy.random import Generator

from benchbox import Array

BORDER = 2
"""The blank rows above and below an aligned silhouette."""


def add_random_bag(frames: Array, rng: Generator) -> Array:
    """An ellipse on one side of the trunk or the hips."""
    _, height, width = frames.shape
    y = int(rng.uniform(0.2, 0.65) * height)
    body = np.flatnonzero(frames[:, y].mean(axis=0) >= 0.5)
    if not len(body):
        return frames
    edge = body[-1] if rng.integers(2) else body[0]
    x = edge + rng.uniform(-1.5, 1.5)
    outline = (x, y), (rng.uniform(4, 14), rng.uniform(8, 20)), rng.uniform(-30, 30)
    return np.asarray(frames | cv2.ellipse(np.zeros((height, width), np.uint8), outline, 1, cv2.FILLED))


def add_random_coat(frames: Array, rng: Generator) -> Array:
    """Thicken the body from the neck to about the thighs, and close its narrow gaps."""
    _, height, width = frames.shape
    covered = slice(int(rng.uniform(0.1, 0.18) * height), int(rng.uniform(0.5, 0.7) * height))
    thick = cv2.dilate(frames.reshape(-1, width), np.ones((rng.integers(1, 4), rng.choice([1, 3, 3, 5])), np.uint8))
    thick = cv2.morphologyEx(thick, cv2.MORPH_CLOSE, np.ones((7, 3), np.uint8)).reshape(frames.shape)
    dressed = frames.copy()
    dressed[:, covered] = thick[:, covered]
    return dressed


AUGMENTATION_PROBABILITIES = [(add_random_coat, 0.2), (add_random_bag, 0.3), (add_random_bag, 0.15)]


def add_random_coat_and_bags(frames: Array, rng: Generator) -> Array:
    for disguise, chance in AUGMENTATION_PROBABILITIES:
        if rng.random() < chance:
            frames = disguise(frames, rng)
    return frames


def random_row_warp(height: int, rng: Generator) -> Array:
    """For half of the people, rows that stretch some of the body and squeeze the rest. That makes a new person."""
    rows = np.arange(height)
    if rng.random() < 0.5:
        return rows
    along = np.clip((rows - BORDER) / (height - 1 - 2 * BORDER), 0, 1) * np.pi
    moved = rows + rng.normal(0, 1.2) * np.sin(along) + rng.normal(0, 0.8) * np.sin(2 * along)
    return np.asarray(moved.round().clip(0, height - 1), int)
