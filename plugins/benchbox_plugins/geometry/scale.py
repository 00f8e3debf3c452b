"""Measuring a person's size, and scaling masks to the size that a method's constants were chosen for."""

import cv2
import numpy as np

import benchbox
from benchbox import Array, Masks

SIZE_TOLERANCE = 1.3
"""A person is scaled only if they are more than this many times larger or smaller than the intended size."""
MAX_MAGNIFICATION = 4
"""The limit on scaling up, so that a stray speck in a wide scene does not fill the memory."""
MIN_LIMB_LENGTH = 3
"""A separate thin part that is shorter than this many pixels, after scaling, is noise and not a limb."""


def silhouette_size(masks: Masks) -> float:
    """Return the person's size in pixels.

    A frame's size is the number of rows or of columns that the silhouette occupies, whichever is greater. The result
    is the upper quartile over the frames.
    """
    occupied_rows, occupied_columns = masks.any(axis=2).sum(axis=1), masks.any(axis=1).sum(axis=1)
    return float(np.quantile(np.maximum(occupied_rows, occupied_columns), 0.75))


def longer_box_sides(boxes: Array) -> Array:
    """Return the height or the width of each box `(top, bottom, left, right)`, whichever is greater."""
    return np.asarray((boxes[:, 1::2] - boxes[:, ::2]).max(axis=1))


def longest_box_side(boxes: Array) -> int:
    """Return the longest side of any box. A square of that side can hold the silhouette of every frame."""
    return int(longer_box_sides(boxes).max())


def resize_masks(masks: Masks, width_factor: float, height_factor: float) -> Masks:
    """Scale the width and the height by these factors, and keep the pixels that are at least half covered."""
    target_size = max(round(masks.shape[2] * width_factor), 1), max(round(masks.shape[1] * height_factor), 1)
    interpolation = cv2.INTER_AREA if min(width_factor, height_factor) < 1 else cv2.INTER_LINEAR
    return np.stack(
        [cv2.resize(mask * np.uint8(255), target_size, interpolation=interpolation) >= 128 for mask in masks]
    )


def scale_to_size(masks: Masks, size: float) -> Masks:
    """Scale a clip by one factor, if its person is much larger or smaller than `size`. No frame becomes blank."""
    factor = min(size / silhouette_size(masks), MAX_MAGNIFICATION)
    if factor <= SIZE_TOLERANCE:
        return shrink_to_size(masks, size)
    enlarged = resize_masks(masks, factor, factor)
    target_size = enlarged.shape[2], enlarged.shape[1]
    for frame in np.flatnonzero(~enlarged.any(axis=(1, 2))):  # Single pixels may fall between the samples.
        enlarged[frame] = cv2.resize(masks[frame].view(np.uint8), target_size, interpolation=cv2.INTER_NEAREST)
    return benchbox.crop(enlarged)


def shrink_to_size(masks: Masks, size: float) -> Masks:
    """Scale a clip by one factor, if its person is much larger than `size`. No frame becomes blank."""
    factor = size / silhouette_size(masks)
    if factor * SIZE_TOLERANCE >= 1:
        return masks
    target_size = max(round(masks.shape[2] * factor), 1), max(round(masks.shape[1] * factor), 1)
    return benchbox.crop(np.array([shrink_frame(mask, target_size, MIN_LIMB_LENGTH / factor) for mask in masks]))


def shrink_frame(mask: Masks, target_size: tuple[int, int], min_limb_length: float) -> Masks:
    """Keep the pixels that are at least half covered, and a line along each limb that is too thin to cover any."""
    coverage = pixel_coverage(mask, target_size)
    shrunk: Masks = coverage >= 128
    # A pixel next to the body is partly covered by the body's edge. Only what reaches farther is a limb.
    near_body = dilate_one_pixel(shrunk)
    if coverage[~near_body].any():
        coverage = pixel_coverage(remove_small_components(mask, min_limb_length), target_size)
        limbs = ridge_pixels(coverage * ~near_body)
        joints = dilate_one_pixel(limbs) & near_body & (coverage > 0)
        shrunk |= limbs | joints
    if not shrunk.any():
        shrunk.flat[pixel_coverage(mask, target_size).argmax()] = True
    return shrunk


def pixel_coverage(mask: Masks, target_size: tuple[int, int]) -> Array:
    """Return how much of each pixel of a smaller `(width, height)` image the mask covers, from 0 to 255."""
    return cv2.resize(mask * np.uint8(255), target_size, interpolation=cv2.INTER_AREA)


def dilate_one_pixel(mask: Masks) -> Masks:
    """Add the eight neighbours of each pixel to a mask."""
    return cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)


def remove_small_components(mask: Masks, min_side: float) -> Masks:
    """Keep the connected parts that are at least `min_side` pixels tall or wide."""
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    is_large = statistics[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) >= min_side
    return np.asarray(mask & is_large.take(labels))


def ridge_pixels(image: Array) -> Masks:
    """Mark the local maxima along rows or along columns. Of two equal neighbours, the first is marked."""
    padded = np.pad(image, 1)
    is_row_maximum = (image > padded[1:-1, :-2]) & (image >= padded[1:-1, 2:])
    is_column_maximum = (image > padded[:-2, 1:-1]) & (image >= padded[2:, 1:-1])
    return np.asarray(is_row_maximum | is_column_maximum)
