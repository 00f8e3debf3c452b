"""Moment invariants of each frame of a clip."""

import functools
from math import comb

import numpy as np

from benchbox import Array
from benchbox_plugins.runs import Runs

HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])
"""The degree of each of Hu's invariants as a polynomial in the normalised central moments."""
EXPANDED = 16
"""The highest degree at which Zernike's polynomials are expanded in powers of x and y. Above it, digits cancel."""


def hu_invariants(runs: Runs) -> Array:
    """Hu's seven invariants as `(T, 7)`, from the normalised complex moments c_pq of z^p conj(z)^q."""
    (x, y), lengths, areas = runs.about_centroids(), (runs.right - runs.left).astype(float), runs.areas()
    spread = (lengths * lengths - 1) / 12  # The variance of x within a run.
    xx, yy, across, down = x * x + spread, y * y, lengths * x, lengths * y
    x2, xy, y2 = (runs.total(terms) / areas**2.0 for terms in (lengths * xx, across * y, down * y))
    x3, x2y, xy2, y3 = (
        runs.total(terms) / areas**2.5 for terms in (across * (xx + 2 * spread), down * xx, across * yy, down * yy)
    )
    c20, c30, c12 = x2 - y2 + 2j * xy, x3 - 3 * xy2 + 1j * (3 * x2y - y3), x3 + xy2 - 1j * (x2y + y3)
    skew = c30 * c12**3
    return np.array([x2 + y2, *np.abs([c20, c30, c12]) ** 2, skew.real, (c20 * c12**2).real, skew.imag]).T


def hu_roots(invariants: Array) -> Array:
    """Each of Hu's invariants as the signed root that undoes its degree.

    The invariants span many orders of magnitude. The usual logarithm would blow up wherever one crosses zero.
    """
    return np.asarray(np.sign(invariants) * np.abs(invariants) ** (1 / HU_DEGREES))


def zernike_magnitudes(runs: Runs, degree: int) -> Array:
    """Each frame's |Z_nl| per pixel, by n and then l, on the disc about the centroid that just holds the silhouette.

    Z_00 and Z_11 are left out, since they are the same for every shape.
    """
    from benchbox_plugins.kernels.zernike import by_recurrence, power_means

    (x, y), lengths = runs.about_centroids(), runs.right - runs.left
    half = (lengths - 1) / 2
    # To the farthest pixel's far side, so that a lone pixel has a disc.
    radii = np.sqrt(np.maximum.reduceat((np.abs(x) + half) ** 2 + y * y, runs.starts[:-1])) + 0.5
    shapes = x - half, y, lengths, runs.starts, radii
    if degree > EXPANDED:
        return by_recurrence(*shapes, degree)[:, 2:]
    means = power_means(*shapes, degree).reshape(len(radii), -1)
    return np.asarray(np.abs((means @ expansions(degree)).view(complex)))


@functools.cache
def expansions(degree: int) -> Array:
    """The factor of each y^q x^p in each Z_nl from n = 2, with a column for the real part and one for the imaginary."""
    orders = [(n, turns) for n in range(2, degree + 1) for turns in range(n % 2, n + 1, 2)]
    table = np.zeros((degree + 1, degree + 1, len(orders)), complex)
    for column, (n, turns) in enumerate(orders):
        for s, power in enumerate(range(n, turns - 1, -2)):
            k, q = (power - turns) // 2, np.arange(power + 1)
            radial = (-1) ** s * comb(n - s, s) * comb(power, k)  # Eq. 2-9
            mixed = np.poly([-1j] * (power - k) + [1j] * k)  # (x + iy)^(power - k) (x - iy)^k
            table[q, power - q, column] = (n + 1) / np.pi * radial * mixed
    return table.reshape(-1, len(orders)).view(float)
