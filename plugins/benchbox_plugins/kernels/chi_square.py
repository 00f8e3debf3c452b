"""Chi-square distances between all pairs of rows."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

CHUNK_COLUMNS = 1024
"""This many columns are summed in float32 before the sum moves to float64."""
CHUNK_ROWS = 64
"""This many gallery rows stay in the processor's cache while all the probes pass them."""
SMALLEST_FLOAT = np.finfo(np.float32).tiny


@compiled
def chi_square_matrix(probes: Array, gallery: Array, symmetric: bool) -> Array:
    """Return the sum of (a - b)^2 / (a + b) for each pair of rows. A bin that is empty in both adds nothing."""
    distances = np.zeros((len(probes), len(gallery)))
    for left in range(0, probes.shape[1], CHUNK_COLUMNS):
        for top in range(0, len(gallery), CHUNK_ROWS):
            for i in range(len(probes)):
                a = probes[i, left : left + CHUNK_COLUMNS]
                for j in range(max(top, i + 1) if symmetric else top, min(top + CHUNK_ROWS, len(gallery))):
                    b, total = gallery[j, left : left + CHUNK_COLUMNS], np.float32(0)
                    for k in range(len(b)):
                        total += (a[k] - b[k]) ** 2 / max(a[k] + b[k], SMALLEST_FLOAT)
                    distances[i, j] += total
    return distances + distances.T if symmetric else distances
