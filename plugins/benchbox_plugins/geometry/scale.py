"""A person's size, and bringing it to the one that a method's constants are meant for."""

import cv2
import numpy as np

import benchbox
from benchbox import Array, Masks

SIZE_TOLERANCE = 1.3
"""How many times larger or smaller than the intended size a person may be before being scaled."""
MAX_MAGNIFICATION = 4
"""The most by which a person is scaled up, so that a stray speck in a wide scene does not fill the memory."""
MIN_LIMB_LENGTH = 3
"""A thin part on its own that is shorter than this many pixels, once scaled, is noise and not a limb."""


def silhouette_size(masks: Masks) -> float:
    """The person's size in pixels: the rows or columns that they occupy, whichever are more, at the upper quartile."""
    sides = np.maximum(masks.any(axis=2).sum(axis=1), masks.any(axis=1).sum(axis=1))
    return float(np.quantile(sides, 0.75))


def longer_box_sides(boxes: Array) -> Array:
    """The height or the width of each box `(top, bottom, left, right)`, whichever is greater."""
    return np.asarray((boxes[:, 1::2] - boxes[:, ::2]).max(axis=1))


def longest_box_side(boxes: Array) -> int:
    """The longest side of any box: a square of it holds every frame's silhouette."""
    return int(longer_box_sides(boxes).max())


def resize_masks(masks: Masks, across: float, down: float) -> Masks:
    """Scale the width and the height by these factors, keeping the pixels that are at least half covered."""
    size = max(round(masks.shape[2] * across), 1), max(round(masks.shape[1] * down), 1)
    how = cv2.INTER_AREA if min(across, down) < 1 else cv2.INTER_LINEAR
    return np.stack([cv2.resize(mask * np.uint8(255), size, interpolation=how) >= 128 for mask in masks])


def scale_to_size(masks: Masks, size: float) -> Masks:
    """Scale a clip by one factor, if its person is much larger or smaller than `size`. No frame becomes blank."""
    factor = min(size / silhouette_size(masks), MAX_MAGNIFICATION)
    if factor <= SIZE_TOLERANCE:
        return shrink_to_size(masks, size)
    large = resize_masks(masks, factor, factor)
    for lost in np.flatnonzero(~large.any(axis=(1, 2))):  # Lone pixels may fall between the samples.
        large[lost] = cv2.resize(masks[lost].view(np.uint8), large.shape[:0:-1], interpolation=cv2.INTER_NEAREST)
    return benchbox.crop(large)


def shrink_to_size(masks: Masks, size: float) -> Masks:
    """Scale a clip by one factor, if its person is much larger than `size`. No frame becomes blank."""
    factor = size / silhouette_size(masks)
    if factor * SIZE_TOLERANCE >= 1:
        return masks
    target = max(round(masks.shape[2] * factor), 1), max(round(masks.shape[1] * factor), 1)
    return benchbox.crop(np.array([shrink_frame(mask, target, MIN_LIMB_LENGTH / factor) for mask in masks]))


def shrink_frame(mask: Masks, target: tuple[int, int], speck: float) -> Masks:
    """The pixels that are at least half covered, and a line along each limb that is too thin to cover any."""
    cover = pixel_coverage(mask, target)
    small: Masks = cover >= 128
    # A pixel beside the body is covered by its edge. Only what reaches farther is a limb.
    beside = dilate_one_pixel(small)
    if cover[~beside].any():
        cover = pixel_coverage(remove_small_components(mask, speck), target)
        limbs = ridge_pixels(cover * ~beside)
        joints = dilate_one_pixel(limbs) & beside & (cover > 0)
        small |= limbs | joints
    if not small.any():
        small.flat[pixel_coverage(mask, target).argmax()] = True
    return small


def pixel_coverage(mask: Masks, target: tuple[int, int]) -> Array:
    """How much of each pixel of a smaller `(width, height)` the mask covers, out of 255."""
    return cv2.resize(mask * np.uint8(255), target, interpolation=cv2.INTER_AREA)


def dilate_one_pixel(mask: Masks) -> Masks:
    return cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)


def remove_small_components(mask: Masks, side: float) -> Masks:
    """The connected parts that are at least `side` pixels tall or wide."""
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    large = statistics[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) >= side
    return np.asarray(mask & large.take(parts))


def ridge_pixels(image: Array) -> Masks:
    """The local maxima along rows or columns; of equal neighbours, the first."""
    padded = np.pad(image, 1)
    across = (image > padded[1:-1, :-2]) & (image >= padded[1:-1, 2:])
    down = (image > padded[:-2, 1:-1]) & (image >= padded[2:, 1:-1])
    return np.asarray(across | down)
