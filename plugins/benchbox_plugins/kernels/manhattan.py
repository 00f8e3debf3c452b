"""L1 distances between all pairs of rows."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

CHUNK_COLUMNS = 1024
"""This many columns are summed in float32 before the sum moves to float64."""
CHUNK_ROWS = 64
"""This many gallery rows stay in the processor's cache while all the probes pass them."""


@compiled
def manhattan_matrix(probes: Array, gallery: Array, symmetric: bool) -> Array:
    """Return the L1 distance from each probe to each gallery row. Four probes share each read of a gallery row."""
    distances = np.zeros((len(probes) + 3, len(gallery)))
    last = len(probes) - 1
    for left in range(0, probes.shape[1], CHUNK_COLUMNS):
        right = left + CHUNK_COLUMNS
        for top in range(0, len(gallery), CHUNK_ROWS):
            for i in range(0, min(len(probes), top + CHUNK_ROWS) if symmetric else len(probes), 4):
                a, b = probes[i, left:right], probes[min(i + 1, last), left:right]
                c, d = probes[min(i + 2, last), left:right], probes[min(i + 3, last), left:right]
                for j in range(top, min(top + CHUNK_ROWS, len(gallery))):
                    row = gallery[j, left:right]
                    sum_a = sum_b = sum_c = sum_d = np.float32(0)
                    for k in range(len(row)):
                        sum_a += abs(a[k] - row[k])
                        sum_b += abs(b[k] - row[k])
                        sum_c += abs(c[k] - row[k])
                        sum_d += abs(d[k] - row[k])
                    distances[i, j] += sum_a
                    distances[i + 1, j] += sum_b
                    distances[i + 2, j] += sum_c
                    distances[i + 3, j] += sum_d
    if symmetric:
        for i in range(len(probes)):
            for j in range(i):
                distances[i, j] = distances[j, i]
    return distances[: len(probes)]
