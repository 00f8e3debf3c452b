"""Histograms of vectors by their direction and the logarithm of their length."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled


@compiled
def log_polar_histograms(angles: Array, log_lengths: Array, sectors: int, rings: int) -> Array:
    """Return a `(sectors, rings)` histogram for each row of two square matrices. The diagonal is left out.

    Angles run from 0 to 1 around the circle. Log lengths run from 0 to 1 between the middles of the first and last
    rings. Each entry is shared among its four nearest bins, so that the counts change smoothly with the shape.
    """
    n_points = len(angles)
    histograms = np.zeros((n_points, sectors + 2, rings + 1), np.float32)
    for i in range(n_points):
        for j in range(n_points):
            if i != j:
                sector_position, ring_position = angles[i, j] * sectors + 0.5, log_lengths[i, j] * (rings - 1)
                sector, ring = int(sector_position), int(ring_position)
                sector_fraction, ring_fraction = sector_position - sector, ring_position - ring
                histograms[i, sector, ring] += (1 - sector_fraction) * (1 - ring_fraction)
                histograms[i, sector, ring + 1] += (1 - sector_fraction) * ring_fraction
                histograms[i, sector + 1, ring] += sector_fraction * (1 - ring_fraction)
                histograms[i, sector + 1, ring + 1] += sector_fraction * ring_fraction
        for ring in range(rings):
            histograms[i, 1, ring] += histograms[i, sectors + 1, ring]
            histograms[i, sectors, ring] += histograms[i, 0, ring]
    return histograms[:, 1:-1, :-1].copy()
