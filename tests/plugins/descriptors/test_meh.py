import numpy as np
import pytest

import benchbox
from benchbox_plugins.descriptors.meh import draw_steps, meh, quadtree_leaves


def histogram(masks, **params):
    (flat,) = meh(masks, [(0, len(masks))], **params)
    return flat.reshape(int(len(flat) ** 0.5), -1)


@pytest.fixture
def masks():
    return benchbox.crop(np.random.default_rng(0).random((5, 30, 12)) < 0.6)


def test_a_rectangle_is_centred_and_150_of_256_tall():
    expected = np.zeros((256, 256))
    expected[53:203, 103:153] = 1 / (150 * 50)
    np.testing.assert_allclose(histogram(benchbox.crop(np.ones((1, 30, 10), bool)), level=8), expected, atol=1e-8)


@pytest.mark.parametrize("level", [1, 3, 5, 7])
def test_a_level_sums_the_bins_of_the_finest(masks, level):
    side = 2**level
    expected = histogram(masks, level=8).reshape(side, 256 // side, side, -1).sum(axis=(1, 3))
    np.testing.assert_allclose(histogram(masks, level=level), expected, atol=1e-6)


def test_size_and_place_of_each_frame_do_not_matter(masks):
    large = np.pad(masks.repeat(3, axis=1).repeat(3, axis=2), ((0, 0), (0, 9), (0, 30)))
    moved = np.stack([np.roll(mask, (t, 7 * t), axis=(0, 1)) for t, mask in enumerate(large)])
    np.testing.assert_allclose(histogram(moved), histogram(masks), atol=1e-7)


def test_a_window_depends_on_its_own_frames(masks):
    np.testing.assert_array_equal(meh(masks, [(0, 3), (2, 5)])[1], histogram(masks[2:]).ravel())


def test_a_shape_too_wide_for_the_canvas_is_drawn_whole():
    masks = np.zeros((1, 5, 200), bool)
    masks[0, 2, [2, 197]] = True
    np.testing.assert_allclose(histogram(masks).sum(axis=0)[[0, -1]], 0.5, atol=1e-6)


def test_the_quadtree_splits_only_squares_with_energy():
    energy = np.zeros((8, 8))
    energy[5, 2] = 1
    actual = list(quadtree_leaves(energy, 0, 0, 8, 1))
    assert sorted(side for *_, side in actual) == [1] * 4 + [2] * 3 + [4] * 3
    assert (5, 2, 1) in actual


@pytest.mark.parametrize("level", [1, 8])
def test_pictures_show_the_quadtree(masks, level):
    shown = {picture.title: picture.panels for picture in draw_steps(masks, level=level, height=150)}
    assert {panel.shape for panel in shown["Quadtree"].values()} == {(256, 256, 3)}


@pytest.mark.parametrize(
    ("dataset", "options", "floor"),
    [
        ("weizmann", {}, 0.96),
        ("casia-a", {"where": "view=00", "protocol": "leave-clip-out"}, 0.93),
        ("casia-b", {"where": ["view=090", "condition=nm"], "protocol": "leave-clip-out"}, 0.964),
    ],
)
@pytest.mark.slow
def test_accuracy_on_real_data(real_data, dataset, options, floor):
    (result,) = benchbox.run("meh", dataset=dataset, data=real_data(dataset), jobs=1, **options)
    assert result.scores.window.accuracy >= floor
