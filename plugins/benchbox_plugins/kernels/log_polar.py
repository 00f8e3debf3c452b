"""Histograms of vectors by direction and log length."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled


@compiled
def log_polar_histograms(turns: Array, radii: Array, sectors: int, rings: int) -> Array:
    """A histogram `(sectors, rings)` of each row but for its diagonal entry.

    Turns run from 0 to 1 round the sectors, and radii from 0 to 1 between the middles of the first and last rings. Each
    entry is shared among the four nearest bins, so that a slight change of shape is a slight change of counts.
    """
    count = len(turns)
    found = np.zeros((count, sectors + 2, rings + 1), np.float32)
    for i in range(count):
        for j in range(count):
            if i != j:
                around, outward = turns[i, j] * sectors + 0.5, radii[i, j] * (rings - 1)
                sector, ring = int(around), int(outward)
                later, outer = around - sector, outward - ring
                found[i, sector, ring] += (1 - later) * (1 - outer)
                found[i, sector, ring + 1] += (1 - later) * outer
                found[i, sector + 1, ring] += later * (1 - outer)
                found[i, sector + 1, ring + 1] += later * outer
        for ring in range(rings):
            found[i, 1, ring] += found[i, sectors + 1, ring]
            found[i, sectors, ring] += found[i, 0, ring]
    return found[:, 1:-1, :-1].copy()
