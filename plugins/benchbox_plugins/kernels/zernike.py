"""The sums behind Zernike moments.

Frames are runs of `lengths` pixels that begin at `(x, y)` from the disc's centre. `starts` has each one's first run.
"""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled


@compiled
def monomial_means(x: Array, y: Array, lengths: Array, starts: Array, radii: Array, degree: int) -> Array:
    """Each frame's mean of y^q x^p on the unit disc, as `(T, q, p)`, where p + q is at most `degree`."""
    out = np.zeros((len(radii), degree + 1, degree + 1))
    along = np.empty(degree + 1)
    for t in range(len(radii)):
        first, stop, step, means = starts[t], starts[t + 1], 1 / radii[t], out[t]
        left, share = x[first:stop].min(), 1 / lengths[first:stop].sum()
        before = np.zeros((int(2 * radii[t]) + 2, degree + 1))  # Sums of x^p over the columns before each.
        for column in range(len(before) - 1):
            power, place = share, (left + column) * step
            for p in range(degree + 1):
                before[column + 1, p] = before[column, p] + power
                power *= place
        for run in range(first, stop):
            column, power = int(x[run] - left + 0.5), 1.0
            for p in range(degree + 1):
                along[p] = before[column + lengths[run], p] - before[column, p]
            for q in range(degree + 1):
                for p in range(degree + 1 - q):
                    means[q, p] += power * along[p]
                power *= y[run] * step
    return out


@compiled
def magnitudes_by_recurrence(x: Array, y: Array, lengths: Array, starts: Array, radii: Array, degree: int) -> Array:
    """Each frame's |Z_nl|, pixel by pixel, which keeps its digits at any degree."""
    out = np.empty((len(radii), (degree + 2) ** 2 // 4))
    for t in range(len(radii)):
        area, at = lengths[starts[t] : starts[t + 1]].sum(), 0
        xs, ys = np.empty(area), np.empty(area)
        for run in range(starts[t], starts[t + 1]):
            for offset in range(lengths[run]):
                xs[at], ys[at] = (x[run] + offset) / radii[t], y[run] / radii[t]
                at += 1
        magnitudes_of_points(xs, ys, degree, out[t])
    return out


@compiled
def magnitudes_of_points(x: Array, y: Array, degree: int, out: Array) -> None:
    """|Z_nl| of points in the unit disc, by n and then l.

    V_nl is z^l times the Jacobi polynomial P_k^(0, l)(2 |z|^2 - 1), where z = x + iy and n = l + 2k.
    """
    count = len(x)
    real, imaginary, argument = np.empty(count), np.empty(count), np.empty(count)
    older, newer = np.empty(count), np.empty(count)
    for i in range(count):
        real[i], imaginary[i], argument[i] = 1 / count, 0, 2 * (x[i] * x[i] + y[i] * y[i]) - 1
    for turns in range(degree + 1):
        older[:], newer[:] = 0, 1
        for n in range(turns, degree + 1, 2):
            slope, offset, memory = jacobi_recurrence_coefficients((n - turns) // 2 + 1, turns)
            cosine = sine = 0.0
            for i in range(count):
                value = newer[i]
                cosine += value * real[i]
                sine += value * imaginary[i]
                older[i], newer[i] = value, (slope * argument[i] - offset) * value - memory * older[i]
            out[(n + 1) ** 2 // 4 + turns // 2] = (n + 1) / np.pi * np.sqrt(cosine * cosine + sine * sine)
        for i in range(count):
            real[i], imaginary[i] = real[i] * x[i] - imaginary[i] * y[i], real[i] * y[i] + imaginary[i] * x[i]


@compiled
def jacobi_recurrence_coefficients(k: int, beta: int) -> tuple[float, float, float]:
    """(a, b, c) in P_k(s) = (a s - b) P_{k-1}(s) - c P_{k-2}(s), for the Jacobi polynomials with alpha = 0."""
    if k == 1:
        return (beta + 2) / 2, beta / 2, 0.0
    n = 2 * k + beta
    scale = 2 * k * (k + beta) * (n - 2)
    return (n - 1) * n * (n - 2) / scale, (n - 1) * beta * beta / scale, 2 * (k - 1) * (k + beta - 1) * n / scale
