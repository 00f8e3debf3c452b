"""Dynamic time warping against several gallery sequences at once, so that each step vectorises."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

INTERLEAVED_SEQUENCES = 16
"""The number of gallery sequences that are interleaved: a row holds step 0 of each, then step 1 of each, and so on."""


@compiled
def time_warping_costs(
    probe_steps: Array, probe_bounds: Array, gallery: Array, gallery_lengths: Array, band: int
) -> Array:
    """Return the least sum of squared distances along a warping path, from each probe to each gallery sequence.

    Probe `n` is `probe_steps[probe_bounds[n] : probe_bounds[n + 1]]`. `gallery` has a row for each feature, in which
    the sequences are interleaved. The number of features is a multiple of 4. `gallery_lengths` says how many steps
    each gallery sequence has.
    """
    max_length = gallery.shape[1] // INTERLEAVED_SEQUENCES
    totals = np.empty((len(probe_bounds) - 1, INTERLEAVED_SEQUENCES), np.float32)
    costs = np.empty(gallery.shape[1], np.float32)
    previous_row, row = (
        np.empty(len(costs) + INTERLEAVED_SEQUENCES, np.float32),
        np.empty(len(costs) + INTERLEAVED_SEQUENCES, np.float32),
    )
    for probe_index in range(len(totals)):
        probe = probe_steps[probe_bounds[probe_index] : probe_bounds[probe_index + 1]]
        lowest_diagonal, penalties = band_penalties(len(probe), gallery_lengths, band)
        previous_row[:], row[:] = np.inf, np.inf
        previous_row[:INTERLEAVED_SEQUENCES] = 0  # The tables have a column before step 0, where every path starts.
        for i in range(len(probe)):
            first = max(i + lowest_diagonal, 0) * INTERLEAVED_SEQUENCES
            stop = min(
                (i + lowest_diagonal) * INTERLEAVED_SEQUENCES + len(penalties), max_length * INTERLEAVED_SEQUENCES
            )
            skipped = first - (i + lowest_diagonal) * INTERLEAVED_SEQUENCES
            for x in range(np.uint64(stop - first)):
                costs[np.uint64(first) + x] = penalties[np.uint64(skipped) + x]
            add_squared_distances(probe, i, gallery, first, stop, costs)
            row[first : first + INTERLEAVED_SEQUENCES] = np.inf
            for x in range(np.uint64(first), np.uint64(stop)):
                cell = x + np.uint64(INTERLEAVED_SEQUENCES)
                row[cell] = costs[x] + min(min(previous_row[x], previous_row[cell]), row[x])
            previous_row, row = row, previous_row
        for lane in range(INTERLEAVED_SEQUENCES):
            totals[probe_index, lane] = previous_row[gallery_lengths[lane] * INTERLEAVED_SEQUENCES + lane]
    return totals


@compiled
def band_penalties(probe_length: int, gallery_lengths: Array, band: int) -> tuple[int, Array]:
    """Return the lowest diagonal j - i that any path may reach, and a penalty for each diagonal from there upwards.

    The penalty is 0 inside a gallery sequence's Sakoe-Chiba band, and infinite outside it.
    """
    lows = np.maximum(np.minimum(gallery_lengths - probe_length, 0) - band, 1 - probe_length)
    highs = np.minimum(np.maximum(gallery_lengths - probe_length, 0) + band, gallery_lengths - 1)
    lowest_diagonal = lows.min()
    penalties = np.full((highs.max() + 1 - lowest_diagonal, INTERLEAVED_SEQUENCES), np.inf, np.float32)
    for lane in range(INTERLEAVED_SEQUENCES):
        penalties[lows[lane] - lowest_diagonal : highs[lane] + 1 - lowest_diagonal, lane] = 0
    return lowest_diagonal, penalties.ravel()


@compiled
def add_squared_distances(probe: Array, step: int, gallery: Array, first: int, stop: int, costs: Array) -> None:
    """Add the squared distances from one step of the probe to the gallery's steps, four features at a time."""
    for feature in range(0, len(gallery), 4):
        a, b, c, d = probe[step, feature], probe[step, feature + 1], probe[step, feature + 2], probe[step, feature + 3]
        for x in range(np.uint64(first), np.uint64(stop)):
            pair = (gallery[feature, x] - a) ** 2 + (gallery[feature + 1, x] - b) ** 2
            costs[x] += pair + (gallery[feature + 2, x] - c) ** 2 + (gallery[feature + 3, x] - d) ** 2
