"""Zernike moments by recurrence, which keeps its digits at degrees where the factorial sum cancels."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled


@compiled
def magnitudes(x: Array, y: Array, degree: int) -> Array:
    """|Z_nl| of the pixels at `(x, y)`, by n and then l. Both arrays are overwritten.

    V_nl is z^l times the Jacobi polynomial P_k^(0, l)(2 |z|^2 - 1), where z = x + iy and n = l + 2k.
    """
    onto_disc(x, y)
    count = len(x)
    real, imaginary, argument = np.empty(count), np.empty(count), np.empty(count)
    older, newer = np.empty(count), np.empty(count)
    for i in range(count):
        real[i], imaginary[i], argument[i] = 1 / count, 0, 2 * (x[i] * x[i] + y[i] * y[i]) - 1
    out = np.empty((degree + 2) ** 2 // 4)
    for turns in range(degree + 1):
        older[:], newer[:] = 0, 1
        for n in range(turns, degree + 1, 2):
            slope, offset, memory = jacobi_step((n - turns) // 2 + 1, turns)
            cosine = sine = 0.0
            for i in range(count):
                value = newer[i]
                cosine += value * real[i]
                sine += value * imaginary[i]
                older[i], newer[i] = value, (slope * argument[i] - offset) * value - memory * older[i]
            out[(n + 1) ** 2 // 4 + turns // 2] = (n + 1) / np.pi * np.sqrt(cosine * cosine + sine * sine)
        for i in range(count):
            real[i], imaginary[i] = real[i] * x[i] - imaginary[i] * y[i], real[i] * y[i] + imaginary[i] * x[i]
    return out


@compiled
def onto_disc(x: Array, y: Array) -> None:
    """Centre the points and scale them into the unit disc."""
    x0, y0, farthest = x.sum() / len(x), y.sum() / len(x), 0.0
    for i in range(len(x)):
        farthest = max(farthest, (x[i] - x0) ** 2 + (y[i] - y0) ** 2)
    radius = np.sqrt(farthest) + 0.5  # To that pixel's far side, so that a lone pixel has a disc.
    for i in range(len(x)):
        x[i], y[i] = (x[i] - x0) / radius, (y[i] - y0) / radius


@compiled
def jacobi_step(k: int, beta: int) -> tuple[float, float, float]:
    """(a, b, c) in P_k(s) = (a s - b) P_{k-1}(s) - c P_{k-2}(s), for the Jacobi polynomials with alpha = 0."""
    if k == 1:
        return (beta + 2) / 2, beta / 2, 0.0
    n = 2 * k + beta
    scale = 2 * k * (k + beta) * (n - 2)
    return (n - 1) * n * (n - 2) / scale, (n - 1) * beta * beta / scale, 2 * (k - 1) * (k + beta - 1) * n / scale
