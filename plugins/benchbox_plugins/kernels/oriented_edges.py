"""Statistics of aligned silhouettes' outlines. Frames are `(T, H, W)` float32 from 0 to 1; weights sum to 1."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

MIN_GRADIENT = np.float32(0.02)
"""A difference between neighbouring cells below which there is no edge."""


@compiled
def oriented_edge_energy(frames: Array, weights: Array, directions: int, strips: int) -> tuple[Array, Array, Array]:
    """Split the gradient's length between the two nearest of some directions, which start at +x and turn toward +y.

    Returns its mean `(H, W, directions)`; its mean times the pixel's gain and loss over time `(H, W, 2, directions)`;
    and its sum in each frame over each half of each horizontal strip `(T, strips, 2, directions)`.
    """
    length, height, width = frames.shape
    size, flat = height * width, frames.reshape(length, height * width)
    edges, motion = np.zeros((size, directions), np.float32), np.zeros((size, 2, directions), np.float32)
    trace = np.zeros((length, strips * 2, directions), np.float32)
    sizes, turns = np.zeros(size, np.float32), np.zeros(size, np.float32)
    found, regions = np.empty(size, np.uint32), np.empty(size, np.uint32)
    for y in range(height):
        for x in range(width):
            regions[y * width + x] = y * strips // height * 2 + (2 * x >= width)
    for t in range(length):
        before, after, sums, weight = flat[max(t - 1, 0)], flat[min(t + 1, length - 1)], trace[t], weights[t]
        gradient_magnitude_and_direction(flat[t], width, sizes[width:], turns[width:])
        # Listing the outline without a branch, and unsigned indices, make this loop several times as fast.
        count = np.uint64(0)
        for pixel in range(size):
            found[count] = pixel
            count += np.uint64(sizes[pixel] > MIN_GRADIENT)
        for number in range(count):
            at = found[number]
            turn = turns[at] * np.float32(directions)
            whole = np.int32(turn)
            second = sizes[at] * (turn - np.float32(whole))
            first = sizes[at] - second
            k = np.uint32(whole - directions * (whole >= directions))
            n = np.uint32(whole + 1 - directions * (whole + 1 >= directions))
            change, region = weight * (after[at] - before[at]), regions[at]
            lost = np.uint32(change < 0)
            sums[region, k] += first
            sums[region, n] += second
            edges[at, k] += weight * first
            edges[at, n] += weight * second
            motion[at, lost, k] += abs(change) * first
            motion[at, lost, n] += abs(change) * second
    return (
        edges.reshape(height, width, directions),
        motion.reshape(height, width, 2, directions),
        trace.reshape(length, strips, 2, directions),
    )


@compiled
def gradient_magnitude_and_direction(frame: Array, width: int, sizes: Array, turns: Array) -> None:
    """The gradient of a flattened frame with a blank border, from its second row on, as lengths and shares of a turn.

    The turn is measured around the square |x| + |y| = 1: within 4.1 degrees of the angle, with no arctangent.
    """
    up, left, right, down = frame[: -2 * width], frame[width - 1 :], frame[width + 1 :], frame[2 * width :]
    for at in range(len(up)):
        dx, dy = right[at] - left[at], down[at] - up[at]
        sizes[at] = np.sqrt(dx * dx + dy * dy)
        turn = (np.float32(1) - dx / (abs(dx) + abs(dy) + np.float32(1e-20))) * np.float32(0.25)
        turns[at] = turn if dy >= 0 else np.float32(1) - turn


@compiled
def chord_length_histograms(frames: Array, weights: Array, bins: int, longest: float) -> Array:
    """Each row's mean histogram `(H, 2, bins)` of the lengths of its runs, and of the gaps between them.

    A run ends where the row crosses a half. Bins are evenly spaced in the root of the length, from 1 to `longest`.
    """
    length, height, width = frames.shape
    out = np.zeros((height, 2, bins), np.float32)
    scale, found = (bins - 1) / (np.sqrt(longest) - 1), np.empty(width, np.uint32)
    for t in range(length):
        for y in range(height):
            row, count, last = frames[t, y], np.uint32(0), 0.0
            inside = False
            for x in range(width):
                found[count] = x
                count = np.uint32(count + ((row[x] > 0.5) != inside))
                inside = row[x] > 0.5
            for number in range(count):
                x = found[number]
                end = x - (row[x] - 0.5) / (row[x] - row[x - 1])
                if number:
                    place = min(max(np.sqrt(max(end - last, 0)) - 1, 0) * scale, bins - 1)
                    k = min(int(place), bins - 2)
                    out[y, 1 - number % 2, k] += weights[t] * (k + 1 - place)
                    out[y, 1 - number % 2, k + 1] += weights[t] * (place - k)
                last = end
    return out


@compiled
def autocovariance(signals: Array, lags: int) -> Array:
    """For zero-mean signals `(S, T, D)`, the mean product `(S, lags + 1)` of steps at each lag; 0 past the end."""
    count, length, size = signals.shape
    out = np.zeros((count, lags + 1), np.float32)
    for s in range(count):
        flat = signals[s].ravel()
        for lag in range(min(lags + 1, length)):
            later, total = flat[lag * size :], np.float32(0)
            for at in range(len(later)):
                total += flat[at] * later[at]
            out[s, lag] = total / (length - lag)
    return out
