import numpy as np
import pytest
from skimage import feature

from benchbox_plugins.descriptors.hog import cell_histograms, hog, temporal_templates


@pytest.mark.parametrize(("orientations", "cell_size"), [(9, 8), (5, 4)])
def test_histograms_are_those_of_scikit_image(orientations, cell_size):
    image = np.random.default_rng(0).random((32, 32))
    cells = 32 // cell_size
    expected = feature.hog(image, orientations, (cell_size, cell_size), (cells, cells), block_norm="L1")
    histograms = cell_histograms(image[None], orientations, cell_size).ravel()
    np.testing.assert_allclose(histograms / histograms.sum(), expected, atol=1e-7)


def test_playing_a_window_backwards_swaps_what_appears_and_what_vanishes():
    frames = np.random.default_rng(0).random((5, 8, 8))
    np.testing.assert_allclose(temporal_templates(frames[::-1]), temporal_templates(frames)[[0, 2, 1]])


def test_it_ignores_position_and_size_and_a_still_shape_has_no_motion():
    mask = np.zeros((1, 40, 30), bool)
    mask[0, 4:32, 5:12] = mask[0, 25:32, 5:26] = True
    enlarged = np.pad(mask.repeat(2, axis=1).repeat(2, axis=2), [(0, 0), (9, 0), (3, 0)])
    [features], [enlarged_features] = hog(mask, [(0, 1)]), hog(enlarged, [(0, 1)])
    np.testing.assert_allclose(features, enlarged_features, atol=1e-3)
    mean, appearing, vanishing = features.reshape(3, -1)
    assert mean.any() and not appearing.any() and not vanishing.any()
