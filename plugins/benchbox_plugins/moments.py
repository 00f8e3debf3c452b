"""Moment invariants of one image."""

import cv2
import numpy as np

from benchbox import Array, Masks
from benchbox_plugins.tracking import pixels

HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])
"""The degree of each of Hu's invariants as a polynomial in the normalised central moments."""


def hu_roots(image: Array) -> Array:
    """Hu's seven invariants of a mask or a grey image, each as the signed root that undoes its degree.

    The invariants span many orders of magnitude. The usual logarithm would blow up wherever one crosses zero.
    """
    invariants = cv2.HuMoments(cv2.moments(image.view(np.uint8) if image.dtype == bool else image)).ravel()
    return np.asarray(np.sign(invariants) * np.abs(invariants) ** (1 / HU_DEGREES))


def zernike_magnitudes(mask: Masks, degree: int) -> Array:
    """|Z_nl| per pixel, by n and then l, on the disc about the centroid that just holds the silhouette.

    Z_00 and Z_11 are left out, since they are the same for every shape.
    """
    from benchbox_plugins.kernels.zernike import magnitudes

    x, y = pixels(mask)
    return magnitudes(x, y, degree)[2:]
