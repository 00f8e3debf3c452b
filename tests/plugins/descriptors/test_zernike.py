from fractions import Fraction
from math import factorial

import mahotas
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import benchbox
from benchbox_plugins.descriptors import zernike as module
from benchbox_plugins.geometry.moments import MAX_EXPANDED_DEGREE

masks = arrays(bool, st.tuples(st.integers(1, 20), st.integers(1, 20))).filter(np.any)


def zernike(mask, **params):
    return module.zernike(benchbox.crop(mask)[None], [(0, 1)], **params)[0][0]


def orders(degree):
    return [(n, turns) for n in range(2, degree + 1) for turns in range(n % 2, n + 1, 2)]


def offsets(mask):
    y, x = np.nonzero(mask)
    z = x - x.mean() + 1j * (y - y.mean())
    return z, np.abs(z).max() + 0.5


def radial(n, turns, rho):
    """The textbook sum, in exact arithmetic."""
    high, low = (n + turns) // 2, (n - turns) // 2
    return float(
        sum(
            (-1) ** s
            * Fraction(factorial(n - s), factorial(s) * factorial(high - s) * factorial(low - s))
            * Fraction(rho) ** (n - 2 * s)
            for s in range(low + 1)
        )
    )


@pytest.mark.parametrize("degree", [2, 12, MAX_EXPANDED_DEGREE + 1])
@given(masks)
@pytest.mark.slow
def test_equals_mahotas(degree, mask):
    expected = mahotas.features.zernike_moments(mask, offsets(mask)[1], degree)[2:]
    np.testing.assert_allclose(zernike(mask, degree=degree), expected, atol=1e-6)


@pytest.mark.parametrize("degree", [MAX_EXPANDED_DEGREE, MAX_EXPANDED_DEGREE + 1, 40, 64])
@pytest.mark.slow
def test_keeps_its_digits_at_high_degrees(degree):
    mask = np.zeros((30, 30), bool)
    mask[[0, 3, 14, 20, 29, 29], [4, 25, 13, 0, 7, 28]] = True
    z, radius = offsets(mask)
    for (n, turns), actual in zip(orders(degree), zernike(mask, degree=degree), strict=True):
        if n >= degree - 1:
            terms = [radial(n, turns, abs(point) / radius) * (point / abs(point)) ** -turns for point in z]
            assert actual == pytest.approx((n + 1) / np.pi * abs(np.mean(terms)), abs=1e-10)


@pytest.mark.slow
def test_a_disc_is_orthogonal_to_every_polynomial_and_a_ring_has_its_closed_form():
    rho = np.hypot(*np.mgrid[-500:501, -500:501]) / 500
    assert zernike(rho <= 1, degree=8).max() < 0.01
    # The mean of R_20 = 2 rho^2 - 1 between rho = a and 1 is a^2.
    assert zernike((rho <= 1) & (rho > 0.6), degree=2) == pytest.approx([3 / np.pi * 0.6**2, 0], abs=0.005)


@given(masks)
def test_ignores_position_rotation_and_mirroring(mask):
    for moved in (benchbox.crop(mask, 7), np.rot90(mask), mask[:, ::-1]):
        np.testing.assert_allclose(zernike(moved), zernike(mask), atol=1e-9)


def test_ignores_size():
    mask = np.tri(120, 50, -30, bool)
    np.testing.assert_allclose(zernike(mask.repeat(3, 0).repeat(3, 1)), zernike(mask), atol=0.02)
