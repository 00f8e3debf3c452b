import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from benchbox.leaderboard.statistics import Sample, against_best, interval, paired_gap, range_tail

simulation = runpy.run_path(str(Path(__file__).with_name("simulation.py")))


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def sample(correct, each=10, overlapping=False, recordings=None, **more):
    correct = np.array(correct, int)
    return Sample(correct, np.full(len(correct), each), recordings or each * len(correct), overlapping, **more)


def test_with_many_people_of_one_clip_the_interval_is_clopper_and_pearsons():
    expected = stats.binomtest(1700, 2000).proportion_ci()
    assert interval(sample(np.arange(2000) < 1700, each=1)) == pytest.approx(expected, abs=1e-4)


def test_more_windows_of_the_same_people_do_not_narrow_the_interval():
    correct = np.array([10, 9, 4, 10, 8, 7, 10, 9, 6])
    assert interval(sample(100 * correct, each=1000, recordings=90)) == pytest.approx(interval(sample(correct)))


def test_intervals_have_width_where_everyone_agrees_and_need_two_people():
    perfect = sample([10] * 9)
    low, high = interval(perfect)
    assert 0.9 < low < 0.025 ** (1 / 90) and high == 1
    assert interval(sample([0] * 9)) == pytest.approx((0, 1 - low))
    assert paired_gap(perfect, perfect).low < -0.05
    assert interval(sample([10])) is paired_gap(sample([10]), sample([5])).low is None


def test_with_many_people_a_gaps_interval_is_the_paired_t_and_overlap_doubles_its_variance(rng):
    a, b = rng.integers(0, 11, (2, 400))
    found = paired_gap(sample(a), sample(b))
    assert (found.low, found.high) == pytest.approx(stats.ttest_rel(a / 10, b / 10).confidence_interval(), abs=1e-4)
    assert (found.won, found.tied, found.lost) == ((a > b).sum(), (a == b).sum(), (a < b).sum())
    shared = paired_gap(sample(a, overlapping=True), sample(b, overlapping=True))
    assert shared.error == pytest.approx(2**0.5 * found.error, rel=0.01)


def test_the_spread_of_seeds_widens_a_gap():
    steady, varying = sample([8] * 9), sample([8] * 9, by_seed=[0.7, 0.8, 0.9])
    assert paired_gap(varying, steady).error ** 2 == pytest.approx(paired_gap(steady, steady).error ** 2 + 0.01 / 3)


@pytest.mark.parametrize(("width", "count", "freedom"), [(3.2, 2, 8), (5.6, 15, 16), (9, 3, 2), (4, 200, 98)])
def test_the_studentized_range_is_scipys(width, count, freedom):
    assert range_tail(width, count, freedom) == pytest.approx(
        stats.studentized_range.sf(width, count, freedom), abs=3e-4
    )


def test_between_two_entries_the_test_is_the_intervals(rng):
    found = paired_gap(*map(sample, rng.integers(0, 11, (2, 9))))
    assert against_best([found]) == pytest.approx([2 * stats.t.sf(abs(found.gap) / found.error, 8)], abs=1e-4)


@pytest.mark.parametrize("people", [9, 50])
def test_the_levels_hold_with_a_real_learner(rng, people):
    pools = {method: simulation["pool"](rng, people, method, 30_000 // people) for method in ("96", "72", "skewed")}
    for first, second in [("72", "72"), ("96", "72"), ("skewed", "96")]:
        assert simulation["gap_coverage"](rng, pools[first], pools[second], 600) >= 0.92
    assert simulation["coverage"](pools["72"]) >= 0.92
    assert simulation["behind"](rng, [pools["72"]] * 15, 150).any(axis=1).mean() <= 0.08
    assert simulation["behind"](rng, [pools["96"], pools["72"]], 150)[:, 1].mean() >= 0.7
