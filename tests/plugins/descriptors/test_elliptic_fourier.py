import cv2
import numpy as np
import pyefd
import pytest

from benchbox_plugins.descriptors.elliptic_fourier import elliptic_coefficients, elliptic_fourier
from benchbox_plugins.geometry.contours import largest_outer_contour


def synthetic_polygon(seed):
    radii = np.random.default_rng(seed).uniform(25, 60, 7)
    angles = np.arange(7) * 2 * np.pi / 7
    corners = np.column_stack([130 + 2 * radii * np.cos(angles), 70 + radii * np.sin(angles)])
    return cv2.fillPoly(np.zeros((140, 260), np.uint8), [corners.astype(np.int32)], 1).view(bool)


@pytest.mark.parametrize("seed", range(4))
def test_coefficients_are_those_of_pyefd(seed):
    mask = synthetic_polygon(seed)
    contour = largest_outer_contour(mask)
    closed = np.column_stack([contour.real, contour.imag])[np.r_[: len(contour), 0]]
    expected = pyefd.elliptic_fourier_descriptors(closed, order=10)
    np.testing.assert_allclose(elliptic_coefficients(contour, 10).reshape(10, 4), expected, atol=1e-9)

    normalised = pyefd.normalize_efd(expected)
    normalised[1::2] *= np.sign(normalised[1::2, 0].sum())  # pyefd starts from either end of the major axis.
    np.testing.assert_allclose(elliptic_fourier(mask), normalised.ravel()[3:], atol=1e-9)


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_it_ignores_rotation_and_position(quarter_turns):
    mask = synthetic_polygon(0)
    turned = np.ascontiguousarray(np.pad(np.rot90(mask, quarter_turns), (7, 0)))
    np.testing.assert_allclose(elliptic_fourier(turned), elliptic_fourier(mask), atol=1e-9)


def test_a_single_pixel_has_features_of_zero():
    assert not elliptic_fourier(np.pad([[True]], 2)).any()
