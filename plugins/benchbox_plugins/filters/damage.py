"""Filters that damage silhouettes, for `--perturb`."""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta
from numpy.random import Generator

import benchbox
from benchbox import Array, Masks
from benchbox_plugins.filters.morphology import apply_to_each_frame
from benchbox_plugins.geometry.scale import resize_masks, silhouette_size

Percent = Annotated[float, Meta(ge=0, le=100)]

FORESHORTENING = 0.35
"""The factor by which lengths on the ground shrink towards the camera, which looks down by about 20 degrees."""
BODY_DEPTH = 0.12
"""A body's thickness from front to back, as a fraction of the person's size."""
SPECK_RADII = 0.015, 0.045
"""The least and the greatest radius of a speck, as fractions of the person's size."""
SPECK_MARGIN = 0.25
"""How far outside the person's bounding box specks can fall, as a fraction of the person's size."""


def noise(masks: Masks, rng: Generator, *, level: Percent = 3.0) -> Masks:
    """Flip pixels at random, between person and background.

    level: the percentage of the pixels in the person's bounding box that are flipped
    """

    def flip_pixels(silhouette: Array) -> Array:
        silhouette.flat[rng.choice(silhouette.size, round(silhouette.size * level / 100), replace=False)] ^= 1
        return silhouette

    return apply_to_each_frame(masks, flip_pixels)


def occlude(masks: Masks, rng: Generator, *, level: Percent = 20.0) -> Masks:
    """Hide a horizontal bar of the person. It covers the same random part of the body throughout the clip.

    level: the height of the bar, as a percentage of the person's height
    """
    relative_position = rng.random()

    def hide_bar(silhouette: Array) -> Array:
        bar_height = round(len(silhouette) * level / 100)
        top = round(relative_position * (len(silhouette) - bar_height))
        silhouette[top : top + bar_height] = 0
        return silhouette

    return apply_to_each_frame(masks, hide_bar)


def rescale(masks: Masks, *, level: Annotated[float, Meta(ge=0.05, le=4)] = 0.5) -> Masks:
    """Resize the scene, as if the camera were nearer or farther away.

    level: the factor that the width and the height are multiplied by
    """
    return resize_masks(benchbox.crop(masks), level, level)


def narrow(masks: Masks, *, level: Annotated[float, Meta(ge=0, le=95)] = 30.0) -> Masks:
    """Squeeze the scene horizontally, as a more oblique view would. Both the person and their path get narrower.

    level: the percentage of the width that is lost
    """
    return resize_masks(benchbox.crop(masks), 1 - level / 100, 1)


def pole(masks: Masks, rng: Generator, *, level: Percent = 8.0) -> Masks:
    """Put a vertical pole in front of the person. It stands still, at a random place that they pass.

    level: the width of the pole, as a percentage of the person's size
    """
    masks = benchbox.crop(masks)
    width = round(silhouette_size(masks) * level / 100)
    pixels_per_column = masks.sum(axis=(0, 1))
    left = rng.choice(len(pixels_per_column), p=pixels_per_column / pixels_per_column.sum()) - width // 2
    occluded = masks.copy()
    occluded[:, :, max(left, 0) : left + width] = False
    return occluded


def shadow(masks: Masks, rng: Generator, *, level: Percent = 40.0) -> Masks:
    """Add the person's shadow on the ground. It starts at their feet, and keeps one random direction in the clip.

    level: the length of the shadow on the ground, as a percentage of the person's height
    """
    if not level:
        return masks
    # The shadow falls to one side and towards the camera, where the person does not hide it.
    azimuth, side = np.radians(rng.uniform(15, 60)), rng.choice([-1, 1])
    x_per_height = side * np.cos(azimuth) * level / 100
    y_per_height = FORESHORTENING * np.sin(azimuth) * level / 100
    cropped = benchbox.crop(masks, 0)
    half_thickness = round(silhouette_size(cropped) * BODY_DEPTH * FORESHORTENING / 2)
    margin = round(cropped.shape[1] * level / 100) + half_thickness + 1

    def add_shadow(silhouette: Array) -> Array:
        y, x = silhouette.nonzero()
        heights = y.max() - y
        shadow_y = y.max() + np.rint(heights * y_per_height).astype(int)
        shadow_x = x + np.rint(heights * x_per_height).astype(int)
        ground = np.zeros_like(silhouette)
        ground[shadow_y, shadow_x] = 1
        return np.asarray(silhouette | cv2.dilate(ground, np.ones((2 * half_thickness + 1, 1), np.uint8)))

    return apply_to_each_frame(benchbox.crop(cropped, margin), add_shadow, margin)


def specks(masks: Masks, rng: Generator, *, level: Annotated[int, Meta(ge=0, le=1000)] = 5) -> Masks:
    """Scatter small blobs on and around the person, at new places in each frame. A blob on the person is a hole.

    level: the number of blobs in each frame
    """
    size = silhouette_size(benchbox.crop(masks))
    margin = round(SPECK_MARGIN * size)

    def add_specks(silhouette: Array) -> Array:
        speckled = silhouette.copy()
        centres = rng.integers(silhouette.shape, size=(level, 2)).tolist()
        radii = np.rint(size * rng.uniform(*SPECK_RADII, (level, 2))).astype(int).tolist()
        for (y, x), axes, angle in zip(centres, radii, rng.uniform(0, 180, level), strict=True):
            cv2.ellipse(speckled, (x, y), axes, angle, 0, 360, (1 - int(silhouette[y, x]),), cv2.FILLED)
        return speckled

    return apply_to_each_frame(benchbox.crop(masks, margin), add_specks, margin)


def drop_frames(masks: Masks, rng: Generator, *, level: Percent = 30.0) -> Masks:
    """Lose frames at random. They are made blank, so a run leaves them out and counts them.

    level: the percentage of the frames that are lost
    """
    damaged = masks.copy()
    damaged[rng.choice(len(masks), round(len(masks) * level / 100), replace=False)] = False
    return damaged


@benchbox.hookimpl
def benchbox_filters() -> list[benchbox.Filter]:
    return [
        benchbox.Filter("noise", noise, seeded=True, cache=True, nogil=True),
        benchbox.Filter("occlude", occlude, seeded=True, cache=True, nogil=True),
        benchbox.Filter("rescale", rescale, cache=True, nogil=True, neutral=1),
        benchbox.Filter("narrow", narrow, cache=True, nogil=True),
        benchbox.Filter("pole", pole, seeded=True, cache=True, nogil=True),
        benchbox.Filter("shadow", shadow, seeded=True, cache=True, nogil=True),
        benchbox.Filter("specks", specks, seeded=True, cache=True, nogil=True),
        benchbox.Filter("drop-frames", drop_frames, seeded=True, cache=True, nogil=True),
    ]
