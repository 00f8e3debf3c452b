import numpy as np
import pytest

from benchbox_plugins.transforms.pool import Pool

RAMP = np.arange(8, dtype=np.float32)[:, None] * [1, -1]


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({}, [3.5, -3.5]),
        ({"statistics": "mean-max-std"}, [3.5, -3.5, 7, 0, 5.25**0.5, 5.25**0.5]),
        ({"statistics": "max", "levels": 3}, [7, 0, 3, 0, 7, -4, 1, 0, 3, -2, 5, -4, 7, -6]),
        ({"statistics": "mean-trend"}, [3.5, -3.5, 4, -4]),
    ],
)
def test_a_ramp(params, expected):
    np.testing.assert_allclose(Pool(**params).transform([RAMP]), [expected], rtol=1e-6)


@pytest.mark.parametrize("length", range(1, 10))
def test_the_pyramid_of_a_reversed_sequence_is_reversed_at_any_length(length):
    sequence = np.random.default_rng(length).random((length, 1))
    forward, backward = Pool(levels=4).transform([sequence, sequence[::-1]])
    for parts in (1, 2, 4, 8):
        level = slice(parts - 1, 2 * parts - 1)
        np.testing.assert_allclose(forward[level], backward[level][::-1], rtol=1e-6, equal_nan=False)


def test_one_step_fills_every_part():
    assert Pool(statistics="mean-std", levels=3).transform([np.array([[2.0]])]).tolist() == [[2, 0] * 7]


def test_sequences_are_pooled_together_as_each_is_alone():
    rng, pool = np.random.default_rng(0), Pool(statistics="mean-max-std", levels=2)
    sequences = [rng.random((length, 4000), np.float32) for length in (5, 5, 5, 5, 7, 5, 20, 20)]
    assert np.array_equal(pool.transform(sequences), np.vstack([pool.transform([steps]) for steps in sequences]))


@pytest.mark.parametrize("length", range(1, 8))
def test_the_trend_changes_sign_when_time_is_reversed(length):
    sequence = np.random.default_rng(length).random((length, 1))
    forward, backward = Pool(statistics="mean-std-trend").transform([sequence, sequence[::-1]])
    np.testing.assert_allclose(forward, backward * [1, 1, -1], atol=1e-6)
