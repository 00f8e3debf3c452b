"""L1 distances between all pairs of rows."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

CHUNK = 1024
"""Columns summed in float32 before the sum moves to float64; their rows also stay in the processor's cache."""


@compiled
def manhattan(probes: Array, gallery: Array, symmetric: bool) -> Array:
    out = np.zeros((len(probes) + 3, len(gallery)))
    last = len(probes) - 1
    for left in range(0, probes.shape[1], CHUNK):
        right = left + CHUNK
        for base in range(0, len(gallery), 64):
            for i in range(0, min(len(probes), base + 64) if symmetric else len(probes), 4):
                a, b = probes[i, left:right], probes[min(i + 1, last), left:right]
                c, d = probes[min(i + 2, last), left:right], probes[min(i + 3, last), left:right]
                for j in range(base, min(base + 64, len(gallery))):
                    row = gallery[j, left:right]
                    sum_a = sum_b = sum_c = sum_d = np.float32(0)
                    for k in range(len(row)):
                        sum_a += abs(a[k] - row[k])
                        sum_b += abs(b[k] - row[k])
                        sum_c += abs(c[k] - row[k])
                        sum_d += abs(d[k] - row[k])
                    out[i, j] += sum_a
                    out[i + 1, j] += sum_b
                    out[i + 2, j] += sum_c
                    out[i + 3, j] += sum_d
    if symmetric:
        for i in range(len(probes)):
            for j in range(i):
                out[i, j] = out[j, i]
    return out[: len(probes)]
