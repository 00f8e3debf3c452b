import itertools
from functools import partial

import numpy as np
import pytest

import benchbox
from benchbox import Classifier, Descriptor, Filter, PluginError, Transform
from benchbox.registry.discovery import Registry

BUILT_IN = [one for one in Registry().sources if isinstance(one, Descriptor | Classifier | Transform | Filter)]
BUILT_IN = [one for one in BUILT_IN if getattr(one, "scope", "") != "dataset"]
WITHOUT_TRAINING = {"oriented-strips": "oriented-strips:height=48"}
"""SPECs that do not fit a descriptor's trained form, which takes minutes to check."""


@pytest.mark.parametrize("component", BUILT_IN, ids=lambda component: component.name)
def test_every_built_in_passes(component):
    [checked] = benchbox.check(WITHOUT_TRAINING.get(component.name, component))
    assert len(checked.faults) >= 3
    assert checked.sensitivity.get("translation", 0) == 0


def since_last(memory, mask):
    before, memory["area"] = memory.get("area", 0), mask.sum()
    return [mask.sum() - before]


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


def test_sensitivity_tells_what_a_descriptor_is_invariant_to():
    [checked] = benchbox.check(lambda mask: [mask.sum()])
    assert checked.sensitivity["mirroring"] == 0
    assert checked.sensitivity["rotation by 10 degrees"] < 0.2 < 2 < checked.sensitivity["scale by 1.5"]


def test_a_classifier_that_remembers_earlier_splits_is_found():
    seen = []

    class Hoarder:
        def fit(self, features, labels):
            seen.append(features)

        def predict(self, features):
            return ["a" if all(np.array_equal(one, seen[0]) for one in seen) else "b"] * len(features)

    with pytest.raises(PluginError, match="no state between splits"):
        benchbox.check(Classifier("hoarder", Hoarder))


def test_a_descriptor_that_does_a_task_in_anothers_place_is_checked_too():
    faulty = Descriptor.per_frame("area", lambda mask: [np.inf])
    with pytest.raises(PluginError, match=r"^descriptor 'area' for gait fails 'finite'"):
        benchbox.check(Descriptor.per_frame("area", lambda mask: [mask.sum()], gait=faulty))
