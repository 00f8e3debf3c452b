"""Hu's and Zernike's moment invariants."""

import functools
from math import comb

import cv2
import numpy as np

from benchbox import Array
from benchbox_plugins.geometry.run_lengths import RunLengths

HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])
"""The degree of each of Hu's invariants, as a polynomial in the normalised central moments."""
HU_NAMES = [f"hu_{number}" for number in range(1, 8)]
MAX_EXPANDED_DEGREE = 16
"""Up to this degree, Zernike polynomials are expanded in powers of x and y. Above it, that loses too much precision."""


def hu_invariant_roots(image: Array) -> Array:
    """Return Hu's seven invariants of a mask or a grey image, each as the signed root that undoes its degree.

    The invariants span many orders of magnitude. The usual logarithm would jump wherever one of them crosses zero.
    """
    pixels = image.view(np.uint8) if image.dtype == bool else image
    invariants = cv2.HuMoments(cv2.moments(pixels))[:, 0]
    return np.asarray(np.sign(invariants) * np.abs(invariants) ** (1 / HU_DEGREES))


def zernike_magnitudes(runs: RunLengths, degree: int) -> Array:
    """Return each frame's |Z_nl| divided by its area, in the order of `zernike_orders`.

    The unit disc is centred on the centroid, and is just large enough to hold the silhouette.
    """
    from benchbox_plugins.kernels.zernike import magnitudes_by_recurrence, monomial_means

    centroid_y, centroid_x = runs.centroids().T
    x = runs.left - runs.repeat_per_run(centroid_x)
    y = runs.y - runs.repeat_per_run(centroid_y)
    lengths = runs.right - runs.left
    squared_distances = np.maximum(-x, x + lengths - 1) ** 2 + y**2  # To the farther end of each run.
    # The radius reaches the far side of the farthest pixel, so that even a single pixel has a disc.
    radii = np.sqrt(np.maximum.reduceat(squared_distances, runs.frame_starts[:-1])) + 0.5
    if degree > MAX_EXPANDED_DEGREE:
        return magnitudes_by_recurrence(x, y, lengths, runs.frame_starts, radii, degree)[:, 2:]
    means = monomial_means(x, y, lengths, runs.frame_starts, radii, degree).reshape(len(radii), -1)
    return np.asarray(np.abs((means @ zernike_monomial_coefficients(degree)).view(complex)))


def zernike_orders(degree: int) -> list[tuple[int, int]]:
    """List each moment's order n and repetition l. Z_00 and Z_11 are left out, as they are the same for every shape."""
    return [(n, repetition) for n in range(2, degree + 1) for repetition in range(n % 2, n + 1, 2)]


def name_zernike_moments(*, degree: int) -> list[str]:
    """Name each moment by its order and repetition, such as `zernike_4_2`."""
    return [f"zernike_{n}_{repetition}" for n, repetition in zernike_orders(degree)]


@functools.cache
def zernike_monomial_coefficients(degree: int) -> Array:
    """Return the coefficient of each y^q x^p in each Z_nl. Each moment has a real column and an imaginary column."""
    orders = zernike_orders(degree)
    table = np.zeros((degree + 1, degree + 1, len(orders)), complex)
    for column, (n, repetition) in enumerate(orders):
        for s, power in enumerate(range(n, repetition - 1, -2)):
            k, q = (power - repetition) // 2, np.arange(power + 1)
            radial_coefficient = (-1) ** s * comb(n - s, s) * comb(power, k)  # Eq. 2-9
            expansion = np.poly([-1j] * (power - k) + [1j] * k)  # (x + iy)^(power - k) (x - iy)^k
            table[q, power - q, column] = (n + 1) / np.pi * radial_coefficient * expansion
    return table.reshape(-1, len(orders)).view(float)
