"""The exact Euclidean distance transform, computed one axis at a time, and the gradient of it in Nair's thesis."""

import functools

import numpy as np

from benchbox import Array, Masks
from benchbox_plugins.kernels.compiler import compiled

MIN_POSITIVE = np.float32(1e-4)
"""The gradient counts as positive above this value. Smaller values are rounding errors."""
VALUES_PER_BLOCK = 4096
"""This many values stay in the processor's cache while each threshold is compared with them."""


def squared_distances_within_frames(masks: Masks, boxes: Array) -> Array:
    """Return each pixel's squared distance to the background of its frame. Each box needs background around it."""
    squared_distances = np.zeros(masks.shape, np.float32)
    column_buffer, row_buffer = np.empty((2, masks[0].size), np.float32)
    fill_squared_distances(masks, boxes + np.array([-1, 1, -1, 1]), column_buffer, row_buffer, squared_distances)
    return squared_distances


@compiled
def fill_squared_distances(
    masks: Masks, boxes: Array, column_buffer: Array, row_buffer: Array, squared_distances: Array
) -> None:
    """Write the squared 2-D distance transform of each frame's box.

    The rows of a box are laid end to end in the buffers. That is safe, because no search crosses the box's border.
    """
    for frame in range(len(masks)):
        top, bottom, left, right = boxes[frame, 0], boxes[frame, 1], boxes[frame, 2], boxes[frame, 3]
        width, size = right - left, (bottom - top) * (right - left)
        for y in range(top, bottom):
            pixels, row = masks[frame, y, left:right], column_buffer[(y - top) * width :]
            for x in range(width):
                row[x] = pixels[x]
        squared_distances_along_columns(column_buffer[:size], width)
        minimise_along_axis(column_buffer[:size], 1, 1.0, row_buffer[:size])
        for y in range(top, bottom):
            row, target = row_buffer[(y - top) * width :], squared_distances[frame, y, left:right]
            for x in range(width):
                target[x] = row[x]


@compiled
def squared_distances_along_columns(flat_mask: Array, width: int) -> None:
    """Replace each pixel of a flattened mask by its squared distance to the background above or below it."""
    for start in range(width, len(flat_mask), width):
        above, row = flat_mask[start - width :], flat_mask[start:]
        for x in range(width):
            row[x] *= above[x] + np.float32(1)
    for start in range(len(flat_mask) - width, 0, -width):
        above, row = flat_mask[start - width :], flat_mask[start:]
        for x in range(width):
            above[x] = np.minimum(above[x], row[x] + np.float32(1))
            row[x] *= row[x]


def extend_distances_through_time(squared_distances: Array, frame_distance: float) -> Array:
    """Turn each frame's squared 2-D distances into 3-D distances. There is no background beyond the end frames."""
    nearest = squared_distances.copy()
    if nearest.max() > frame_distance**2:
        frame_size = squared_distances[0].size
        minimise_along_axis(squared_distances.flatten(), frame_size, float(frame_distance), nearest.reshape(-1))
    return np.asarray(np.sqrt(nearest, out=nearest))


@compiled
def minimise_along_axis(squared_distances: Array, stride: int, spacing: float, nearest: Array) -> None:
    """Apply eq. 4-3 along one axis of a flat array, and write the result into `nearest`.

    The search stops as soon as the squared offset alone is at least as large as every value found so far.
    """
    for index in range(len(nearest)):
        nearest[index] = squared_distances[index]
    for offset in range(1, len(nearest) // stride):
        shift, squared_offset = offset * stride, np.float32((offset * spacing) ** 2)
        improvable = take_minimum_with_offset(nearest[shift:], squared_distances, squared_offset)
        improvable += take_minimum_with_offset(nearest[:-shift], squared_distances[shift:], squared_offset)
        if improvable == 0:
            break


@compiled
def take_minimum_with_offset(nearest: Array, squared_distances: Array, squared_offset: np.float32) -> np.int32:
    """Lower `nearest` to `squared_distances + squared_offset`, and count its values that exceeded the offset."""
    count = np.int32(0)
    for index in range(len(nearest)):
        count = np.int32(count + (nearest[index] > squared_offset))
        nearest[index] = np.minimum(nearest[index], squared_distances[index] + squared_offset)
    return count


def add_weighted_laplacian(distances: Array, weight: float) -> tuple[Array, Array]:
    """Return U + K (Uxx + Uyy + Utt), which is eq. 4-5, and its positive values. Frames need a border of 3 zeros."""
    frame_count, _, width = distances.shape
    gradient, positive_values = add_laplacian_to_flat_frames(
        distances.reshape(frame_count, -1), width, second_derivative_stencils(frame_count), np.float32(weight)
    )
    return gradient.reshape(distances.shape), positive_values


@functools.lru_cache(maxsize=8)
def second_derivative_stencils(length: int) -> Array:
    """Return five weights for each step, which equal `np.gradient` applied twice. They are one-sided at the ends."""
    steps = np.arange(length)[:, None]
    impulses = (steps % 5 == np.arange(5)).astype(np.float32)
    responses = np.gradient(np.gradient(impulses, axis=0), axis=0) if length > 1 else 0 * impulses
    return np.take_along_axis(np.asarray(responses), (steps + np.arange(-2, 3)) % 5, axis=1)


@compiled
def add_laplacian_to_flat_frames(
    distances: Array, width: int, time_stencils: Array, weight: np.float32
) -> tuple[Array, Array]:
    """Do the work of `add_weighted_laplacian`, on frames that are flattened to `(T, H * W)`."""
    frame_count, size = distances.shape
    gradient = np.zeros_like(distances)
    positive_values, positive_count = np.empty(distances.size + 1, np.float32), 0
    neighbour_weight, centre_weight = weight / np.float32(4), np.float32(1) - weight
    for frame in range(frame_count):
        sums, pixels = gradient[frame], distances[frame]
        for shift in (-2 * width, -2, 2, 2 * width):
            target, source = sums[max(-shift, 0) :], pixels[max(shift, 0) :]
            for index in range(size - abs(shift)):
                target[index] += neighbour_weight * source[index]
        for other_frame in range(max(frame - 2, 0), min(frame + 3, frame_count)):
            spatial_weight = centre_weight if other_frame == frame else np.float32(0)
            factor = weight * time_stencils[frame, other_frame - frame + 2] + spatial_weight
            source = distances[other_frame]
            for index in range(size if factor else 0):
                sums[index] += factor * source[index]
        for index in range(size):
            positive_values[positive_count] = sums[index]
            positive_count += sums[index] > MIN_POSITIVE
    return gradient, positive_values[:positive_count]


@compiled
def count_thresholds_reached(values: Array, thresholds: Array) -> Array:
    """Return, for each value of a flat array, the number of thresholds that it is at least as large as."""
    counts = np.zeros(len(values), np.uint8)
    for start in range(0, len(values), VALUES_PER_BLOCK):
        block, block_counts = values[start : start + VALUES_PER_BLOCK], counts[start : start + VALUES_PER_BLOCK]
        for threshold in thresholds:
            for index in range(len(block)):
                block_counts[index] += block[index] >= threshold
    return counts
