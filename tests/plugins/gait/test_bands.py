import cv2
import numpy as np
import pytest

import benchbox
from benchbox_plugins.gait.augmentation import add_random_bag, add_random_coat
from benchbox_plugins.gait.bands import align_and_pack_frames, band_features, unpack_frames

pytestmark = pytest.mark.slow  # They compile kernels.


@pytest.fixture(scope="module")
def frames():
    walks = benchbox.load("mannequin:task=gait:people=1")
    return unpack_frames(align_and_pack_frames(benchbox.crop(walks.masks(walks.clips["clip"][0]))))


def test_the_edges_sum_to_opencvs_gradient(frames):
    for frame, features in zip(frames[::7], band_features(frames)[::7], strict=True):
        dx, dy = (cv2.Sobel(frame, cv2.CV_32F, *order) / 4 for order in [(1, 0), (0, 1)])
        assert np.square(features[:, :32]).sum() == pytest.approx(np.hypot(dx, dy).sum(), rel=1e-4)


def test_a_rectangle_has_its_extents_and_faces_outward():
    frames = np.zeros((1, 68, 48), np.uint8)
    frames[:, 2:66, 10:26] = 1
    middle = band_features(frames)[0, 17]
    np.testing.assert_allclose(middle[32:] * 8, [16, 0, 7.5, 7.5] * 2)
    energy = np.square(middle[:32]).reshape(4, 8)
    np.testing.assert_allclose([energy[:2, 0].sum(), energy[2:, 4].sum(), energy.sum()], [4, 4, 8], rtol=1e-5)


def test_a_shift_across_changes_nothing(frames):
    np.testing.assert_allclose(band_features(np.roll(frames, 2, axis=2)), band_features(frames), atol=2e-3)


@pytest.mark.parametrize("disguise", [add_random_bag, add_random_coat])
def test_a_disguise_only_adds_and_leaves_the_feet(frames, disguise):
    rng, original = np.random.default_rng(0), frames.copy()
    dressed = np.stack([disguise(frames, rng) for _ in range(20)])
    assert (frames == original).all()
    assert (dressed >= frames).all()
    assert dressed.sum() > 20.5 * frames.sum()
    assert (dressed[:, :, 58:] == frames[:, 58:]).all()
