"""Bringing silhouettes to a common position, size and tilt. All masks need a margin of background."""

import functools

import cv2
import numpy as np

from benchbox import Array, Masks
from benchbox_plugins.geometry.run_lengths import encode_run_lengths
from benchbox_plugins.geometry.scale import longer_box_sides, longest_box_side

MAX_TILT_DEGREES = 25
"""The largest angle by which a window is turned upright."""
BLUR_FRACTION = 1 / 32
"""The standard deviation of the Gaussian blur, as a fraction of the person's size."""


def boxes_and_centroids(masks: Masks) -> tuple[Array, Array]:
    """Return each frame's bounding box (top, bottom, left, right) and centroid (y, x).

    Pixel `(y, x)` is taken to cover the square from `(y, x)` to `(y + 1, x + 1)`.
    """
    runs = encode_run_lengths(masks)
    return runs.boxes(), runs.centroids() + 0.5


def resample_on_canvas(
    masks: Masks,
    boxes: Array,
    centres: Array,
    cell_sizes: Array,
    canvas_shape: tuple[int, int],
    *,
    summed: bool = False,
) -> Array:
    """Return the fraction of each canvas cell that each silhouette covers, as `(T, *canvas_shape)`.

    The canvas of frame `t` is centred on `centres[t]`, and its cells are `cell_sizes[t]` pixels wide. With `summed`,
    the frames are added into one, as `(1, *canvas_shape)`.
    """
    from benchbox_plugins.kernels.canvas import add_coverage_to_canvas

    pixels = np.ascontiguousarray(masks).view(np.uint8)
    pixels.flags.writeable = False  # Numba would compile the kernel a second time for a writable array.
    canvases = np.zeros((1 if summed else len(masks), *canvas_shape), np.float32)
    origins = centres - np.outer(cell_sizes, canvas_shape) / 2
    add_coverage_to_canvas(pixels, boxes, origins, cell_sizes, canvases)
    return canvases


def align_each_frame(masks: Masks, height: int) -> Array:
    """Centre each silhouette and scale it to `height` by its own factor, since a walker may approach the camera."""
    boxes, centroids = boxes_and_centroids(masks)
    cell_sizes = (boxes[:, 1] - boxes[:, 0]) / height
    canvas_shape = height + 4, height // 5 * 4
    return clear_border(resample_on_canvas(masks, boxes, anchor_points(boxes, centroids), cell_sizes, canvas_shape))


def align_window(masks: Masks, height: int) -> tuple[Array, Array]:
    """Centre the silhouettes, scale them all by one factor, turn them upright and blur them.

    Returns the frames and the trajectory: each frame's top, bottom and centroid (y, x), in silhouette sizes.
    """
    boxes, centroids = boxes_and_centroids(masks)
    size, side = longest_box_side(boxes), height * 3 // 2
    cell_sizes = np.full(len(masks), size / height)
    frames = resample_on_canvas(masks, boxes, anchor_points(boxes, centroids), cell_sizes, (side, side))
    rotation = cv2.getRotationMatrix2D(((side - 1) / 2, (side - 1) / 2), -tilt_to_correct(frames.mean(axis=0)), 1)
    for frame in frames:
        cv2.GaussianBlur(cv2.warpAffine(frame, rotation, (side, side)), (0, 0), BLUR_FRACTION * height, dst=frame)
    return clear_border(frames), np.hstack([boxes[:, :2], centroids]) / size


def align_clip(masks: Masks, height: int, median_length: int) -> tuple[Array, Array]:
    """Align frames like `align_window`, but with less blur and no rotation.

    The size and the vertical position follow running medians, so that a raised arm does not shrink or move the body.
    """
    boxes, centroids = boxes_and_centroids(masks)
    anchors, side = anchor_points(boxes, centroids), height * 3 // 2
    anchors[:, 0] = running_median(anchors[:, 0], median_length)
    sizes = running_median(longer_box_sides(boxes), median_length)
    frames = resample_on_canvas(masks, boxes, anchors, sizes / height, (side, side))
    for frame in frames:
        cv2.GaussianBlur(frame, (0, 0), BLUR_FRACTION / 2 * height, dst=frame)
    return clear_border(frames), np.hstack([boxes[:, :2], centroids]) / np.median(sizes)


def running_median(values: Array, length: int) -> Array:
    """Return the median of the `length` values around each value. The sequence is mirrored at its ends."""
    padded = np.pad(values, (length // 2, (length - 1) // 2), "symmetric")
    return np.asarray(np.median(np.lib.stride_tricks.sliding_window_view(padded, length), axis=1))


def anchor_points(boxes: Array, centroids: Array) -> Array:
    """Return the point (y, x) that each frame is centred on: the middle row of its box, and its centroid's column.

    A coat or a hidden part moves the middle of the box less than it moves the centroid.
    """
    return np.column_stack([boxes[:, :2].mean(axis=1), centroids[:, 1]])


def clear_border(frames: Array) -> Array:
    """Set the outermost pixels of each frame to 0, in place, and return the frames."""
    frames[:, 0] = frames[:, -1] = frames[:, :, 0] = frames[:, :, -1] = 0
    return frames


def lean_and_elongation(image: Array) -> tuple[float, float]:
    """Return the major axis's anticlockwise angle from the vertical in degrees, and the elongation.

    The elongation is 0 for a disc and 1 for a line.
    """
    moments = cv2.moments(image)
    sine, cosine = 2 * moments["mu11"], moments["mu02"] - moments["mu20"]
    total_variance = moments["mu02"] + moments["mu20"]
    return float(np.degrees(np.arctan2(sine, cosine)) / 2), float(np.hypot(sine, cosine) / (total_variance or 1))


def tilt_to_correct(image: Array) -> float:
    """Return the lean in degrees, limited to `MAX_TILT_DEGREES`. It fades to 0 for a shape that is lying down."""
    lean, _ = lean_and_elongation(image)
    return float(np.clip(lean, -MAX_TILT_DEGREES, MAX_TILT_DEGREES) * min(1, (90 - abs(lean)) / 45))


def remove_travel(masks: Masks, degree: int) -> Masks:
    """Shift each frame by whole pixels to cancel a polynomial fit of the centroid's path. A margin of 2 is kept."""
    boxes, centroids = boxes_and_centroids(masks)
    basis = polynomial_basis(len(masks), degree)
    fitted_path = basis @ (basis.T @ (centroids - centroids[0]))
    # Rounding twice keeps the fit's last digits from deciding a shift of exactly half a pixel.
    shifted_boxes = boxes - fitted_path.round(6).round().astype(int).repeat(2, axis=1)
    shifted_boxes -= shifted_boxes[:, ::2].min(axis=0).repeat(2) - 2
    height, width = shifted_boxes[:, 1::2].max(axis=0) + 2
    shifted = np.zeros((len(masks), height, width), bool)
    for frame, (box, shifted_box) in enumerate(zip(boxes.tolist(), shifted_boxes.tolist(), strict=True)):
        top, bottom, left, right = box
        new_top, new_bottom, new_left, new_right = shifted_box
        shifted[frame, new_top:new_bottom, new_left:new_right] = masks[frame, top:bottom, left:right]
    return shifted


@functools.lru_cache(maxsize=8)
def polynomial_basis(length: int, degree: int) -> Array:
    """Return orthonormal columns that span the polynomials up to `degree`, sampled at `length` even steps."""
    return np.linalg.qr(np.vander(np.linspace(-1, 1, length), degree + 1)).Q
