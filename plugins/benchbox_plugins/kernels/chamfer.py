"""The (3, 4) chamfer distance transform. OpenCV's has other weights."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled


@compiled
def chamfer_distance_transform(y: Array, left: Array, right: Array, out: Array) -> int:
    """Scan a frame's runs forward and backward, in an image of zeros with a border. Returns the greatest distance."""
    greatest = 0
    for step in (1, -1):
        for run in range(len(y)) if step > 0 else range(len(y) - 1, -1, -1):
            row, scanned, last = out[y[run]], out[y[run] - step], 0
            for x in range(left[run], right[run]) if step > 0 else range(right[run] - 1, left[run] - 1, -1):
                last = min(last + 3, scanned[x] + 3, scanned[x - 1] + 4, scanned[x + 1] + 4)
                if step < 0:
                    last = min(last, row[x])
                    greatest = max(greatest, last)
                row[x] = last
    return greatest


@compiled
def fill_chamfer_levels(y: Array, left: Array, right: Array, starts: Array, levels: int, out: Array) -> None:
    """Give each pixel of each frame's runs its distance, in `levels` equal intervals up to the frame's greatest."""
    distances = np.zeros(out.shape[1:], np.int32)
    for t in range(len(out)):
        first, stop = starts[t], starts[t + 1]
        greatest = chamfer_distance_transform(y[first:stop], left[first:stop], right[first:stop], distances)
        level_of = (np.arange(greatest + 1) * levels + greatest - 1) // greatest
        for run in range(first, stop):
            for x in range(left[run], right[run]):
                out[t, y[run], x], distances[y[run], x] = level_of[distances[y[run], x]], 0
