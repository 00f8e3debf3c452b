"""Statistics of the outlines of aligned silhouettes.

Frames are `(T, H, W)` float32 values from 0 to 1, with a blank border. The weights of the frames sum to 1.
"""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

MIN_GRADIENT = np.float32(0.02)
"""A pixel whose gradient is smaller than this is not on an edge."""


@compiled
def oriented_edge_energy(
    frames: Array, frame_weights: Array, directions: int, strips: int
) -> tuple[Array, Array, Array]:
    """Share each pixel's gradient magnitude between its two nearest directions, which start at +x and turn towards +y.

    Returns three arrays. The edges `(H, W, directions)` are the mean over time. The motion `(H, W, 2, directions)` is
    the mean weighted by the pixel's gain, and by its loss, over time. The strip signals `(T, strips, 2, directions)`
    are the sums in each frame over the left and right halves of each horizontal strip.
    """
    frame_count, height, width = frames.shape
    size, flat_frames = height * width, frames.reshape(frame_count, height * width)
    edges, motion = np.zeros((size, directions), np.float32), np.zeros((size, 2, directions), np.float32)
    strip_signals = np.zeros((frame_count, strips * 2, directions), np.float32)
    magnitudes, angles = np.zeros(size, np.float32), np.zeros(size, np.float32)
    edge_pixels, region_of_pixel = np.empty(size, np.uint32), np.empty(size, np.uint32)
    for y in range(height):
        for x in range(width):
            region_of_pixel[y * width + x] = y * strips // height * 2 + (2 * x >= width)
    for frame in range(frame_count):
        before, after, region_sums, weight = (
            flat_frames[max(frame - 1, 0)],
            flat_frames[min(frame + 1, frame_count - 1)],
            strip_signals[frame],
            frame_weights[frame],
        )
        gradient_magnitude_and_direction(flat_frames[frame], width, magnitudes[width:], angles[width:])
        # Listing the edge pixels first, without a branch, makes the main loop several times as fast.
        edge_count = np.uint64(0)
        for candidate in range(size):
            edge_pixels[edge_count] = candidate
            edge_count += np.uint64(magnitudes[candidate] > MIN_GRADIENT)
        for number in range(edge_count):
            pixel = edge_pixels[number]
            position = angles[pixel] * np.float32(directions)
            whole_position = np.int32(position)
            upper_vote = magnitudes[pixel] * (position - np.float32(whole_position))
            lower_vote = magnitudes[pixel] - upper_vote
            lower_bin = np.uint32(whole_position - directions * (whole_position >= directions))
            upper_bin = np.uint32(whole_position + 1 - directions * (whole_position + 1 >= directions))
            change, region = weight * (after[pixel] - before[pixel]), region_of_pixel[pixel]
            is_loss = np.uint32(change < 0)
            region_sums[region, lower_bin] += lower_vote
            region_sums[region, upper_bin] += upper_vote
            edges[pixel, lower_bin] += weight * lower_vote
            edges[pixel, upper_bin] += weight * upper_vote
            motion[pixel, is_loss, lower_bin] += abs(change) * lower_vote
            motion[pixel, is_loss, upper_bin] += abs(change) * upper_vote
    return (
        edges.reshape(height, width, directions),
        motion.reshape(height, width, 2, directions),
        strip_signals.reshape(frame_count, strips, 2, directions),
    )


@compiled
def gradient_magnitude_and_direction(flat_frame: Array, width: int, magnitudes: Array, angles: Array) -> None:
    """Write the gradient of a flattened frame, from its second row on, as magnitudes and fractions of a full turn.

    The angle is measured along the square |x| + |y| = 1. That is within 4.1 degrees, and needs no arctangent.
    """
    up, left, right, down = (
        flat_frame[: -2 * width],
        flat_frame[width - 1 :],
        flat_frame[width + 1 :],
        flat_frame[2 * width :],
    )
    for pixel in range(len(up)):
        dx, dy = right[pixel] - left[pixel], down[pixel] - up[pixel]
        magnitudes[pixel] = np.sqrt(dx * dx + dy * dy)
        angle = (np.float32(1) - dx / (abs(dx) + abs(dy) + np.float32(1e-20))) * np.float32(0.25)
        angles[pixel] = angle if dy >= 0 else np.float32(1) - angle


@compiled
def chord_length_histograms(frames: Array, frame_weights: Array, n_bins: int, max_length: float) -> Array:
    """Return each row's mean histograms `(H, 2, n_bins)`: of the lengths of its chords, and of the gaps between them.

    A chord ends where the row crosses 0.5. The bins are evenly spaced in the square root of the length, from 1 to
    `max_length`.
    """
    frame_count, height, width = frames.shape
    histograms = np.zeros((height, 2, n_bins), np.float32)
    scale, crossings = (n_bins - 1) / (np.sqrt(max_length) - 1), np.empty(width, np.uint32)
    for frame in range(frame_count):
        for y in range(height):
            row, crossing_count, previous_crossing = frames[frame, y], np.uint32(0), 0.0
            inside = False
            for x in range(width):
                crossings[crossing_count] = x
                crossing_count = np.uint32(crossing_count + ((row[x] > 0.5) != inside))
                inside = row[x] > 0.5
            for number in range(crossing_count):
                x = crossings[number]
                crossing = x - (row[x] - 0.5) / (row[x] - row[x - 1])
                if number:
                    position = min(max(np.sqrt(max(crossing - previous_crossing, 0)) - 1, 0) * scale, n_bins - 1)
                    lower_bin = min(int(position), n_bins - 2)
                    histograms[y, 1 - number % 2, lower_bin] += frame_weights[frame] * (lower_bin + 1 - position)
                    histograms[y, 1 - number % 2, lower_bin + 1] += frame_weights[frame] * (position - lower_bin)
                previous_crossing = crossing
    return histograms


@compiled
def autocovariance(signals: Array, max_lag: int) -> Array:
    """Return the autocovariance `(S, max_lag + 1)` of zero-mean signals `(S, T, D)`. It is 0 at lags of T or more."""
    n_signals, length, n_features = signals.shape
    covariances = np.zeros((n_signals, max_lag + 1), np.float32)
    for signal in range(n_signals):
        flat = signals[signal].ravel()
        for lag in range(min(max_lag + 1, length)):
            later, total = flat[lag * n_features :], np.float32(0)
            for index in range(len(later)):
                total += flat[index] * later[index]
            covariances[signal, lag] = total / (length - lag)
    return covariances
