"""Drawing silhouettes on a common canvas. Pixel `(y, x)` reaches to `(y + 1, x + 1)`."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled


@compiled
def add_coverage_to_canvas(masks: Array, boxes: Array, corners: Array, cells: Array, out: Array) -> None:
    """Add the exact share of each canvas cell that a silhouette covers to `out[t]`, or to `out[0]` if that is all.

    Frame `t`'s canvas starts at `corners[t]`, and its cells are `cells[t]` pixels on a side.
    """
    _, height, width = out.shape
    lines = np.empty((height, masks.shape[2]), np.float32)
    for t in range(len(masks)):
        top, bottom, left, right = boxes[t]
        (y0, x0), cell, canvas = corners[t], cells[t], out[t % len(out)]
        first, stop = max(int((top - y0) / cell), 0), max(min(int((bottom - y0) / cell) + 1, height), 0)
        for i in range(first, stop):
            line, start = lines[i, left:right], y0 + i * cell
            line[:] = 0
            for y in range(max(int(start), top), min(int(start + cell) + 1, bottom)):
                share, row = cell_overlap_fraction(y, start, cell), masks[t, y, left:right]
                for x in range(len(line)):
                    line[x] += share * np.float32(row[x])
        for j in range(max(int((left - x0) / cell), 0), min(int((right - x0) / cell) + 1, width)):
            start = x0 + j * cell
            for x in range(max(int(start), left), min(int(start + cell) + 1, right)):
                share = cell_overlap_fraction(x, start, cell)
                for i in range(np.uint64(first), np.uint64(stop)):
                    canvas[i, np.uint64(j)] += share * lines[i, np.uint64(x)]


@compiled
def cell_overlap_fraction(pixel: int, start: float, cell: float) -> np.float32:
    return np.float32(max(min(pixel + 1, start + cell) - max(pixel, start), 0) / cell)
