import numpy as np
import pytest
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

import benchbox
from benchbox_plugins.descriptors.hu import hu
from benchbox_plugins.descriptors.shape_flow import FRAMES_PER_BATCH, clg_flow, shape_flow
from benchbox_plugins.descriptors.zernike import zernike

pytestmark = pytest.mark.slow  # They compile kernels.


def describe(masks):
    return shape_flow(benchbox.crop(masks), [(0, len(masks))])[0]


def flows(frames):
    """By frame, by u, v, |u| and |v|, and by whole, top left, top right, bottom left and bottom right."""
    return frames[:, -20:].reshape(-1, 4, 5)


def blob(x0, y0):
    y, x = np.mgrid[:32, :32]
    return np.float32(np.clip(6 - np.hypot(x - x0, y - y0), 0, 1))


def test_flow_finds_a_known_shift():
    u, v = clg_flow(blob(15, 16)[None], blob(15.6, 15.7)[None], 0.01, 1)[:, 0]
    inside = blob(15, 16) > 0
    assert (u[inside].mean(), v[inside].mean()) == pytest.approx((0.6, -0.3), abs=0.06)


@pytest.mark.parametrize("smoothness", [0.001, 0.01, 0.1])
def test_flow_equals_a_direct_solve(smoothness):
    def blur(image, sigma):
        return ndimage.gaussian_filter(image, sigma, mode="mirror").ravel()

    first, second = blob(9, 12) + blob(22, 20), blob(10, 12) + blob(22, 19)
    dy, dx = np.gradient(blur((first + second) / 2, 1).reshape(32, 32))
    dt = blur(second - first, 1).reshape(32, 32)
    difference = np.diff(np.eye(32), axis=0)
    laplacian = sparse.kronsum(*[difference.T @ difference] * 2)
    data = sparse.bmat([[sparse.diags(blur(a * b, 1.5)) for b in (dx, dy)] for a in (dx, dy)])
    matrix = (data + smoothness * sparse.block_diag([laplacian] * 2)).tocsr()
    expected = spsolve(matrix, -np.r_[blur(dx * dt, 1.5), blur(dy * dt, 1.5)]).reshape(2, 32, 32)
    actual = clg_flow(first[None], second[None], smoothness, 1.5)[:, 0]
    np.testing.assert_allclose(actual[:, first > 0], expected[:, first > 0], atol=0.01)


def test_a_gliding_rectangle_has_its_closed_forms_and_no_flow_about_its_centroid():
    masks = np.zeros((FRAMES_PER_BATCH + 3, 84, 300), bool)
    for t, mask in enumerate(masks):
        mask[2:82, 2 + 3 * t : 30 + 3 * t] = True
    cell = 1.4 * 80 / 32
    for frame in describe(masks):
        moments, fill, across, down, velocity, flow = np.split(frame, [21, 22, 31, 40, 42])
        np.testing.assert_allclose(moments, np.append(hu(masks[0]), zernike(masks[:1], [(0, 1)], degree=6)), atol=1e-6)
        assert [*fill, across[0], down[0]] == pytest.approx([1, 28 / 4 / 80, 1 / 4], abs=1e-3)
        np.testing.assert_allclose(across[1:], [0, 0, 0, 0.5, 0.5, 0, 0, 0], atol=1e-6)
        np.testing.assert_allclose(down[1:], np.array([0, 12, 14, 14, 14, 14, 12, 0]) / 80, atol=1e-6)
        np.testing.assert_allclose(velocity, [3 / cell, 0])
        np.testing.assert_allclose(flow, 0, atol=1e-5)


def test_a_rising_arm_shows_in_its_own_quadrant():
    masks = np.zeros((3, 84, 84), bool)
    masks[:, 2:82, 32:52] = True
    for t, mask in enumerate(masks):
        mask[22 - 3 * t : 30 - 3 * t, 52:80] = True
    v = flows(describe(masks))[:, 1, 1:]
    assert (v.argmin(axis=1) == 1).all()
    assert (v[:, 1] < -0.2).all()


def test_ignores_size():
    masks = np.array([np.tri(90, 50, -30 - 4 * t, bool) for t in range(3)])
    np.testing.assert_allclose(describe(masks.repeat(3, 1).repeat(3, 2)), describe(masks), atol=0.02)
