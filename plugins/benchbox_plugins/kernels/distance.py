"""The exact Euclidean distance transform, one axis at a time, and the thesis's gradient of it."""

import functools

import numpy as np

from benchbox import Array, Masks
from benchbox_plugins.kernels.compiler import compiled

FAR = np.float32(1e12)
ROUNDING = np.float32(1e-4)
"""The gradient counts as positive above this."""


def squared_in_frames(masks: Masks) -> Array:
    """Each pixel's squared distance to its own frame's background. The masks need a border of background."""
    # No search crosses the border, so all the rows can be laid end to end.
    return nearest_along(squared_in_columns(masks.reshape(-1, masks.shape[2])).reshape(-1, 1), 1.0).reshape(masks.shape)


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
    if squares.max() > step**2:
        squares = nearest_along(np.ascontiguousarray(squares).reshape(len(squares), -1), step).reshape(squares.shape)
    return np.asarray(np.sqrt(squares))


@compiled
def nearest_along(squares: Array, step: float) -> Array:
    """Eq. 4-3 along the first axis. The search ends where the offset alone exceeds the best, so it stays short."""
    length, stride = squares.shape
    source = squares.reshape(-1)
    target = source.copy()
    for at in range(len(source)):
        best, offset = source[at], 1
        while best > (offset * step) ** 2 and offset < length:
            before, after = at - offset * stride, at + offset * stride
            nearer = min(source[before] if before >= 0 else FAR, source[after] if after < len(source) else FAR)
            target[at] = best = min(best, np.float32(nearer + (offset * step) ** 2))
            offset += 1
    return target.reshape(squares.shape)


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
