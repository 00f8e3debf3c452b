"""Order-preserving matching of closed contours, in 16-bit integers, with a gallery contour in each vector lane.

A match of two points gains a reward less their L1 distance, and a skipped point gains nothing.
"""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled
from benchbox_plugins.kernels.short_lanes import LANES, add, load, maximum, minimum, spread, store, subtract


def best_gains(probes: Array, gallery: Array, reward: int, cuts: Array, band: int, mirror: bool) -> Array:
    """The greatest total gain `(P, G)` between int16 contours `(P, points, features)` and `(G, points, features)`.

    For each cut c, the probe is opened before its point -c and the gallery contour before its point c. Matched points
    are then at most `band` places apart. If `probes is gallery`, half the pairs are copied from the other half.
    """
    count, points, features = gallery.shape
    views = np.stack([probes, probes[:, ::-1, ::-1]] if mirror else [probes], axis=1)
    offsets = np.unique((np.arange(-band, band + 1) - 2 * cuts[:, None]) % points)
    block, gains = aligned(points, features), aligned(points, points + 2 * band)
    best = np.zeros((len(probes), count), np.int16)
    for left in range(0, count, LANES):
        right = min(left + LANES, count)
        block[..., : right - left] = gallery[left:right].transpose(1, 2, 0)
        rows = slice(right if probes is gallery else None)
        best[rows, left:right] = match(views[rows], block, reward, cuts, band, offsets, gains)[:, : right - left]
    return np.maximum(best, best.T) if probes is gallery else best


def aligned(*shape: int) -> Array:
    """Zeros `(*shape, LANES)` that start on a cache line, so that no load spans two."""
    size = np.prod(shape) * LANES
    spare = np.zeros(size + 32, np.int16)
    return spare[-spare.ctypes.data % 64 // 2 :][:size].reshape(*shape, LANES)


@compiled
def match(probes: Array, block: Array, reward: int, cuts: Array, band: int, offsets: Array, gains: Array) -> Array:
    """Each probe's best total against a block of the gallery, over its views and the cuts."""
    best, totals = np.zeros((len(probes), LANES), np.int16), np.empty((2 * band + 2, LANES), np.int16)
    for number, views in enumerate(probes):
        for probe in views:
            fill_gains(probe, block, reward, band, offsets, gains)
            for cut in cuts:
                align(gains, cut, band, totals)
                store(best, number, maximum(load(best, number), load(totals, band)))
    return best


@compiled
def fill_gains(probe: Array, block: Array, reward: int, band: int, offsets: Array, gains: Array) -> None:
    """Set `gains[j, band + d]` for gallery point j and probe point j + d, with |a - b| as a + b - 2 min(a, b).

    All cuts share them. A row has `band` more at each end, so that no band wraps around.
    """
    points, features = probe.shape
    width, sums = points + 2 * band, probe.sum(axis=1)
    for j in range(points):
        base = spread(reward)
        for k in range(features):
            base = subtract(base, load(block, j * features + k))
        for offset in offsets:
            i = np.uint64(j + offset - points if j + offset >= points else j + offset)
            shared = spread(0)
            for k in range(features):
                shared = add(shared, minimum(spread(probe[i, k]), load(block, j * features + k)))
            store(gains, j * width + band + offset, add(subtract(base, spread(sums[i])), add(shared, shared)))
        for d in range(band):
            store(gains, j * width + d, load(gains, j * width + points + d))
            store(gains, j * width + points + band + d, load(gains, j * width + band + d))


@compiled
def align(gains: Array, cut: int, band: int, totals: Array) -> None:
    """Dynamic programming, a gallery point at a time. `totals[band + d]` has used d more of the probe's points."""
    points, width, _ = gains.shape
    totals[:] = 0
    j, offset = cut % points, -2 * cut % points
    for step in range(points):
        first, stop = max(band - step, 0), min(2 * band + 1, band + points - step)
        total = diagonal = load(totals, first)
        for d in range(first, stop):
            above = load(totals, d + 1)
            total = maximum(total, maximum(above, add(diagonal, load(gains, j * width + offset + d))))
            store(totals, d, total)
            diagonal = above
        j = j + 1 if j + 1 < points else 0
