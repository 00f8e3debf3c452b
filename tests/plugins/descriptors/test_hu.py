import numpy as np
import pytest
from skimage import measure

import benchbox
from benchbox_plugins.descriptors import hu as module
from benchbox_plugins.descriptors.mhi import mhi_hu

SHAPE = np.tri(60, 25, -20, bool) | (np.arange(60) < 5)[:, None]


def hu(mask):
    return module.hu(benchbox.crop(mask))


def scikit_images(image):
    # scikit-image's first axis is x, and the seventh invariant changes sign with the axes.
    invariants = measure.moments_hu(measure.moments_normalized(measure.moments_central(image.T.astype(float))))
    return np.sign(invariants) * np.abs(invariants) ** (1 / np.array([1, 2, 2, 2, 4, 3, 4]))


@pytest.mark.parametrize("mask", [SHAPE, np.random.default_rng(0).random((30, 50)) < 0.3, SHAPE.repeat(30, 1)])
def test_roots_of_scikit_images_invariants(mask):
    np.testing.assert_allclose(hu(mask), scikit_images(mask), rtol=1e-7)


def test_those_of_a_history_are_also_scikit_images():
    actual = mhi_hu(benchbox.crop(np.array([SHAPE, np.roll(SHAPE, 9, axis=0)])))
    history = np.maximum(SHAPE / 2, np.roll(SHAPE, 9, axis=0))
    np.testing.assert_allclose(actual, [*scikit_images(history > 0), *scikit_images(history)], atol=1e-7)


def test_a_rectangle_has_its_closed_form():
    across, down = (10**2 - 1) / 12 / 300, (30**2 - 1) / 12 / 300
    assert hu(np.ones((30, 10), bool)) == pytest.approx([across + down, down - across, 0, 0, 0, 0, 0], abs=1e-7)


def test_ignores_position_rotation_and_size_but_sees_mirroring():
    for moved in (np.pad(SHAPE, ((9, 0), (4, 2))), np.rot90(SHAPE), SHAPE.repeat(4, 0).repeat(4, 1)):
        np.testing.assert_allclose(hu(moved), hu(SHAPE), rtol=2e-3)
    np.testing.assert_allclose(hu(SHAPE[:, ::-1]), hu(SHAPE) * [1, 1, 1, 1, 1, 1, -1])
