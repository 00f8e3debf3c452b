import numpy as np
import pytest
from scipy import ndimage
from skimage import draw, morphology

import benchbox
from benchbox_plugins.descriptors.skeleton import skeleton

FIGURES = {
    "bar": ([(0, 40, 80, 40)], 2, 0),
    "slash": ([(0, 0, 80, 55)], 2, 0),
    "T": ([(0, 0, 0, 80), (0, 40, 80, 40)], 3, 1),
    "Y": ([(0, 0, 40, 40), (0, 80, 40, 40), (40, 40, 80, 40)], 3, 1),
    "cross": ([(40, 0, 40, 80), (0, 40, 80, 40)], 4, 1),
    "H": ([(0, 0, 80, 0), (0, 80, 80, 80), (40, 0, 40, 80)], 4, 2),
    "loop": ([(0, 40, 40, 80), (40, 80, 80, 40), (80, 40, 40, 0), (40, 0, 0, 40)], 0, 0),
}


def figure(name, radius=2):
    mask = np.zeros((81, 81), bool)
    for stroke in FIGURES[name][0]:
        mask[draw.line(*stroke)] = True
    return benchbox.crop(ndimage.binary_dilation(np.pad(mask, radius), morphology.disk(radius)))


@pytest.mark.parametrize("radius", [0, 2, 4])
@pytest.mark.parametrize("name", FIGURES)
def test_strokes_have_their_ends_and_branch_points(name, radius):
    assert skeleton(figure(name, radius))[:2] ** 2 == pytest.approx(FIGURES[name][1:])


@pytest.mark.parametrize("name", FIGURES)
def test_thin_strokes_have_as_many_ends_as_scikit_images_skeleton(name):
    lines = morphology.thin(figure(name, 1))
    neighbours = ndimage.convolve(lines.astype(int), np.ones((3, 3), int)) - 1
    assert skeleton(figure(name, 1))[0] ** 2 == pytest.approx((lines & (neighbours == 1)).sum())


def test_pruning_shortens_a_line_at_both_ends():
    line = benchbox.crop(np.ones((100, 1), bool))
    assert [skeleton(line, prune=share)[2] ** 2 for share in (0, 0.1)] == pytest.approx([1, 0.8])


def test_a_large_figure_is_scaled_down_to_the_same_features():
    large = benchbox.crop(figure("T").repeat(8, axis=0).repeat(8, axis=1))
    np.testing.assert_allclose(skeleton(large, size=85)[:3], skeleton(figure("T"))[:3], rtol=0.03)


def test_the_grid_says_where_they_are():
    ends, branches, length = (skeleton(figure("T", 0), rows=2, columns=3, prune=0)[3:] ** 2).reshape(3, 2, 3)
    assert ends.tolist() == [[1, 0, 1], [0, 1, 0]]
    assert branches.tolist() == [[0, 1, 0], [0, 0, 0]]
    np.testing.assert_allclose(length, [[1 / 3, 1 / 3 + 1 / 2, 1 / 3], [0, 1 / 2, 0]], atol=0.02)
