import itertools
from functools import partial

import numpy as np
import pytest

import benchbox
from benchbox import Classifier, Descriptor, Filter, PluginError, Transform
from benchbox.plugin_checks import check_plugin
from benchbox.registry.discovery import Registry

BUILT_IN = [
    component
    for component in Registry().sources
    if isinstance(component, Descriptor | Classifier | Transform | Filter)
    and getattr(component, "scope", "") != "dataset"
    and not getattr(component, "outside_data", False)  # These download their weights.
]
WITHOUT_TRAINING = {"oriented-strips": "oriented-strips:height=48"}
"""SPECs that do not fit a descriptor's trained form, which takes minutes to check."""


@pytest.mark.slow
@pytest.mark.parametrize("component", BUILT_IN, ids=lambda component: component.name)
def test_every_built_in_passes(component):
    [report] = benchbox.check(WITHOUT_TRAINING.get(component.name, component))
    assert len(report.faults) >= 3
    assert report.sensitivity.get("translation", 0) == 0


def since_last(memory, mask):
    before, memory["area"] = memory.get("area", 0), mask.sum()
    return [mask.sum() - before]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "check"),
    [
        (lambda mask: [np.inf], "finite"),
        (lambda mask: np.random.default_rng().random(2), "deterministic"),
        (lambda mask, count=itertools.count(): [next(count)], "no state between calls"),  # noqa: B008
        (lambda mask: [1], "tells shapes apart"),
        (lambda mask: [1 / 0], "runs"),
        (lambda mask: None, "shape of the output"),
        (partial(since_last, {}), "no state between calls"),
        (partial(lambda first, mask: [mask.sum() / first.setdefault(0, mask.sum())], {}), "no state between calls"),
        (lambda masks: masks.sum(axis=(1, 2)), "constant length"),
        (lambda mask: [1 / (int(mask.sum()) - 1)], "degenerate shapes"),
    ],
)
def test_each_kind_of_fault_is_found(function, check):
    with pytest.raises(PluginError, match=f"^[^:]*fails '{check}'"):
        benchbox.check(function)


@pytest.mark.slow
def test_sensitivity_tells_what_a_descriptor_is_invariant_to():
    [report] = benchbox.check(lambda mask: [mask.sum()])
    assert report.sensitivity["mirroring"] == 0
    assert report.sensitivity["rotation by 10 degrees"] < 0.2 < 2 < report.sensitivity["scale by 1.5"]


def test_a_classifier_that_remembers_earlier_splits_is_found():
    seen = []

    class Hoarder:
        def fit(self, features, labels):
            seen.append(features)

        def predict(self, features):
            return ["a" if all(np.array_equal(earlier, seen[0]) for earlier in seen) else "b"] * len(features)

    with pytest.raises(PluginError, match="no state between splits"):
        benchbox.check(Classifier("hoarder", Hoarder))


@pytest.mark.slow
def test_a_descriptor_that_does_a_task_in_anothers_place_is_checked_too():
    faulty = Descriptor.per_frame("area", lambda mask: [np.inf])
    with pytest.raises(PluginError, match=r"^descriptor 'area' for gait fails 'finite'"):
        benchbox.check(Descriptor.per_frame("area", lambda mask: [mask.sum()], gait=faulty))


def areas(masks):
    return np.array([[mask.sum(), len(mask)] for mask in masks], float)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "names", "failed_checks"),
    [
        (areas, ["area", "height"], []),
        (areas, ["area"], ["one name for each feature"]),
        (areas, ["area", "area"], ["one name for each feature"]),
        (lambda masks: areas(masks) / areas(masks).max(), ["area", "height"], ["independent of the batch"]),
    ],
)
def test_batches_and_feature_names_are_checked(function, names, failed_checks):
    [report] = check_plugin(Descriptor.per_frame("areas", function, batch_size=64, feature_names=lambda: names))
    assert {"independent of the batch", "one name for each feature"} <= report.faults.keys()
    assert [name for name, fault in report.faults.items() if fault] == failed_checks


def test_a_library_must_be_named_as_pip_knows_it():
    with pytest.raises(PluginError, match="fails 'libraries are installed': sklearn is not installed"):
        benchbox.check(Descriptor.per_frame("area", lambda mask: [mask.sum()], libraries=["numpy", "sklearn"]))
