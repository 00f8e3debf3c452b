"""The exact Euclidean distance transform, one axis at a time, and the thesis's gradient of it."""

import functools

import numpy as np

from benchbox import Array, Masks
from benchbox_plugins.kernels.compiler import compiled

MIN_POSITIVE = np.float32(1e-4)
"""The gradient counts as positive above this."""


def squared_distances_within_frames(masks: Masks, boxes: Array) -> Array:
    """Each pixel's squared distance to its own frame's background. A frame's box must have background around it."""
    squares = np.zeros(masks.shape, np.float32)
    down, across = np.empty((2, masks[0].size), np.float32)
    fill_boxes(masks, boxes + np.array([-1, 1, -1, 1]), down, across, squares)
    return squares


@compiled
def fill_boxes(masks: Masks, boxes: Array, down: Array, across: Array, squares: Array) -> None:
    """Each box's rows are laid end to end, since no search crosses its border of background."""
    for t in range(len(masks)):
        top, bottom, left, right = boxes[t, 0], boxes[t, 1], boxes[t, 2], boxes[t, 3]
        width, size = right - left, (bottom - top) * (right - left)
        for y in range(top, bottom):
            mask, row = masks[t, y, left:right], down[(y - top) * width :]
            for x in range(width):
                row[x] = mask[x]
        square_columns(down[:size], width)
        nearest_along(down[:size], 1, 1.0, across[:size])
        for y in range(top, bottom):
            row, out = across[(y - top) * width :], squares[t, y, left:right]
            for x in range(width):
                out[x] = row[x]


@compiled
def square_columns(image: Array, width: int) -> None:
    """Turn a flat mask into squared distances to the background above or below, by a sweep each way."""
    for start in range(width, len(image), width):
        above, row = image[start - width :], image[start:]
        for x in range(width):
            row[x] *= above[x] + np.float32(1)
    for start in range(len(image) - width, 0, -width):
        above, row = image[start - width :], image[start:]
        for x in range(width):
            above[x] = np.minimum(above[x], row[x] + np.float32(1))
            row[x] *= row[x]


def extend_distances_through_time(squares: Array, step: float) -> Array:
    """The 3-D distances, where frames are `step` pixels apart. Nothing lies beyond the first and last frame."""
    best = squares.copy()
    if best.max() > step**2:
        nearest_along(squares.flatten(), squares[0].size, float(step), best.reshape(-1))
    return np.asarray(np.sqrt(best, out=best))


@compiled
def nearest_along(squares: Array, stride: int, step: float, best: Array) -> None:
    """Eq. 4-3 along one axis of a flat array. It ends once the offset alone exceeds every best, so it stays short."""
    for at in range(len(best)):
        best[at] = squares[at]
    for offset in range(1, len(best) // stride):
        shift, cost = offset * stride, np.float32((offset * step) ** 2)
        if lower(best[shift:], squares, cost) + lower(best[:-shift], squares[shift:], cost) == 0:
            break


@compiled
def lower(best: Array, squares: Array, cost: np.float32) -> np.int32:
    """Lower `best` to `squares + cost` wherever that is less, and count the values that were above `cost`."""
    above = np.int32(0)
    for at in range(len(best)):
        above = np.int32(above + (best[at] > cost))
        best[at] = np.minimum(best[at], squares[at] + cost)
    return above


def add_weighted_laplacian(distances: Array, weight: float) -> tuple[Array, Array]:
    """Eq. 4-5, U + K (Uxx + Uyy + Utt), and its positive values. U needs a border of three zeros in space."""
    frames, _, width = distances.shape
    phi, positive = add_derivatives(distances.reshape(frames, -1), width, second_derivative(frames), np.float32(weight))
    return phi.reshape(distances.shape), positive


@functools.lru_cache(maxsize=8)
def second_derivative(length: int) -> Array:
    """`np.gradient` applied twice, as a row of five weights per step: central differences, one-sided at the ends."""
    steps = np.arange(length)[:, None]
    comb = (steps % 5 == np.arange(5)).astype(np.float32)
    twice = np.gradient(np.gradient(comb, axis=0), axis=0) if length > 1 else 0 * comb
    return np.take_along_axis(np.asarray(twice), (steps + np.arange(-2, 3)) % 5, axis=1)


@compiled
def add_derivatives(u: Array, width: int, in_time: Array, weight: np.float32) -> tuple[Array, Array]:
    frames, size = u.shape
    phi, positive, count = np.zeros_like(u), np.empty(u.size + 1, np.float32), 0
    quarter, centre = weight / np.float32(4), np.float32(1) - weight
    for t in range(frames):
        out, own = phi[t], u[t]
        for shift in (-2 * width, -2, 2, 2 * width):
            target, source = out[max(-shift, 0) :], own[max(shift, 0) :]
            for at in range(size - abs(shift)):
                target[at] += quarter * source[at]
        for other in range(max(t - 2, 0), min(t + 3, frames)):
            factor, source = weight * in_time[t, other - t + 2] + (centre if other == t else np.float32(0)), u[other]
            for at in range(size if factor else 0):
                out[at] += factor * source[at]
        for at in range(size):
            positive[count] = out[at]
            count += out[at] > MIN_POSITIVE
    return phi, positive[:count]


@compiled
def count_thresholds_reached(values: Array, thresholds: Array) -> Array:
    """How many of the thresholds each value of a flat array reaches."""
    levels = np.zeros(len(values), np.uint8)
    for start in range(0, len(values), 4096):
        source, target = values[start : start + 4096], levels[start : start + 4096]
        for threshold in thresholds:
            for at in range(len(source)):
                target[at] += source[at] >= threshold
    return levels
