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
"""How much shorter a length on the ground looks toward the camera, which looks down by about 20 degrees."""
BODY_DEPTH = 0.12
"""A body's thickness from front to back, in statures."""
SPECK_RADII = 0.015, 0.045
SPECK_MARGIN = 0.25
"""How far beyond the person's box specks fall. Like their radii, it is in statures."""


def noise(masks: Masks, rng: Generator, *, level: Percent = 3.0) -> Masks:
    """Flip pixels at random.

    level: percent of the pixels in the person's box
    """

    def flip(shape: Array) -> Array:
        shape.flat[rng.choice(shape.size, round(shape.size * level / 100), replace=False)] ^= 1
        return shape

    return apply_to_each_frame(masks, flip)


def occlude(masks: Masks, rng: Generator, *, level: Percent = 20.0) -> Masks:
    """Hide a horizontal bar of the person, at one random part of the body for the whole clip.

    level: percent of the person's height
    """
    place = rng.random()

    def hide(shape: Array) -> Array:
        rows = round(len(shape) * level / 100)
        top = round(place * (len(shape) - rows))
        shape[top : top + rows] = 0
        return shape

    return apply_to_each_frame(masks, hide)


def rescale(masks: Masks, *, level: Annotated[float, Meta(ge=0.05, le=4)] = 0.5) -> Masks:
    """Resize the scene, as a camera nearer or farther would.

    level: the factor
    """
    return resize_masks(benchbox.crop(masks), level, level)


def narrow(masks: Masks, *, level: Annotated[float, Meta(ge=0, le=95)] = 30.0) -> Masks:
    """Squeeze the scene's width, and so the person's and their path's, as a more oblique view would.

    level: percent of the width that is lost
    """
    return resize_masks(benchbox.crop(masks), 1 - level / 100, 1)


def pole(masks: Masks, rng: Generator, *, level: Percent = 8.0) -> Masks:
    """Put an upright pole in front of the person, fixed in the scene at a random place that they pass.

    level: its width, in percent of the person's stature
    """
    masks = benchbox.crop(masks)
    width, cover = round(silhouette_size(masks) * level / 100), masks.sum(axis=(0, 1))
    left = rng.choice(len(cover), p=cover / cover.sum()) - width // 2
    out = masks.copy()
    out[:, :, max(left, 0) : left + width] = False
    return out


def shadow(masks: Masks, rng: Generator, *, level: Percent = 40.0) -> Masks:
    """Cast the person's shadow on the ground from their feet, in one random direction for the whole clip.

    level: its length on the ground, in percent of the person's height
    """
    if not level:
        return masks
    # To one side and toward the camera, where the person does not hide it.
    azimuth, side = np.radians(rng.uniform(15, 60)), rng.choice([-1, 1])
    across, down = side * np.cos(azimuth) * level / 100, FORESHORTENING * np.sin(azimuth) * level / 100
    inside = benchbox.crop(masks, 0)
    thickness = round(silhouette_size(inside) * BODY_DEPTH * FORESHORTENING / 2)
    reach = round(inside.shape[1] * level / 100) + thickness + 1

    def cast(shape: Array) -> Array:
        y, x = shape.nonzero()
        above = y.max() - y
        ground = np.zeros_like(shape)
        ground[y.max() + np.rint(above * down).astype(int), x + np.rint(above * across).astype(int)] = 1
        return np.asarray(shape | cv2.dilate(ground, np.ones((2 * thickness + 1, 1), np.uint8)))

    return apply_to_each_frame(benchbox.crop(inside, reach), cast, reach)


def specks(masks: Masks, rng: Generator, *, level: Annotated[int, Meta(ge=0, le=1000)] = 5) -> Masks:
    """Scatter blobs in and around the person, anew in each frame. One that falls on the person is a hole.

    level: blobs per frame
    """
    size = silhouette_size(benchbox.crop(masks))
    reach = round(SPECK_MARGIN * size)

    def scatter(shape: Array) -> Array:
        out = shape.copy()
        centres = rng.integers(shape.shape, size=(level, 2)).tolist()
        radii = np.rint(size * rng.uniform(*SPECK_RADII, (level, 2))).astype(int).tolist()
        for (y, x), axes, angle in zip(centres, radii, rng.uniform(0, 180, level), strict=True):
            cv2.ellipse(out, (x, y), axes, angle, 0, 360, (1 - int(shape[y, x]),), cv2.FILLED)
        return out

    return apply_to_each_frame(benchbox.crop(masks, reach), scatter, reach)


def drop_frames(masks: Masks, rng: Generator, *, level: Percent = 30.0) -> Masks:
    """Lose frames at random. They are blanked, so the harness drops and counts them.

    level: percent of the frames
    """
    out = masks.copy()
    out[rng.choice(len(masks), round(len(masks) * level / 100), replace=False)] = False
    return out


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
