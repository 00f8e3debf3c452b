"""What each horizontal band of an aligned binary frame looks like."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

COLUMNS = 4
DIRECTIONS = 8
GRID_WIDTH = 42
"""The pixels over which the columns are spread. The outer ones take whatever lies beyond."""


@compiled
def pool_edge_votes(patterns: Array, votes: Array, centres: Array) -> Array:
    """Sum the `votes` of each pixel's 3 x 3 pattern into `(T, H / 2, COLUMNS, DIRECTIONS)`, about each frame's centre.

    A pixel is shared between the two nearest cells each way.
    """
    length, height, width = patterns.shape
    cells = np.zeros((length, height // 2, COLUMNS, DIRECTIONS), np.float32)
    row, found = np.empty((COLUMNS + 1, DIRECTIONS), np.float32), np.empty(width, np.uint32)
    for t in range(length):
        for y in range(height):
            count = np.uint32(0)
            for x in range(width):
                found[count] = x
                count += np.uint32((patterns[t, y, x] + 1) & 510 > 0)  # Neither all background nor all body.
            row[:] = 0
            for x in found[:count]:
                place = np.float32(
                    min(max((x - centres[t]) * COLUMNS / GRID_WIDTH + (COLUMNS - 1) / 2, 0), COLUMNS - 1)
                )
                column, pattern = np.uint32(place), np.uint32(patterns[t, y, x])
                share = place - np.float32(column)
                for k in range(DIRECTIONS):
                    row[column, k] += (np.float32(1) - share) * votes[pattern, k]
                    row[column + 1, k] += share * votes[pattern, k]
            own, other = np.uint32(y // 2), np.uint32(min(max(y // 2 + y % 2 * 2 - 1, 0), height // 2 - 1))
            for j in range(COLUMNS):
                for k in range(DIRECTIONS):
                    cells[t, own, j, k] += np.float32(0.75) * row[j, k]
                    cells[t, other, j, k] += np.float32(0.25) * row[j, k]
    return cells


@compiled
def row_extents(frames: Array) -> tuple[Array, Array]:
    """Each row's area, centre, and reach to the left and right `(T, H, 4)`, about its frame's centre `(T,)`."""
    length, height, width = frames.shape
    extents, centres = np.zeros((length, height, 4), np.float32), np.zeros(length, np.float32)
    for t in range(length):
        for y in range(height):
            area, moment, from_right, from_left = np.int32(0), np.int32(0), np.int32(0), np.int32(0)
            for x in range(width):
                inside = np.int32(frames[t, y, x])
                area += inside
                moment += inside * x
                from_right = max(from_right, inside * (width - x))
                from_left = max(from_left, inside * (x + 1))
            extents[t, y] = area, moment, from_right, from_left
        centre = centres[t] = extents[t, :, 1].sum() / max(extents[t, :, 0].sum(), 1)
        for row in extents[t]:
            if row[0]:
                row[1] = row[1] / row[0] - centre
                row[2] -= width - centre
                row[3] -= centre + 1
    return extents, centres
