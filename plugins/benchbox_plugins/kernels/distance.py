"""The exact Euclidean distance transform, one axis at a time, and the thesis's gradient of it."""

import functools

import numpy as np

from benchbox import Array, Masks
from benchbox_plugins.kernels.compiler import compiled

ROUNDING = np.float32(1e-4)
"""The gradient counts as positive above this."""


@compiled
def squared_in_frames(masks: Masks, boxes: Array) -> Array:
    """Each pixel's squared distance to its own frame's background. A frame's box must have background around it."""
    squares = np.zeros(masks.shape, np.float32)
    for t in range(len(masks)):
        top, bottom, left, right = boxes[t]
        down = squared_in_columns(masks[t, top - 1 : bottom + 1, left - 1 : right + 1].copy())
        # No search crosses the border, so the rows can be laid end to end.
        across = nearest_along(down.reshape(-1, 1), 1.0).reshape(down.shape)
        for y in range(len(across)):
            row = squares[t, top - 1 + y, left - 1 : right + 1]
            for x in range(len(row)):
                row[x] = across[y, x]
    return squares


@compiled
def squared_in_columns(mask: Masks) -> Array:
    """The squared distance to the background above or below, by a sweep each way."""
    height, width = mask.shape
    out = np.zeros((height, width), np.float32)
    for y in range(1, height):
        for x in range(width):
            out[y, x] = (out[y - 1, x] + np.float32(1)) * mask[y, x]
    for y in range(height - 2, -1, -1):
        for x in range(width):
            out[y, x] = min(out[y, x], out[y + 1, x] + np.float32(1))
            out[y + 1, x] *= out[y + 1, x]
    return out


def through_time(squares: Array, step: float) -> Array:
    """The 3-D distances, where frames are `step` pixels apart. Nothing lies beyond the first and last frame."""
    squares = np.ascontiguousarray(squares)
    if squares.max() > step**2:
        squares = nearest_along(squares.reshape(len(squares), -1), step).reshape(squares.shape)
    return np.asarray(np.sqrt(squares))


@compiled
def nearest_along(squares: Array, step: float) -> Array:
    """Eq. 4-3 along the first axis. The search ends once the offset alone exceeds every best, so it stays short."""
    source = squares.reshape(-1)
    best = source.copy()
    for offset in range(1, len(squares)):
        shift, cost = offset * squares.shape[1], np.float32((offset * step) ** 2)
        if lower(best[shift:], source, cost) + lower(best[:-shift], source[shift:], cost) == 0:
            break
    return best.reshape(squares.shape)


@compiled
def lower(best: Array, squares: Array, cost: np.float32) -> np.int32:
    """Lower `best` to `squares + cost` wherever that is less, and count the values that were above `cost`."""
    above = np.int32(0)
    for at in range(len(best)):
        above = np.int32(above + (best[at] > cost))
        best[at] = np.minimum(best[at], squares[at] + cost)
    return above


def gradient(distances: Array, weight: float) -> tuple[Array, Array]:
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
            count += out[at] > ROUNDING
    return phi, positive[:count]


@compiled
def count_reached(values: Array, thresholds: Array) -> Array:
    """How many of the thresholds each value of a flat array reaches."""
    levels = np.zeros(len(values), np.uint8)
    for start in range(0, len(values), 4096):
        source, target = values[start : start + 4096], levels[start : start + 4096]
        for threshold in thresholds:
            for at in range(len(source)):
                target[at] += source[at] >= threshold
    return levels
