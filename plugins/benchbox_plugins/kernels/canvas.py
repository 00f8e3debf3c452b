"""Resampling silhouettes on a canvas. Pixel `(y, x)` covers the square from `(y, x)` to `(y + 1, x + 1)`."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled


@compiled
def add_coverage_to_canvas(masks: Array, boxes: Array, origins: Array, cell_sizes: Array, canvases: Array) -> None:
    """Add the exact fraction of each cell that silhouette `t` covers to `canvases[t]`, or to the only canvas.

    The top left corner of frame `t`'s canvas is at `origins[t]`, and its cells are `cell_sizes[t]` pixels wide.
    """
    _, height, width = canvases.shape
    resampled_rows = np.empty((height, masks.shape[2]), np.float32)
    for frame in range(len(masks)):
        top, bottom, left, right = boxes[frame]
        origin_y, origin_x = origins[frame]
        cell_size, canvas = cell_sizes[frame], canvases[frame % len(canvases)]
        first_row = max(int((top - origin_y) / cell_size), 0)
        stop_row = max(min(int((bottom - origin_y) / cell_size) + 1, height), 0)
        # Resample vertically, and then horizontally.
        for row in range(first_row, stop_row):
            resampled, cell_start = resampled_rows[row, left:right], origin_y + row * cell_size
            resampled[:] = 0
            for y in range(max(int(cell_start), top), min(int(cell_start + cell_size) + 1, bottom)):
                fraction, pixels = cell_overlap_fraction(y, cell_start, cell_size), masks[frame, y, left:right]
                for x in range(len(resampled)):
                    resampled[x] += fraction * np.float32(pixels[x])
        first_column = max(int((left - origin_x) / cell_size), 0)
        stop_column = min(int((right - origin_x) / cell_size) + 1, width)
        for column in range(first_column, stop_column):
            cell_start = origin_x + column * cell_size
            for x in range(max(int(cell_start), left), min(int(cell_start + cell_size) + 1, right)):
                fraction = cell_overlap_fraction(x, cell_start, cell_size)
                for row in range(np.uint64(first_row), np.uint64(stop_row)):
                    canvas[row, np.uint64(column)] += fraction * resampled_rows[row, np.uint64(x)]


@compiled
def cell_overlap_fraction(pixel: int, cell_start: float, cell_size: float) -> np.float32:
    """Return the fraction of a cell's length that one pixel covers, along one axis."""
    return np.float32(max(min(pixel + 1, cell_start + cell_size) - max(pixel, cell_start), 0) / cell_size)
