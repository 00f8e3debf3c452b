"""Counting pixels in the cells of a polar grid."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled


@compiled
def cell(right: float, down: float, radius: float, rings: int, sectors: int) -> int:
    """The cell of a point, by ring and then sector, anticlockwise from the right. The last ring has no end."""
    ring = min(int(np.sqrt(right * right + down * down) * rings / radius), rings - 1)
    # The nudge puts a pixel that lies exactly on a spoke in the same sector on every machine.
    turn = np.arctan2(-down, right) / (2 * np.pi) + 1 + 1e-9
    return ring * sectors + int(turn * sectors) % sectors


@compiled
def count(x: Array, y: Array, x0: float, y0: float, radius: float, rings: int, sectors: int) -> Array:
    """How many of the points lie in each cell of the grid about `(x0, y0)`."""
    counts = np.zeros(rings * sectors)
    for i in range(len(x)):
        counts[cell(x[i] - x0, y[i] - y0, radius, rings, sectors)] += 1
    return counts
