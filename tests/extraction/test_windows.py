import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchbox.extraction.periods import estimate_period
from benchbox.extraction.windows import cycle, sliding


def swinging(frames, period, speed=0):
    """A synthetic body of constant area whose arm goes up and down."""
    masks = np.zeros((frames, 60, 50 + frames * speed), bool)
    for t, mask in enumerate(masks):
        mask[5:55, 5 + t * speed :][:, :12] = True
        mask[round(26 + 18 * np.sin(2 * np.pi * t / period)) :, 17 + t * speed :][:6, :20] = True
    return masks


@given(st.integers(1, 60), st.integers(1, 20))
def test_sliding_windows_are_all_that_fit_and_at_least_one(frames, length):
    step = length - length // 2
    fitting = [(start, start + length) for start in range(0, frames, step) if start + length <= frames]
    assert sliding(np.ones((frames, 1, 1), bool), length=length) == (fitting or [(0, length)])


@pytest.mark.parametrize("truth", [9, 14, 23, 40, 17.3])
@pytest.mark.parametrize("speed", [0, 2])
def test_the_period_of_known_motion(truth, speed):
    assert estimate_period(swinging(100, truth, speed), 8, 50) == round(truth)


def test_cycles_are_whole_periods():
    assert cycle(swinging(50, 15)) == [(0, 15), (15, 30), (30, 45)]


@pytest.mark.parametrize("masks", [swinging(40, 200), swinging(1, 9), swinging(1, 9).repeat(40, axis=0)])
def test_a_clip_without_a_period_is_one_window(masks):
    assert cycle(masks) == [(0, len(masks))]
