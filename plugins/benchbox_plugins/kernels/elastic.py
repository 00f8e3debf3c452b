"""Order-preserving matching of closed contours, in 16-bit integers, with a gallery contour in each vector lane.

A match of two points gains a reward less their L1 distance, and a skipped point gains nothing.
"""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled
from benchbox_plugins.kernels.simd_int16 import LANES, add, broadcast, load, maximum, minimum, store, subtract


def best_matching_gains(probes: Array, gallery: Array, reward: int, cuts: Array, band: int, mirror: bool) -> Array:
    """Return the greatest total gain between each pair of int16 contours, given as `(contours, points, features)`.

    For each cut c, the probe is opened before its point -c and the gallery contour before its point c. Matched points
    are then at most `band` places apart. If `probes is gallery`, half the pairs are copied from the other half.
    """
    gallery_count, points, features = gallery.shape
    orientations = np.stack([probes, probes[:, ::-1, ::-1]] if mirror else [probes], axis=1)
    offsets = np.unique((np.arange(-band, band + 1) - 2 * cuts[:, None]) % points)
    block, gains = cache_aligned_zeros(points, features), cache_aligned_zeros(points, points + 2 * band)
    best_totals = np.zeros((len(probes), gallery_count), np.int16)
    for left in range(0, gallery_count, LANES):
        right = min(left + LANES, gallery_count)
        block[..., : right - left] = gallery[left:right].transpose(1, 2, 0)
        rows = slice(right if probes is gallery else None)
        best_totals[rows, left:right] = match_gallery_block(
            orientations[rows], block, reward, cuts, band, offsets, gains
        )[:, : right - left]
    return np.maximum(best_totals, best_totals.T) if probes is gallery else best_totals


def cache_aligned_zeros(*shape: int) -> Array:
    """Return int16 zeros `(*shape, LANES)` that start on a cache line, so that no load spans two."""
    size = np.prod(shape) * LANES
    padded = np.zeros(size + 32, np.int16)
    return padded[-padded.ctypes.data % 64 // 2 :][:size].reshape(*shape, LANES)


@compiled
def match_gallery_block(
    probes: Array, block: Array, reward: int, cuts: Array, band: int, offsets: Array, gains: Array
) -> Array:
    """Return each probe's best total against a block of the gallery, over its orientations and the cuts."""
    best_totals, totals = np.zeros((len(probes), LANES), np.int16), np.empty((2 * band + 2, LANES), np.int16)
    for number, orientations in enumerate(probes):
        for probe in orientations:
            fill_point_gains(probe, block, reward, band, offsets, gains)
            for cut in cuts:
                align_from_cut(gains, cut, band, totals)
                store(best_totals, number, maximum(load(best_totals, number), load(totals, band)))
    return best_totals


@compiled
def fill_point_gains(probe: Array, block: Array, reward: int, band: int, offsets: Array, gains: Array) -> None:
    """Set `gains[j, band + d]` for gallery point j and probe point j + d, with |a - b| as a + b - 2 min(a, b).

    All cuts share them. A row has `band` more at each end, so that no band wraps around.
    """
    points, features = probe.shape
    width, probe_sums = points + 2 * band, probe.sum(axis=1)
    for j in range(points):
        reward_less_gallery = broadcast(reward)
        for k in range(features):
            reward_less_gallery = subtract(reward_less_gallery, load(block, j * features + k))
        for offset in offsets:
            i = np.uint64(j + offset - points if j + offset >= points else j + offset)
            minima = broadcast(0)
            for k in range(features):
                minima = add(minima, minimum(broadcast(probe[i, k]), load(block, j * features + k)))
            store(
                gains,
                j * width + band + offset,
                add(subtract(reward_less_gallery, broadcast(probe_sums[i])), add(minima, minima)),
            )
        for d in range(band):
            store(gains, j * width + d, load(gains, j * width + points + d))
            store(gains, j * width + points + band + d, load(gains, j * width + band + d))


@compiled
def align_from_cut(gains: Array, cut: int, band: int, totals: Array) -> None:
    """Run the dynamic program along the gallery contour. `totals[band + d]` has used d more of the probe's points."""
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
