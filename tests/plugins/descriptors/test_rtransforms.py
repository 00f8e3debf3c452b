import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from skimage.transform import radon

import benchbox
from benchbox import crop
from benchbox.plugin_checks.synthetic_masks import mannequin_masks
from benchbox_plugins.descriptors import rtransform as module
from benchbox_plugins.descriptors.edt_rtransform import (
    TRANSLATION_BINS,
    edt_rtransform,
    segment_into_levels,
    space_time_gradient,
    space_time_shapes,
)
from benchbox_plugins.geometry.run_lengths import encode_run_lengths
from benchbox_plugins.kernels.chamfer import chamfer_distance_transform
from benchbox_plugins.kernels.radon import frame_r_transforms, level_set_energies

WALK = crop(mannequin_masks("walk"))
volumes = arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=12), fill=st.just(True)).filter(np.any)


def whole(masks, **params):
    return next(edt_rtransform(masks, [(0, len(masks))], **params))


def rtransform(mask, **params):
    return module.rtransform(np.pad(mask, 1)[None], [(0, 1)], **params)[0][0]


def chamfer_rtransform(mask, **params):
    return module.chamfer_rtransform(np.pad(mask, 1)[None], [(0, 1)], **params)[0][0]


def apart(a, b):
    return np.linalg.norm(a - b) / np.linalg.norm(b)


@given(volumes, st.sampled_from([0.5, 1.0, 2.5, 20.0]))
def test_the_distance_transform_equals_scipys_also_at_the_frames_edge(masks, aspect):
    [actual] = space_time_shapes(masks, [(0, len(masks))], 0, aspect)
    assert np.allclose(actual, ndimage.distance_transform_edt(crop(masks, 3), sampling=(aspect, 1, 1)), atol=1e-5)


def test_a_window_does_not_see_frames_outside_it():
    spans = [(0, 6), (3, 9), (6, 12)]
    for (start, stop), actual in zip(spans, edt_rtransform(WALK, spans, aspect=2.0), strict=True):
        assert np.allclose(actual, whole(WALK[start:stop], aspect=2.0), atol=1e-5)


@pytest.mark.parametrize("frames", [2, 3, 12])
def test_levels_follow_the_equations(frames):
    [u] = space_time_shapes(WALK, [(0, frames)], 1, 20.0)
    phi = u + 0.7 * sum(np.gradient(np.gradient(u, axis=axis), axis=axis) for axis in range(3))
    value, levels = np.log1p(phi[phi > 1e-4]), np.zeros(u.shape)
    levels[phi > 1e-4] = np.minimum((value - value.min()) // (value.std() / 4) + 1, 8)
    actual = space_time_gradient(u, 0.7, squared=False, keep_traces=True)
    assert np.allclose(actual[0], phi, atol=1e-5)
    assert (segment_into_levels(*actual, 8, 0.25) != levels).mean() < 1e-4


@pytest.mark.slow
def test_the_radon_energies_of_nested_shapes_are_near_scikit_images():
    mask = np.pad(WALK[0], [(0, 101 - side) for side in WALK[0].shape])
    levels = np.ceil(ndimage.distance_transform_edt(mask) * 2.5).clip(0, 11).astype(np.uint8)
    by_angle, by_distance = level_set_energies(levels[None], 11, 60, (50, 50))
    for level in range(11):
        squares = radon((levels > level).astype(float), -np.arange(60) * 3.0, circle=False) ** 2
        assert apart(by_angle[0, level], squares.sum(axis=0)) < 0.02
        if level == 0:
            middles = len(by_distance[0]) // 2, len(squares) // 2
            ours, theirs = (
                v[m - 60 : m + 60] for v, m in zip((by_distance[0], squares.sum(axis=1)), middles, strict=True)
            )
            assert apart(ours, theirs) < 0.02


def test_a_discs_closed_form():
    """T(s) = 2 sqrt(r^2 - s^2) at every angle, whose square integrates to 16 r^3 / 3."""
    disc = np.hypot(*np.mgrid[-64:65, -64:65]) < 60
    by_angle, by_distance = level_set_energies(disc[None].astype(np.uint8), 1, 180, (64, 64))
    s = np.arange(by_distance.shape[1]) - by_distance.shape[1] // 2
    assert np.allclose(by_angle, 16 * 60**3 / 3, rtol=0.01)
    assert apart(by_distance[0] / 180, 4 * np.maximum(60**2 - s**2, 0)) < 0.01
    assert np.allclose(rtransform(disc), 1 / np.pi, rtol=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(125, 125), (125, 3), (3, 125), (126, 300)])
