"""Measuring silhouettes, and drawing them on a common canvas. Pixel `(y, x)` reaches to `(y + 1, x + 1)`."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled


@compiled
def measure(masks: Array) -> tuple[Array, Array]:
    """Each frame's box (top, bottom, left, right) and centre of mass (y, x), from `(T, H, W)` bytes of 0 and 1."""
    length, height, width = masks.shape
    boxes, centres = np.empty((length, 4), np.int64), np.empty((length, 2))
    rows, columns = np.empty(height, np.int32), np.empty(width, np.int32)
    for t in range(length):
        columns[:] = 0
        for y in range(height):
            count = np.int32(0)
            for x in range(width):
                columns[x] += masks[t, y, x]
                count = np.int32(count + masks[t, y, x])
            rows[y] = count
        boxes[t, 0], boxes[t, 1], centres[t, 0] = spread(rows)
        boxes[t, 2], boxes[t, 3], centres[t, 1] = spread(columns)
    return boxes, centres


@compiled
def spread(counts: Array) -> tuple[int, int, float]:
    first, stop, mass, moment = len(counts), 0, 0, 0
    for at in range(len(counts)):
        if counts[at]:
            first, stop = min(first, at), at + 1
            mass += counts[at]
            moment += counts[at] * at
    return first, stop, moment / mass + 0.5


@compiled
def draw(masks: Array, boxes: Array, corners: Array, steps: Array, out: Array) -> None:
    """Add the exact share of each canvas cell that a silhouette covers to `out[t]`, or to `out[0]` if that is all.

    Frame `t`'s canvas starts at `corners[t]`, and its cells are `steps[t]` pixels on a side.
    """
    _, height, width = out.shape
    lines = np.empty((height, masks.shape[2]), np.float32)
    for t in range(len(masks)):
        top, bottom, left, right = boxes[t]
        (y0, x0), step, canvas = corners[t], steps[t], out[t % len(out)]
        first, stop = max(int((top - y0) / step), 0), max(min(int((bottom - y0) / step) + 1, height), 0)
        for i in range(first, stop):
            line, start = lines[i, left:right], y0 + i * step
            line[:] = 0
            for y in range(max(int(start), top), min(int(start + step) + 1, bottom)):
                share, row = overlap(y, start, step), masks[t, y, left:right]
                for x in range(len(line)):
                    line[x] += share * np.float32(row[x])
        for j in range(max(int((left - x0) / step), 0), min(int((right - x0) / step) + 1, width)):
            start = x0 + j * step
            for x in range(max(int(start), left), min(int(start + step) + 1, right)):
                share = overlap(x, start, step)
                for i in range(np.uint64(first), np.uint64(stop)):
                    canvas[i, np.uint64(j)] += share * lines[i, np.uint64(x)]


@compiled
def overlap(pixel: int, start: float, step: float) -> np.float32:
    return np.float32(max(min(pixel + 1, start + step) - max(pixel, start), 0) / step)
