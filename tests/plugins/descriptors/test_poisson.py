import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.sparse.linalg import spsolve

import benchbox
from benchbox_plugins.descriptors.poisson import (
    poisson,
    saliency_and_orientation,
    solve_poisson_equation,
    weighted_moments,
)
from benchbox_plugins.kernels.poisson import plateness_and_stickness

pytestmark = pytest.mark.slow  # They compile kernels.


def swaying(length=10):
    t, y, x = np.mgrid[:length, -14:15, -14:15]
    return benchbox.crop((x - 0.5 * y * np.sin(t / 2)) ** 2 / 20 + (y + 0.1 * x) ** 2 / 150 < 1)


def test_a_still_strip_has_the_parabola():
    shape = benchbox.crop(np.ones((3, 200, 9), bool))
    x = np.arange(1, 10)
    np.testing.assert_allclose(
        solve_poisson_equation(shape, 3)[:, 102, 2:-2], np.tile(x * (10 - x) / 2, (3, 1)), rtol=1e-3
    )


def test_a_ball_in_space_and_time_has_its_closed_form():
    t, y, x = np.mgrid[-17:18, -33:34, -33:34]
    squares = (2 * t) ** 2 + y**2 + x**2
    exact = np.maximum(30**2 - squares, 0) / 6
    # U is zero at the first voxel outside, a little beyond the surface.
    assert np.abs(solve_poisson_equation(squares < 30**2, 2) - exact).max() < 0.05 * exact.max()


@given(arrays(bool, st.tuples(*[st.integers(1, 9)] * 3)).filter(np.any), st.sampled_from([0.5, 3, 100]))
def test_equals_a_direct_solve(masks, time_step):
    shape = benchbox.crop(masks)
    t, y, x = (2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1) for n in shape.shape)
    t[0, 0] -= 1
    t[-1, -1] -= 1
    matrix = sparse.kronsum(sparse.kronsum(x, y), t / time_step**2).tocsr()[shape.ravel()][:, shape.ravel()]
    u = solve_poisson_equation(shape, time_step)
    np.testing.assert_allclose(u[shape], spsolve(matrix, np.ones(shape.sum())), rtol=2e-3)
    assert not u[~shape].any()


def test_structure_equals_eigh():
    hessians = np.random.default_rng(0).normal(size=(500, 3, 3))
    hessians += hessians.transpose(0, 2, 1)
    actual = plateness_and_stickness(np.ascontiguousarray(hessians[:, [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]].T), 2.0)
    for hessian, weights in zip(hessians, actual.T, strict=True):
        values, vectors = np.linalg.eigh(hessian)
        third, second, first = np.argsort(np.abs(values))
        plate = np.exp(-2 * abs(values[second] / values[first]))
        stick = (1 - plate) * np.exp(-2 * abs(values[third] / values[second]))
        np.testing.assert_allclose(weights, np.abs([*plate * vectors[:, first], *stick * vectors[:, third]]), atol=3e-3)


def test_a_direction_that_is_not_unique_is_shared_among_the_axes():
    ball = plateness_and_stickness(np.array([[-1.0], [-1], [-1], [0], [0], [0]]), 3.0).ravel()
    np.testing.assert_allclose(ball, np.repeat([1, 1 - np.exp(-3)], 3) * np.exp(-3) / np.sqrt(3), rtol=1e-4)


def test_local_features_of_a_known_quadratic():
    """U = 500 - (n . r)^2 / 2 is a perfect plate that faces n."""
    t, y, x = np.mgrid[:7, :7, :7]
    normal = np.array([2, 3, 6]) / 7
    depth = normal[0] * x + normal[1] * y + normal[2] * 3 * t
    shape = np.pad(np.ones((5, 5, 5), bool), 1)
    actual = saliency_and_orientation(shape, np.float32(500 - depth**2 / 2), 3, 3)
    phi = np.log1p(500 + depth[shape] ** 2)
    np.testing.assert_allclose(actual[0], 1 - phi / phi.max(), atol=1e-5)
    np.testing.assert_allclose(actual[1:].T, np.tile([*normal, 0, 0, 0], (125, 1)), atol=1e-3)


def test_a_still_disc_is_a_stick_along_time():
    shape = benchbox.crop(np.tile(np.hypot(*np.mgrid[-12:13, -12:13]) < 12, (4, 1, 1)))
    means = saliency_and_orientation(shape, solve_poisson_equation(shape, 3), 3, 3).mean(axis=1)
    assert means[6] > 0.7 > 0.2 > means[1:6].max()


def test_moments_equal_the_literal_sums():
    shape, spans = swaying(), [(0, 10), (3, 7), (9, 10)]
    weights = np.random.default_rng(0).random((7, shape.sum()))
    for (start, stop), actual in zip(spans, weighted_moments(shape, weights, spans, 3, 2), strict=True):
        voxels = np.argwhere(shape)
        chosen = (voxels[:, 0] >= start) & (voxels[:, 0] < stop)
        t, y, x = (voxels[chosen] - voxels[chosen].mean(axis=0)).T
        radius = np.sqrt(np.mean(x**2 + y**2) + 1 / 6)
        expected = [
            np.mean(w * (t / (stop - start)) ** r * (x / radius) ** p * (y / radius) ** q)
            for r in range(3)
            for w in weights[:, chosen]
            for p in range(4)
            for q in range(4 - p)
        ]
        np.testing.assert_allclose(actual, expected, atol=1e-12)


def test_ignores_steady_and_accelerating_travel():
    shape = swaying()
    travelling = np.array([np.pad(mask, ((t, 9 - t), (t * t, 81 - t * t))) for t, mask in enumerate(shape)])
    np.testing.assert_allclose(poisson(travelling, [(0, 10)]), poisson(shape, [(0, 10)]), atol=1e-9)


def test_a_large_person_is_scaled_down():
    shape = swaying()
    small, large = (poisson(shape.repeat(k, 1).repeat(k, 2), [(0, 10)], size=25)[0] for k in (1, 8))
    assert np.linalg.norm(large - small) < 0.15 * np.linalg.norm(small)


@pytest.mark.parametrize(("orders", "length"), [((2, 2), 126), ((3, 2), 210), ((0, 0), 7)])
def test_length(orders, length):
    assert len(poisson(swaying(), [(0, 4)], space_order=orders[0], time_order=orders[1])[0]) == length
