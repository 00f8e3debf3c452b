"""Filters that damage silhouettes, for `--perturb`."""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta
from numpy.random import Generator

import benchbox
from benchbox import Array, Masks
from benchbox_plugins.filters.morphology import each_frame
from benchbox_plugins.geometry.runs import runs_of
from benchbox_plugins.geometry.scale import longest_side

Percent = Annotated[float, Meta(ge=0, le=100)]


def noise(masks: Masks, rng: Generator, *, level: Percent = 3.0) -> Masks:
    """Flip pixels at random.

    level: percent of the pixels in the person's box
    """

    def flip(shape: Array) -> Array:
        shape.flat[rng.choice(shape.size, round(shape.size * level / 100), replace=False)] ^= 1
        return shape

    return each_frame(masks, flip)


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

    return each_frame(masks, hide)


def rescale(masks: Masks, *, level: Annotated[float, Meta(ge=0.05, le=4)] = 0.5) -> Masks:
    """Resize the scene, as a camera nearer or farther would.

    level: the factor
    """
    masks = benchbox.crop(masks)
    size = max(round(masks.shape[2] * level), 1), max(round(masks.shape[1] * level), 1)
    how = cv2.INTER_AREA if level < 1 else cv2.INTER_LINEAR
    return np.stack([cv2.resize(mask * np.uint8(255), size, interpolation=how) >= 128 for mask in masks])


def rotate(masks: Masks, rng: Generator, *, level: Annotated[float, Meta(ge=0, le=180)] = 10.0) -> Masks:
    """Tilt the person about the centre of their box, to one random side for the whole clip.

    level: degrees
    """
    angle = level * rng.choice([-1, 1])
    longest = longest_side(runs_of(benchbox.crop(masks)).boxes())
    reach = 2 + int(longest * np.sin(np.radians(level / 2)) * 1.5)  # The farthest that a corner of the box moves.

    def tilt(shape: Array) -> Array:
        rows, columns = benchbox.box(shape.view(bool))
        centre = (columns.start + columns.stop - 1) / 2, (rows.start + rows.stop - 1) / 2
        turn = cv2.getRotationMatrix2D(centre, angle, 1)
        return cv2.warpAffine(shape * np.uint8(255), turn, shape.shape[::-1]) >= 128

    return each_frame(benchbox.crop(masks, reach), tilt, reach)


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
        benchbox.Filter("rescale", rescale, cache=True, nogil=True),
        benchbox.Filter("rotate", rotate, seeded=True, cache=True, nogil=True),
        benchbox.Filter("drop-frames", drop_frames, seeded=True, cache=True, nogil=True),
    ]
