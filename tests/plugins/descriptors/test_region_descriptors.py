"""What holds for each descriptor that is built on moments, contours, projections, grids or flow."""

import numpy as np
import pytest

import benchbox
from benchbox.registry.parameters import parameters_of
from benchbox_plugins.descriptors import (
    fourier,
    haar_pca,
    hu,
    mhi,
    poisson,
    polar_histogram,
    rtransform,
    shape_flow,
    zernike,
)

pytestmark = pytest.mark.slow  # They compile kernels.

MODULES = fourier, haar_pca, hu, mhi, poisson, polar_histogram, rtransform, shape_flow, zernike
DESCRIPTORS = {descriptor.name: descriptor for module in MODULES for descriptor in module.benchbox_descriptors()}
LENGTHS = {
    "chamfer-rtransform": 720,
    "fourier": 31,
    "haar-pca": 1024,
    "hu": 7,
    "mhi-hu": 14,
    "mhi-lbp": 944,
    "poisson": 210,
    "polar-histogram": 72,
    "rtransform": 180,
    "shape-flow": 62,
    "zernike": 47,
}
RADII = np.hypot(*np.mgrid[-20:21, -20:21])
SHAPES = {
    "pixel": np.ones((1, 1), bool),
    "row": np.ones((1, 300), bool),
    "column": np.ones((300, 1), bool),
    "diagonal": np.eye(200, dtype=bool),
    "two pixels": np.isin(np.arange(576 * 720), [0, 576 * 720 - 1]).reshape(576, 720),
    "two blobs": np.hstack([RADII < 5, np.zeros((41, 200), bool), RADII < 9]),
    "ring": (RADII > 15) & (RADII < 20),
    "full frame": np.ones((576, 720), bool),
}


def features(descriptor, masks, **params):
    if descriptor.scope == "frame":
        return np.array([descriptor.function(benchbox.crop(mask), **params) for mask in masks])
    if descriptor.scope == "window":
        return descriptor.function(masks, **params)
    [actual] = descriptor.function(masks, [(0, len(masks))], **params)
    return actual


def moving(shape, length, speed):
    return benchbox.crop(np.array([np.pad(shape, ((0, 0), (speed * t, speed * (length - t)))) for t in range(length)]))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", DESCRIPTORS)
def test_degenerate_shapes_give_finite_features_of_the_usual_length(name, shape):
    descriptor = DESCRIPTORS[name]
    for length, speed, defaults in [(1, 0, descriptor.action), (3, 0, descriptor.action), (2, 9, descriptor.gait)]:
        with np.errstate(divide="raise", invalid="raise"):
            actual = features(descriptor, moving(SHAPES[shape], length, speed), **defaults.params)
        assert actual.shape == (length,) * descriptor.sequence + (LENGTHS[name],)
        assert np.isfinite(actual).all()


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_repeats_exactly_on_a_shape_that_changes_at_random(name):
    masks = benchbox.crop(np.random.default_rng(0).random((5, 30, 20)) < 0.6)
    np.testing.assert_array_equal(features(DESCRIPTORS[name], masks), features(DESCRIPTORS[name], masks.copy()))


@pytest.mark.parametrize("name", ["chamfer-rtransform", "rtransform", "zernike"])
def test_a_window_owes_nothing_to_the_rest_of_its_clip(name):
    rng, descriptor = np.random.default_rng(0), DESCRIPTORS[name]
    masks = np.zeros((37, 60, 70), bool)
    for mask, (top, left, height, width) in zip(masks, rng.integers(1, 30, (len(masks), 4)), strict=True):
        mask[top : top + height, left : left + width] = rng.random((height, width)) < 0.9
        mask[top, left] = True
    spans = [(0, 3), (2, 3), (5, 25), (30, 37)]
    for (start, stop), actual in zip(spans, descriptor.function(masks, spans), strict=True):
        np.testing.assert_allclose(actual, features(descriptor, benchbox.crop(masks[start:stop])), atol=1e-5)


@pytest.mark.parametrize("shape", ["pixel", "row", "ring"])
@pytest.mark.parametrize("name", DESCRIPTORS)
def test_pictures_are_curves_and_images(name, shape):
    descriptor = DESCRIPTORS[name]
    defaults = {key: parameter.default for key, parameter in parameters_of(descriptor.function).items()}
    pictures = descriptor.steps(moving(SHAPES[shape], 4, 2), **defaults)
    panels = [panel for picture in pictures for panel in picture.panels.values()]
    assert len(panels) >= 2
    assert all(np.isfinite(panel).all() and panel.shape[2:] in [(), (3,)] for panel in panels)


@pytest.mark.parametrize(
    ("name", "floor"),
    [
        ("zernike", 0.86),
        ("polar-histogram", 0.90),
        ("poisson", 0.95),
        *[(name, 0.70) for name in ("hu", "mhi-hu", "mhi-lbp", "shape-flow")],
    ],
)
def test_accuracy_on_weizmann(name, floor, real_data):
    (result,) = benchbox.run(name, dataset="weizmann", data=real_data("weizmann"), jobs=1)
    assert result.scores.window.accuracy >= floor
