"""The work of `zernike`, with numpy.

Two matrix products give a frame's ordinary moments, and Zernike's are sums of those. At the default degree that keeps
enough digits, and is far quicker than `mahotas.features.zernike_moments`.
"""

import functools
from math import comb

import cv2
import numpy as np
from peers.opencv import tight


@functools.cache
def polynomials(degree):
    """A column for each Zernike polynomial, of its coefficients of y^q x^p."""
    columns = []
    for n in range(2, degree + 1):
        for turns in range(n % 2, n + 1, 2):
            terms, low = np.zeros((degree + 1, degree + 1), complex), (n - turns) // 2
            for k in range(low + 1):
                radial = (-1) ** (low - k) * comb(low + turns + k, low - k) * comb(turns + 2 * k, k)
                for a, b in np.ndindex(k + 1, turns + 1):
                    terms[2 * a + b, 2 * (k - a) + turns - b] += radial * comb(k, a) * comb(turns, b) * 1j**b
            columns.append(terms.ravel() * (n + 1) / np.pi)
    return np.transpose(columns)


def moments(shape, degree):
    sums = cv2.moments(shape)
    y, x = (np.arange(side) - sums[key] / sums["m00"] for side, key in zip(shape.shape, ("m01", "m10"), strict=True))
    image = shape.astype(float)
    radius = ((image * x**2).max(axis=1) + y**2 * shape.any(axis=1)).max() ** 0.5 + 0.5
    down, across = (np.vander(along / radius, degree + 1, increasing=True) for along in (y, x))
    return (down.T @ image @ across).ravel() / sums["m00"]


def magnitudes(shapes, degree):
    return abs(np.array([moments(shape, degree) for shape in shapes]) @ polynomials(degree))


def describe(masks, spans):
    frames = magnitudes(map(tight, masks[: spans[-1][1]].view(np.uint8)), 12)
    return [frames[start:stop] for start, stop in spans]
