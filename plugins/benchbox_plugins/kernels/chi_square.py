"""Chi-square distances between all pairs of rows."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

CHUNK = 1024
"""Columns summed in float32 before the sum moves to float64."""
TINY = np.finfo(np.float32).tiny


@compiled
def chi_square(probes: Array, gallery: Array, symmetric: bool) -> Array:
    """The sum of (a - b)^2 / (a + b), to which a bin that is empty in both adds nothing."""
    out = np.zeros((len(probes), len(gallery)))
    for left in range(0, probes.shape[1], CHUNK):
        for base in range(0, len(gallery), 64):
            for i in range(len(probes)):
                a = probes[i, left : left + CHUNK]
                for j in range(max(base, i + 1) if symmetric else base, min(base + 64, len(gallery))):
                    b, total = gallery[j, left : left + CHUNK], np.float32(0)
                    for k in range(len(b)):
                        total += (a[k] - b[k]) ** 2 / max(a[k] + b[k], TINY)
                    out[i, j] += total
    return out + out.T if symmetric else out