@pytest.mark.parametrize("density", [0.5, 1])
def test_fixed_point_sums_agree_with_floats_up_to_the_largest_image_and_beyond(shape, density):
    rng = np.random.default_rng(0)
    levels = np.pad(rng.integers(7, 9, shape, np.uint8) * (rng.random(shape) < density), 1)[None]
    fixed, floats = (level_set_energies(levels, 8, 720, (9, 2), fixed_point=choice) for choice in (True, False))
    for actual, expected in zip(fixed, floats, strict=True):
        np.testing.assert_allclose(actual, expected, atol=2e-5 * expected.max())


@given(st.tuples(*[st.integers(0, 40)] * 4))
def test_position_and_canvas_do_not_matter(pads):
    moved = np.pad(WALK, ((0, 0), pads[:2], pads[2:]))
    assert np.array_equal(whole(moved), whole(WALK))
    assert np.array_equal(rtransform(moved[0]), rtransform(WALK[0]))


def test_frames_laid_over_one_another_keep_their_own_transforms():
    alone = level_set_energies(WALK[:11].view(np.uint8), 1, 30)[0][:, 0]
    assert np.allclose(frame_r_transforms(encode_run_lengths(WALK[:11]), 30), alone, rtol=1e-4)


def test_rtransform_is_nearly_invariant_to_scale():
    assert apart(rtransform(WALK[0].repeat(3, axis=0).repeat(3, axis=1)), rtransform(WALK[0])) < 0.01
    assert apart(rtransform(WALK[5]), rtransform(WALK[0])) > 0.05


def test_a_large_person_is_scaled_down_to_the_same_features():
    other = crop(mannequin_masks("run"))
    assert apart(whole(WALK.repeat(4, axis=1).repeat(4, axis=2)), whole(WALK)) < 0.4 * apart(whole(other), whole(WALK))


def test_r_translation_cuts_off_no_fast_shape():
    masks = np.zeros((12, 20, 2000), bool)
    for step, mask in enumerate(masks):
        mask[5:15, 170 * step :][:, :10] = True
    translation = whole(masks, traces=False)[:, -TRANSLATION_BINS:]
    assert np.allclose(translation.sum(axis=1), 100)
    assert (np.diff(translation @ np.arange(TRANSLATION_BINS)) > 0).all()


@pytest.mark.parametrize("params", [{"squared": True}, {"traces": False}, {"each": True}, {"dilate": 0}, {"k": 0.0}])
def test_each_choice_takes_effect(params):
    assert 0.01 < apart(whole(WALK, **params), whole(WALK)) < 10


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12), fill=st.just(True)).filter(np.any))
@pytest.mark.slow
def test_the_chamfer_distance_is_the_cheapest_path_to_the_background(mask):
    mask = np.pad(mask, 1)
    offsets = np.abs(np.indices(mask.shape)[..., None] - np.argwhere(~mask).T[:, None, None])
    expected, actual = (3 * offsets.max(axis=0) + offsets.min(axis=0)).min(axis=2), np.zeros(mask.shape, np.int32)
    assert chamfer_distance_transform(*encode_run_lengths(mask[None])[:3], actual) == expected.max()
    assert np.array_equal(actual, expected)
    [levels] = module.chamfer_levels(mask[None], 5)
    assert np.array_equal(levels[benchbox.box(levels)], np.ceil(5 * expected / expected.max())[benchbox.box(mask)])


@pytest.mark.slow
def test_chamfer_rtransform_is_invariant_to_a_quarter_turn():
    assert np.allclose(chamfer_rtransform(np.rot90(WALK[0])), chamfer_rtransform(WALK[0]), atol=0.01)


@pytest.mark.slow
def test_weizmann_accuracy(real_data):
    real_data("weizmann")
    by_subject, by_clip = benchbox.run(
        "edt-rtransform", dataset="weizmann", protocol=["leave-subject-out", "leave-clip-out"]
    )
    assert (by_subject.scores.clip.total, by_subject.scores.window.total) == (93, 824)
    assert by_subject.scores.window.accuracy >= 0.92
    assert by_clip.scores.window.accuracy >= 0.91
    assert benchbox.run("rtransform", dataset="weizmann")[0].scores.window.accuracy >= 0.78
