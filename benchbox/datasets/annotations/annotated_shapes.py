"""What every annotation reader returns: shapes that are listed now and drawn later, one at a time."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from benchbox.core.arrays import Array, Masks
from benchbox.core.errors import InputError
from benchbox.datasets import outlines
from benchbox.datasets.formats import limits

ImageSize: TypeAlias = tuple[int, int]
"""The height and the width in pixels."""

MAX_JSON_BYTES = 2**30
MAX_IMAGE_SIDE = 2**20
BOXES = "boxes"
POINTS = "points"
IGNORED_REGIONS = "regions marked to be ignored"


class CroppedMask(NamedTuple):
    """A window of an image that holds all of a shape, so that a small shape in a large image takes little memory."""

    pixels: Masks
    top: int
    left: int
    image_size: ImageSize


@dataclass(frozen=True, slots=True)
class AnnotatedShape:
    name: str
    label: str
    """Empty if the file gives no class."""
    file: str
    """The path of the file that describes the shape."""
    draw: Callable[[], CroppedMask]
    image: str = ""
    """The name of the image that shows the shape. The shapes of one image stay on one side of a split."""
    ids: tuple[str, ...] = ()
    """What a list of labels may call the shape, besides its name."""
    metadata: Mapping[str, str] | None = None
    """Any subject, view, condition, take or recording that the file gives."""


@dataclass
class Annotations:
    shapes: list[AnnotatedShape] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """How many annotations of each kind are not shapes, such as `BOXES`."""
    notes: list[str] = field(default_factory=list)


def draw_outline(outline: ArrayLike, *holes: ArrayLike) -> CroppedMask:
    """Draw an outline, which has no image, in a frame of its own."""
    mask = outlines.outline_to_mask(outline, holes)
    return CroppedMask(mask, 0, 0, (mask.shape[0], mask.shape[1]))


def empty_window_around(points: Array, image_size: ImageSize | None) -> CroppedMask:
    """Return the blank part of the image that covers the `(N, 2)` points. An unknown image ends just after them."""
    if not (np.abs(points) < MAX_IMAGE_SIDE).all():
        raise InputError(f"a coordinate is not a number, or is beyond the limit of {MAX_IMAGE_SIDE:,} pixels")
    (left, top), (right, bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    left, top = max(int(left) - 1, 0), max(int(top) - 1, 0)
    right, bottom = max(int(right) + 2, 1), max(int(bottom) + 2, 1)
    height, width = image_size or (bottom, right)
    return empty_window(top, min(bottom, height), left, min(right, width), (height, width))


def empty_window(top: int, bottom: int, left: int, right: int, image_size: ImageSize) -> CroppedMask:
    """Return the blank rows `top:bottom` and columns `left:right` of an image, or one pixel if there are none."""
    if bottom <= top or right <= left:
        return CroppedMask(np.zeros((1, 1), bool), 0, 0, image_size)
    limits.check_still_image_size("it is too large", bottom - top, right - left)
    return CroppedMask(np.zeros((bottom - top, right - left), bool), top, left, image_size)
