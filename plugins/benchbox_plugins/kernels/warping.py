"""Dynamic time warping against several sequences at once, side by side so that each step vectorises."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

ABREAST = 16
"""Gallery sequences side by side. A row of the table holds their step 0, then their step 1, and so on."""


@compiled
def warp(steps: Array, bounds: Array, gallery: Array, lengths: Array, band: int) -> Array:
    """The least sum of squared distances along a path, from each `steps[bounds[n] : bounds[n + 1]]` to each of ABREAST.

    `gallery` is `(D, T * ABREAST)`, with D a multiple of 4, and `lengths` says how many of the T steps each one has.
    """
    longest = gallery.shape[1] // ABREAST
    totals = np.empty((len(bounds) - 1, ABREAST), np.float32)
    costs = np.empty(gallery.shape[1], np.float32)
    above, row = np.empty(len(costs) + ABREAST, np.float32), np.empty(len(costs) + ABREAST, np.float32)
    for n in range(len(totals)):
        probe = steps[bounds[n] : bounds[n + 1]]
        lowest, barriers = band_penalties(len(probe), lengths, band)
        above[:], row[:] = np.inf, np.inf
        above[:ABREAST] = 0  # The tables have a column before step 0, where every path starts.
        for i in range(len(probe)):
            first = max(i + lowest, 0) * ABREAST
            stop = min((i + lowest) * ABREAST + len(barriers), longest * ABREAST)
            skipped = first - (i + lowest) * ABREAST
            for x in range(np.uint64(stop - first)):
                costs[np.uint64(first) + x] = barriers[np.uint64(skipped) + x]
            add_squared_distances(probe, i, gallery, first, stop, costs)
            row[first : first + ABREAST] = np.inf
            for x in range(np.uint64(first), np.uint64(stop)):
                here = x + np.uint64(ABREAST)
                row[here] = costs[x] + min(min(above[x], above[here]), row[x])
            above, row = row, above
        for lane in range(ABREAST):
            totals[n, lane] = above[lengths[lane] * ABREAST + lane]
    return totals


@compiled
def band_penalties(length: int, lengths: Array, band: int) -> tuple[int, Array]:
    """The lowest j - i that any path may reach; from there up, 0 within each sequence's band and infinity outside."""
    lows = np.maximum(np.minimum(lengths - length, 0) - band, 1 - length)
    highs = np.minimum(np.maximum(lengths - length, 0) + band, lengths - 1)
    lowest = lows.min()
    barriers = np.full((highs.max() + 1 - lowest, ABREAST), np.inf, np.float32)
    for lane in range(ABREAST):
        barriers[lows[lane] - lowest : highs[lane] + 1 - lowest, lane] = 0
    return lowest, barriers.ravel()


@compiled
def add_squared_distances(probe: Array, i: int, gallery: Array, first: int, stop: int, costs: Array) -> None:
    """From the probe's step `i`, four features at a time."""
    for k in range(0, len(gallery), 4):
        a, b, c, d = probe[i, k], probe[i, k + 1], probe[i, k + 2], probe[i, k + 3]
        for x in range(np.uint64(first), np.uint64(stop)):
            pair = (gallery[k, x] - a) ** 2 + (gallery[k + 1, x] - b) ** 2
            costs[x] += pair + (gallery[k + 2, x] - c) ** 2 + (gallery[k + 3, x] - d) ** 2
