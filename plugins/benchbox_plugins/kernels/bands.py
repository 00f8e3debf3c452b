"""The features of each horizontal band of an aligned binary frame, for the gait network."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

COLUMNS = 4
DIRECTIONS = 8
GRID_WIDTH = 42
"""The number of pixels that the grid's columns cover. Pixels beyond them go to the outermost columns."""


@compiled
def pool_edge_votes(patterns: Array, votes_by_pattern: Array, centres: Array) -> Array:
    """Sum the votes of each pixel's 3 x 3 pattern into a `(T, H / 2, COLUMNS, DIRECTIONS)` grid.

    The grid is centred on each frame's centre column. Each pixel is shared between its two nearest cells on each axis.
    """
    frame_count, height, width = patterns.shape
    cells = np.zeros((frame_count, height // 2, COLUMNS, DIRECTIONS), np.float32)
    row_cells, edge_columns = np.empty((COLUMNS + 1, DIRECTIONS), np.float32), np.empty(width, np.uint32)
    for frame in range(frame_count):
        for y in range(height):
            edge_count = np.uint32(0)
            for x in range(width):
                edge_columns[edge_count] = x
                edge_count += np.uint32((patterns[frame, y, x] + 1) & 510 > 0)  # Not 0, and not 511.
            row_cells[:] = 0
            for x in edge_columns[:edge_count]:
                position = np.float32(
                    min(max((x - centres[frame]) * COLUMNS / GRID_WIDTH + (COLUMNS - 1) / 2, 0), COLUMNS - 1)
                )
                column, pattern = np.uint32(position), np.uint32(patterns[frame, y, x])
                fraction = position - np.float32(column)
                for direction in range(DIRECTIONS):
                    row_cells[column, direction] += (np.float32(1) - fraction) * votes_by_pattern[pattern, direction]
                    row_cells[column + 1, direction] += fraction * votes_by_pattern[pattern, direction]
            band, neighbouring_band = np.uint32(y // 2), np.uint32(min(max(y // 2 + y % 2 * 2 - 1, 0), height // 2 - 1))
            for cell in range(COLUMNS):
                for direction in range(DIRECTIONS):
                    cells[frame, band, cell, direction] += np.float32(0.75) * row_cells[cell, direction]
                    cells[frame, neighbouring_band, cell, direction] += np.float32(0.25) * row_cells[cell, direction]
    return cells


@compiled
def row_extents(frames: Array) -> tuple[Array, Array]:
    """Measure each row of each frame, relative to the frame's centre column.

    Returns each row's area, centre, extent to the left and extent to the right as `(T, H, 4)`, and the frames' centre
    columns as `(T,)`.
    """
    frame_count, height, width = frames.shape
    extents, centres = np.zeros((frame_count, height, 4), np.float32), np.zeros(frame_count, np.float32)
    for frame in range(frame_count):
        for y in range(height):
            area, column_sum, from_right, from_left = np.int32(0), np.int32(0), np.int32(0), np.int32(0)
            for x in range(width):
                pixel = np.int32(frames[frame, y, x])
                area += pixel
                column_sum += pixel * x
                from_right = max(from_right, pixel * (width - x))
                from_left = max(from_left, pixel * (x + 1))
            extents[frame, y] = area, column_sum, from_right, from_left
        centre = centres[frame] = extents[frame, :, 1].sum() / max(extents[frame, :, 0].sum(), 1)
        for row in extents[frame]:
            if row[0]:
                row[1] = row[1] / row[0] - centre
                row[2] -= width - centre
                row[3] -= centre + 1
    return extents, centres
