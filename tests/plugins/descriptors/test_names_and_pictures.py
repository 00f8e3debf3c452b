"""The feature names and the pictures of every built-in descriptor."""

import numpy as np
import pytest

import benchbox
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import parameters_of

pytestmark = pytest.mark.slow  # They compile kernels.

BUILT_IN = {
    name: descriptor
    for name, [descriptor] in Registry().components_by_name(benchbox.Descriptor).items()
    if descriptor.function.__module__.startswith("benchbox_plugins.")
}
OTHER_PARAMETERS = [
    ("chamfer-rtransform", {"levels": 3, "angles": 7}),
    ("edt-rtransform", {"levels": 11, "angles": 7}),
    ("elliptic-fourier", {"harmonics": 1}),
    ("fourier", {"signature": "distance", "harmonics": 5}),
    ("haar-pca", {"size": 16, "image_components": 3}),
    ("height-functions", {"points": 9, "groups": 3}),
    ("hog", {"cells": 3, "orientations": 4}),
    ("meh", {"level": 2}),
    ("mhi-lbp", {"grid": 3}),
    ("oriented-energy", {"rows": 2, "columns": 2}),
    ("oriented-energy", {"task": "gait", "rows": 3}),
    ("poisson", {"space_order": 1, "time_order": 0}),
    ("polar-histogram", {"circles": 1, "rings": 2}),
    ("shape-context", {"points": 9, "sectors": 4}),
    ("shape-flow", {"degree": 3, "bins": 5}),
    ("skeleton", {"rows": 1}),
    ("zernike", {"degree": 17}),
]
MASKS = benchbox.crop(np.array([np.tri(40, 30, -10 - frame, bool) for frame in range(3)]))


def with_defaults(descriptor, params):
    return {name: parameter.default for name, parameter in parameters_of(descriptor.function).items()} | params


def describe(descriptor, params):
    if descriptor.scope == "frame":
        return descriptor.function(MASKS[0], **params)
    if descriptor.scope == "window":
        return descriptor.function(MASKS, **params)
    [features] = descriptor.function(MASKS, [(0, len(MASKS))], **params)
    return features


@pytest.mark.parametrize(
    ("name", "params"), [(name, {}) for name in BUILT_IN if BUILT_IN[name].feature_names] + OTHER_PARAMETERS, ids=str
)
def test_each_feature_has_a_name_of_its_own(name, params):
    descriptor = BUILT_IN[name]
    names = descriptor.feature_names(**with_defaults(descriptor, params))
    assert len(names) == len(set(names)) == describe(descriptor, params).shape[-1]


@pytest.mark.parametrize("frame_count", [1, 3])
@pytest.mark.parametrize(("name", "task"), [(name, "action") for name in BUILT_IN] + [("oriented-strips", "gait")])
def test_each_descriptor_draws_its_steps_as_curves_and_images(name, task, frame_count):
    descriptor = BUILT_IN[name].for_task(task)
    pictures = descriptor.steps(MASKS[:frame_count], **with_defaults(descriptor, {}))
    panels = [panel for picture in pictures for panel in picture.panels.values()]
    assert panels
    assert all(np.isfinite(panel).all() and panel.shape[2:] in [(), (3,)] for panel in panels)
