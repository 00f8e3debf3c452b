import numpy as np
import pytest
from skimage import measure

from benchbox_plugins.descriptors.hu import hu
from benchbox_plugins.moments import hu_roots

SHAPE = np.tri(60, 25, -20, bool) | (np.arange(60) < 5)[:, None]


@pytest.mark.parametrize("image", [SHAPE, SHAPE * np.linspace(0.1, 1, 25, dtype=np.float32)])
def test_roots_of_scikit_images_invariants(image):
    # scikit-image's first axis is x, and the seventh invariant changes sign with the axes.
    expected = measure.moments_hu(measure.moments_normalized(measure.moments_central(image.T.astype(float))))
    roots = hu_roots(image)
    np.testing.assert_allclose(np.sign(roots) * np.abs(roots) ** [1, 2, 2, 2, 4, 3, 4], expected, rtol=1e-6)


def test_a_rectangle_has_its_closed_form():
    across, down = (10**2 - 1) / 12 / 300, (30**2 - 1) / 12 / 300
    assert hu(np.ones((30, 10), bool)) == pytest.approx([across + down, down - across, 0, 0, 0, 0, 0], abs=1e-7)


def test_ignores_position_rotation_and_size_but_sees_mirroring():
    for moved in (np.pad(SHAPE, ((9, 0), (4, 2))), np.rot90(SHAPE), SHAPE.repeat(4, 0).repeat(4, 1)):
        np.testing.assert_allclose(hu(moved), hu(SHAPE), rtol=2e-3)
    np.testing.assert_allclose(hu(SHAPE[:, ::-1]), hu(SHAPE) * [1, 1, 1, 1, 1, 1, -1])
