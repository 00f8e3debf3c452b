"""The (3, 4) chamfer distance transform. OpenCV's has other weights."""

import numpy as np

from benchbox import Array, Masks
from benchbox_plugins.kernels.compiler import compiled


@compiled
def chamfer(mask: Masks) -> Array:
    """A forward and a backward scan of a mask with a border of background."""
    height, width = mask.shape
    out = np.zeros((height, width), np.int32)
    for step in (1, -1):
        for row in range(1, height - 1):
            y = row if step > 0 else height - 1 - row
            for column in range(1, width - 1):
                x = column if step > 0 else width - 1 - column
                if mask[y, x]:
                    straight = min(out[y - step, x], out[y, x - step]) + 3
                    best = min(straight, min(out[y - step, x - 1], out[y - step, x + 1]) + 4)
                    out[y, x] = best if step > 0 else min(best, out[y, x])
    return out
