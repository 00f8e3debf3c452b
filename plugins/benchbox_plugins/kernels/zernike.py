"""The sums that Zernike moments are made of.

Frames are given as runs of `lengths` pixels, which begin at `(x, y)` from the centre of the disc. `frame_starts` has
the index of each frame's first run.
"""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled


@compiled
def monomial_means(x: Array, y: Array, lengths: Array, frame_starts: Array, radii: Array, degree: int) -> Array:
    """Return each frame's mean of y^q x^p in the unit disc, as `(T, q, p)`, wherever p + q is at most `degree`."""
    all_means = np.zeros((len(radii), degree + 1, degree + 1))
    run_sums = np.empty(degree + 1)
    for frame in range(len(radii)):
        first, stop, pixel_size, means = (
            frame_starts[frame],
            frame_starts[frame + 1],
            1 / radii[frame],
            all_means[frame],
        )
        left, pixel_weight = x[first:stop].min(), 1 / lengths[first:stop].sum()
        prefix_sums = np.zeros((int(2 * radii[frame]) + 2, degree + 1))  # Of x^p, over the columns to the left.
        for column in range(len(prefix_sums) - 1):
            power, position = pixel_weight, (left + column) * pixel_size
            for p in range(degree + 1):
                prefix_sums[column + 1, p] = prefix_sums[column, p] + power
                power *= position
        for run in range(first, stop):
            column, power = int(x[run] - left + 0.5), 1.0
            for p in range(degree + 1):
                run_sums[p] = prefix_sums[column + lengths[run], p] - prefix_sums[column, p]
            for q in range(degree + 1):
                for p in range(degree + 1 - q):
                    means[q, p] += power * run_sums[p]
                power *= y[run] * pixel_size
    return all_means


@compiled
def magnitudes_by_recurrence(
    x: Array, y: Array, lengths: Array, frame_starts: Array, radii: Array, degree: int
) -> Array:
    """Return each frame's |Z_nl|. This works pixel by pixel, which is slower but stays accurate at any degree."""
    magnitudes = np.empty((len(radii), (degree + 2) ** 2 // 4))
    for frame in range(len(radii)):
        area, pixel = lengths[frame_starts[frame] : frame_starts[frame + 1]].sum(), 0
        xs, ys = np.empty(area), np.empty(area)
        for run in range(frame_starts[frame], frame_starts[frame + 1]):
            for offset in range(lengths[run]):
                xs[pixel], ys[pixel] = (x[run] + offset) / radii[frame], y[run] / radii[frame]
                pixel += 1
        magnitudes_of_points(xs, ys, degree, magnitudes[frame])
    return magnitudes


@compiled
def magnitudes_of_points(x: Array, y: Array, degree: int, magnitudes: Array) -> None:
    """Write |Z_nl| of some points in the unit disc into `magnitudes`, ordered by n and then by l.

    V_nl is z^l times the Jacobi polynomial P_k^(0, l)(2 |z|^2 - 1), where z = x + iy and n = l + 2k.
    """
    count = len(x)
    real, imaginary, argument = np.empty(count), np.empty(count), np.empty(count)
    older, newer = np.empty(count), np.empty(count)
    for i in range(count):
        real[i], imaginary[i], argument[i] = 1 / count, 0, 2 * (x[i] * x[i] + y[i] * y[i]) - 1
    for repetition in range(degree + 1):
        older[:], newer[:] = 0, 1
        for n in range(repetition, degree + 1, 2):
            slope, offset, older_weight = jacobi_recurrence_coefficients((n - repetition) // 2 + 1, repetition)
            cosine = sine = 0.0
            for i in range(count):
                value = newer[i]
                cosine += value * real[i]
                sine += value * imaginary[i]
                older[i], newer[i] = value, (slope * argument[i] - offset) * value - older_weight * older[i]
            magnitudes[(n + 1) ** 2 // 4 + repetition // 2] = (n + 1) / np.pi * np.sqrt(cosine * cosine + sine * sine)
        for i in range(count):
            real[i], imaginary[i] = real[i] * x[i] - imaginary[i] * y[i], real[i] * y[i] + imaginary[i] * x[i]


@compiled
def jacobi_recurrence_coefficients(k: int, beta: int) -> tuple[float, float, float]:
    """Return (a, b, c) in P_k(s) = (a s - b) P_{k-1}(s) - c P_{k-2}(s), for the Jacobi polynomials with alpha = 0."""
    if k == 1:
        return (beta + 2) / 2, beta / 2, 0.0
    n = 2 * k + beta
    scale = 2 * k * (k + beta) * (n - 2)
    return (n - 1) * n * (n - 2) / scale, (n - 1) * beta * beta / scale, 2 * (k - 1) * (k + beta - 1) * n / scale
