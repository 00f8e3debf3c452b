"""Intervals, tests and verdicts, held to scipy, to closed forms and to simulation."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from benchbox.leaderboard.compared_scores import compare_pooled_scores, compare_scores
from benchbox.leaderboard.significance import (
    UnitCounts,
    accuracy_interval,
    holm_adjusted_p_values,
    paired_gap,
    pairwise_verdict,
    pool_gaps,
    pooled_verdict,
    studentized_range_survival,
    tukey_p_values,
)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def counts(correct, each=10, overlapping=False, recordings=None, **more):
    """Each person has `each` answers, of which `correct` are right."""
    correct = np.array(correct, int)
    return UnitCounts(correct, np.full(len(correct), each), recordings or each * len(correct), overlapping, **more)


def verdicts(scores):
    return [score.verdict for score in scores]


def test_with_many_people_of_one_clip_the_interval_is_clopper_and_pearsons():
    expected = stats.binomtest(1700, 2000).proportion_ci()
    assert accuracy_interval(counts(np.arange(2000) < 1700, each=1)) == pytest.approx(expected, abs=1e-4)


def test_more_windows_of_the_same_people_do_not_narrow_the_interval():
    correct = np.array([10, 9, 4, 10, 8, 7, 10, 9, 6])
    of_windows = accuracy_interval(counts(100 * correct, each=1000, recordings=90))
    assert of_windows == pytest.approx(accuracy_interval(counts(correct)))


def test_intervals_have_width_where_everyone_agrees_and_need_two_people():
    perfect = counts([10] * 9)
    low, high = accuracy_interval(perfect)
    assert 0.9 < low < 0.025 ** (1 / 90) and high == 1
    assert accuracy_interval(counts([0] * 9)) == pytest.approx((0, 1 - low))
    assert paired_gap(perfect, perfect).high == pytest.approx(stats.t.ppf(0.975, 8) / 90)
    assert accuracy_interval(counts([10])) is None
    lone_gap = paired_gap(counts([10]), counts([5]))
    assert (lone_gap.low, pool_gaps([lone_gap]).low, pairwise_verdict(lone_gap)) == (None, None, "unclear")


def test_without_overlap_a_gaps_interval_is_the_paired_t(rng):
    a, b = rng.integers(0, 11, (2, 9))
    gap = paired_gap(counts(a, recordings=10**9), counts(b, recordings=10**9))
    assert (gap.low, gap.high) == pytest.approx(stats.ttest_rel(a / 10, b / 10).confidence_interval())
    assert (gap.won, gap.tied, gap.lost) == ((a > b).sum(), (a == b).sum(), (a < b).sum())


def test_under_leave_subject_out_it_is_nadeau_and_bengios_corrected_t(rng):
    a, b = rng.integers(0, 11, (2, 9))
    gap = paired_gap(*(counts(correct, overlapping=True, recordings=10**9) for correct in (a, b)))
    corrected_variance = (1 / 9 + 1 / 8) * np.var((a - b) / 10, ddof=1)
    expected = stats.t.interval(0.95, 8, np.mean(a - b) / 10, np.sqrt(corrected_variance))
    assert (gap.low, gap.high) == pytest.approx(expected)


def test_the_spread_of_seeds_widens_a_gap():
    steady, varying = counts([8] * 9), counts([8] * 9, accuracy_by_seed=[0.7, 0.8, 0.9])
    added_variance = paired_gap(varying, steady).standard_error ** 2 - paired_gap(steady, steady).standard_error ** 2
    assert added_variance == pytest.approx(0.01 / 3)


def test_two_pooled_gaps_are_half_of_welchs_interval_for_their_sum(rng):
    (a, b), (c, d) = rng.integers(0, 11, (2, 9)), rng.integers(0, 11, (2, 30))
    gaps = [paired_gap(counts(x, recordings=10**9), counts(y, recordings=10**9)) for x, y in ((a, b), (c, d))]
    welch = stats.ttest_ind((a - b) / 10, (d - c) / 10, equal_var=False)
    pooled = pool_gaps(gaps)
    assert (2 * pooled.low, 2 * pooled.high) == pytest.approx(welch.confidence_interval())
    assert pooled.p_value == pytest.approx(welch.pvalue)
    assert pool_gaps(gaps[:1])[:3] == pytest.approx(gaps[0][:3])


def test_holms_correction_multiplies_step_by_step_and_never_falls():
    assert holm_adjusted_p_values([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert holm_adjusted_p_values([0.6, 0.7]) == [1, 1]
    assert holm_adjusted_p_values([]) == []


@pytest.mark.parametrize(("value", "groups", "freedom"), [(3.2, 2, 8), (5.6, 15, 16), (9, 3, 2), (4, 200, 98)])
def test_the_studentized_range_is_scipys(value, groups, freedom):
    expected = stats.studentized_range.sf(value, groups, freedom)
    assert studentized_range_survival(value, groups, freedom) == pytest.approx(expected, abs=3e-4)


def test_between_two_entries_tukeys_test_is_the_t_test_and_a_table_agrees_with_compare(rng):
    for _ in range(40):
        worse, better = sorted(map(counts, rng.binomial(10, [[0.6], [0.8]], (2, 9))), key=lambda one: one.accuracy)
        gap = paired_gap(worse, better)
        assert tukey_p_values([gap]) == pytest.approx([2 * stats.t.sf(-gap.gap / gap.conservative_error, 8)], abs=2e-4)
        assert compare_scores([better, worse], reference=0)[1].verdict == pairwise_verdict(gap) == pooled_verdict([gap])


def test_no_row_is_unclear_beside_an_interval_that_excludes_zero_and_equal_scores_are_treated_alike(rng):
    seen = set()
    for _ in range(30):
        scores = compare_scores([counts(rng.binomial(10, rate, 9)) for rate in np.linspace(0.55, 0.9, 10)])
        seen.update(verdicts(scores))
        for score in scores:
            assert score.verdict != "unclear" or score.gap.low <= 0 <= score.gap.high
            equals = [other for other in scores if other.counts.correct.sum() == score.counts.correct.sum()]
            assert {(other.rank, other.verdict) for other in equals} == {(score.rank, score.verdict)}
    assert seen == {"best", "unclear", "likely behind", "behind"}


def test_a_method_that_loses_for_every_person_is_not_unclear_among_many_erratic_ones(rng):
    erratic = [counts(rng.permutation([0, 0, 0, 0, 0, 10, 10, 10, 10, 10])) for _ in range(20)]
    scores = compare_scores([counts([10] * 10), counts([9, 9, 9, 9, 8, 5, 4, 3, 2, 1]), *erratic])
    assert (scores[1].gap.lost, scores[1].verdict) == (10, "likely behind")


def test_equivalence_needs_the_whole_interval_within_the_margin():
    gap = paired_gap(counts([9, 8] * 25), counts([8, 9] * 25))
    assert 0.02 < gap.high < 0.05
    assert [pairwise_verdict(gap, margin) for margin in (None, 0.02, 0.05)] == ["unclear", "unclear", "equivalent"]


def test_gaps_to_a_reference_go_both_ways():
    scores = compare_scores([counts([10] * 9), counts([7] * 9), counts([3] * 9)], reference=1)
    assert verdicts(scores) == ["ahead", "reference", "behind"]
    assert [score.is_best for score in scores] == [True, False, False]


def test_holms_correction_covers_all_pairs_unless_the_reference_was_named(rng):
    methods = [[counts(rng.binomial(10, rate, 12)) for _ in range(3)] for rate in (0.9, 0.8, 0.78, 0.4)]
    chosen, named = compare_pooled_scores(methods), compare_pooled_scores(methods, reference=0)
    assert [score.gap for score in chosen] == [score.gap for score in named]
    smallest_p_value = named[3].gap.p_value
    assert named[3].p_value / smallest_p_value == pytest.approx(3)
    assert chosen[3].p_value / smallest_p_value == pytest.approx(6)


@pytest.mark.slow
@pytest.mark.parametrize("people", [[9], [50], [9, 10, 8]])
def test_the_levels_hold_with_a_real_learner(rng, people):
    script = runpy.run_path(str(Path(__file__).with_name("simulation.py")))
    designs = [script["Design"](count) for count in people]
    simulation = script["Simulation"](rng, designs, methods=("96", "72"), size=30_000 // sum(people))
    assert simulation.gap_coverage("72", "72", 600) >= 0.92
    assert simulation.gap_coverage("96", "72", 600) >= 0.92
    assert len(people) > 1 or simulation.score_coverage("72") >= 0.92
    assert simulation.false_alarm_rate("72", 150) <= 0.08
    assert simulation.pair_verdict_rate("72", "96", ["behind"], 150) >= 0.7
