import itertools
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from benchbox.leaderboard import statistics

simulation = runpy.run_path(str(Path(__file__).with_name("simulation.py")))


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def test_with_many_people_of_one_clip_the_interval_is_clopper_and_pearsons():
    correct = np.arange(2000) < 1700
    expected = stats.binomtest(1700, 2000).proportion_ci()
    assert statistics.interval(correct.astype(int), np.ones(2000, int), 2000) == pytest.approx(expected, abs=1e-4)


def test_more_windows_of_the_same_people_do_not_narrow_the_interval():
    correct, total = np.array([10, 9, 4, 10, 8, 7, 10, 9, 6]), np.full(9, 10)
    assert statistics.interval(100 * correct, 100 * total, 90) == pytest.approx(statistics.interval(correct, total, 90))


def test_the_interval_has_width_at_both_ends_and_needs_two_people():
    total = np.full(9, 10)
    low, high = statistics.interval(total, total, 90)
    assert 0.9 < low < 0.025 ** (1 / 90) and high == 1
    assert statistics.interval(0 * total, total, 90) == pytest.approx((0, 1 - low))
    assert statistics.interval(total[:1], total[:1], 10) is None


def test_one_pair_agrees_with_scipys_permutation_test(rng):
    correct = rng.integers(60, 90, (2, 9))
    expected = stats.permutation_test(correct, lambda a, b: np.sum(a - b), permutation_type="samples").pvalue
    assert statistics.pairwise(correct, np.full((2, 9), 90))[0, 1] == pytest.approx(expected)


@pytest.mark.parametrize("cells", [statistics.BLOCK_CELLS, 3 * 64])
def test_the_correction_agrees_with_a_literal_step_down_on_students_t(rng, monkeypatch, cells):
    monkeypatch.setattr(statistics, "BLOCK_CELLS", cells)
    correct = rng.integers(6000, 7000, (5, 7)) + np.array([0, 0, 300, 600, 1500])[:, None]
    flips = np.array(list(itertools.product([1, -1], repeat=7)))
    t = {
        (a, b): np.abs(stats.ttest_1samp(flips * (correct[a] - correct[b]), 0, axis=1).statistic)
        for a, b in itertools.combinations(range(5), 2)
    }
    found, so_far = statistics.pairwise(correct, np.full((5, 7), 9000)), 0
    while t:
        pair = max(t, key=lambda pair: t[pair][0])
        so_far = max(so_far, np.mean(np.max(list(t.values()), axis=0) >= t.pop(pair)[0] - 1e-9))
        assert found[pair] == pytest.approx(so_far)


def test_sampled_flips_come_close_to_all_flips(rng, monkeypatch):
    correct, total = rng.integers(70, 90, (3, 16)) + np.array([[0], [4], [8]]), np.full((3, 16), 100)
    sampled = statistics.pairwise(correct, total)
    monkeypatch.setattr(statistics, "FLIPS", 2**15)
    assert sampled == pytest.approx(statistics.pairwise(correct, total), abs=0.02)


@pytest.mark.parametrize("people", [2, 5, 6])
def test_a_test_is_made_only_with_enough_people_to_reject(people):
    correct, total = np.repeat([[10], [5]], people, axis=1), np.full((2, people), 10)
    assert (statistics.pairwise(correct, total)[0, 1] <= 0.05) == (statistics.against_best(correct, total) is not None)


@pytest.mark.parametrize("windows", [1, 9])
@pytest.mark.parametrize(("mean", "spread"), [(0.6, 0.1), (0.8, 0.3), (0.9, 0.1), (0.9, 0.3), (0.99, 0.1)])
def test_the_interval_covers_the_truth(rng, mean, spread, windows):
    assert simulation["coverage"](rng, 3000, mean, spread, windows)[0] >= 0.92


@pytest.mark.parametrize(("entries", "windows"), [(2, 9), (14, 1), (14, 9)])
def test_equal_methods_are_seldom_called_different(rng, entries, windows):
    assert simulation["false_alarms"](rng, 2000, entries, 0.8, windows) <= 0.06


def test_one_of_fourteen_that_is_ten_points_worse_for_everyone_is_found(rng):
    assert simulation["power_of_steady_gap"](rng, 300, 0.1, 0.03) >= 0.95
