import cv2
import numpy as np
import pytest

import benchbox
from benchbox_plugins.descriptors import meh
from benchbox_plugins.descriptors.oriented_energy import (
    ASYMMETRY_WEIGHT,
    RHYTHM_LAGS,
    STRIPS,
    benchbox_descriptors,
    oriented_energy,
)

pytestmark = pytest.mark.slow  # They compile kernels.

(DESCRIPTOR,) = benchbox_descriptors()
PARAMS = {"action": oriented_energy.__kwdefaults__, "gait": DESCRIPTOR.gait.params}


def features(masks, task):
    return oriented_energy(benchbox.crop(masks), [(0, len(masks))], **PARAMS[task])[0]


def walker(length=12, period=12, speed=2):
    """A synthetic stick figure that swings its legs and holds one arm out."""
    masks = np.zeros((length, 140, 120 + speed * length), np.uint8)
    for t, mask in enumerate(masks):
        x, swing = 60 + speed * t, round(20 * np.sin(np.pi * t / period))
        for start, end in [((x, 20), (x, 70)), ((x, 35), (x + 20, 50))] + [
            ((x, 70), (x + s, 120)) for s in (swing, -swing)
        ]:
            cv2.line(mask, start, end, 1, 9)
    return masks.view(bool)


def distance(a, b, task):
    return np.linalg.norm(features(a, task) - features(b, task))


@pytest.mark.parametrize("task", PARAMS)
def test_size_does_not_matter(task):
    masks = walker()
    assert distance(masks, masks.repeat(3, axis=1).repeat(3, axis=2), task) < 0.02


@pytest.mark.parametrize("task", PARAMS)
def test_a_window_is_described_as_a_clip_of_its_own(task):
    masks = benchbox.crop(walker(30))
    within = oriented_energy(masks, [(0, 12), (9, 21)], **PARAMS[task])[1]
    np.testing.assert_allclose(within, features(masks[9:21], task), atol=1e-3)


def test_a_mirror_only_negates_the_lightly_weighted_side():
    a, b = features(walker(), "action"), features(walker()[:, :, ::-1], "action")
    np.testing.assert_allclose(abs(a), abs(b), atol=0.01)
    assert 0.1 < np.linalg.norm(a - b) / 2 < ASYMMETRY_WEIGHT * np.linalg.norm(a)


def test_a_tilt_matters_less_than_playing_backwards():
    masks = walker(6, speed=0)
    turn = cv2.getRotationMatrix2D((60, 70), 15, 1)
    tilted = np.stack([cv2.warpAffine(mask * np.uint8(255), turn, (120, 140)) > 127 for mask in masks])
    assert distance(masks, tilted, "action") < distance(masks, masks[::-1], "action") / 2


def test_the_path_holds_the_speed_in_longest_sides():
    masks = np.zeros((12, 50, 80), bool)
    for t, mask in enumerate(masks):
        mask[:, 4 * t : 4 * t + 10] = True
    np.testing.assert_allclose(features(masks, "action")[-4:], [2 * np.sqrt(4 / 50), 0, 0, 0], atol=1e-6)


@pytest.mark.parametrize("period", [18, 25])
def test_the_legs_rhythm_peaks_at_their_period(period):
    rhythm = features(walker(4 * period, period), "gait").reshape(STRIPS, -1)[-2, -RHYTHM_LAGS:]
    assert 6 + rhythm[5:].argmax() == period


def test_a_faulty_frame_is_left_out_of_a_gait():
    masks = walker(48)
    faulty = masks.copy()
    faulty[20, 20:120, 10:100] = True
    assert distance(masks, faulty, "gait") < distance(masks, walker(48, period=14), "gait") / 2


def ring():
    return cv2.circle(np.zeros((41, 41), np.uint8), (20, 20), 18, 1, 2).view(bool)


SHAPES = {
    "pixel": np.ones((1, 1), bool),
    "row": np.ones((1, 700), bool),
    "column": np.ones((500, 1), bool),
    "two blobs": np.pad(np.zeros((6, 300), bool), ((0, 0), (6, 6)), constant_values=True),
    "ring": ring(),
    "full frame": np.ones((576, 720), bool),
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("length", [1, 12])
def test_degenerate_shapes_give_finite_features_of_the_usual_length(shape, length):
    masks = benchbox.crop(np.stack([shape] * length))
    for task, params in PARAMS.items():
        actual = features(masks, task)
        assert actual.shape == features(walker(), task).shape and np.isfinite(actual).all()
        panels = [panel for picture in DESCRIPTOR.steps(masks, **params) for panel in picture.panels.values()]
        assert all(np.isfinite(panel).all() for panel in panels)
    assert meh.meh(masks, [(0, length)])[0].sum() == pytest.approx(1)


def test_it_reaches_its_floor_on_weizmann(real_data):
    (result,) = benchbox.run("oriented-energy", dataset="weizmann", data=real_data("weizmann"), jobs=1)
    assert result.scores.clip.accuracy >= 0.98
    assert result.scores.window.accuracy >= 0.99
