"""The (3, 4) chamfer distance transform. OpenCV's chamfer transform has other weights."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled


@compiled
def chamfer_distance_transform(run_rows: Array, run_starts: Array, run_stops: Array, distances: Array) -> int:
    """Write one frame's chamfer distances into an image of zeros with a border, and return the greatest of them.

    The frame is given as runs of pixels. They are scanned once forwards and once backwards.
    """
    max_distance = 0
    for direction in (1, -1):
        for run in range(len(run_rows)) if direction > 0 else range(len(run_rows) - 1, -1, -1):
            row, previous_row, distance = distances[run_rows[run]], distances[run_rows[run] - direction], 0
            for x in (
                range(run_starts[run], run_stops[run])
                if direction > 0
                else range(run_stops[run] - 1, run_starts[run] - 1, -1)
            ):
                distance = min(distance + 3, previous_row[x] + 3, previous_row[x - 1] + 4, previous_row[x + 1] + 4)
                if direction < 0:
                    distance = min(distance, row[x])
                    max_distance = max(max_distance, distance)
                row[x] = distance
    return max_distance


@compiled
def fill_chamfer_levels(
    run_rows: Array, run_starts: Array, run_stops: Array, frame_starts: Array, n_levels: int, level_images: Array
) -> None:
    """Write each pixel's chamfer distance as a level: one of `n_levels` equal intervals up to the frame's greatest."""
    distances = np.zeros(level_images.shape[1:], np.int32)
    for frame in range(len(level_images)):
        first, stop = frame_starts[frame], frame_starts[frame + 1]
        max_distance = chamfer_distance_transform(
            run_rows[first:stop], run_starts[first:stop], run_stops[first:stop], distances
        )
        level_of_distance = (np.arange(max_distance + 1) * n_levels + max_distance - 1) // max_distance
        for run in range(first, stop):
            for x in range(run_starts[run], run_stops[run]):
                level_images[frame, run_rows[run], x] = level_of_distance[distances[run_rows[run], x]]
                distances[run_rows[run], x] = 0  # The next frame needs an image of zeros again.
