"""Confidence intervals, significance tests and verdicts. docs/statistics.md gives the formulas.

The unit of observation is the person, or in retrieval the class, because one person's clips are not independent.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from benchbox.core.arrays import Array

ALPHA = 0.05
"""The significance level of every test. Intervals have the confidence 1 - ALPHA."""
MAX_TRIALS_PER_UNIT = 7
"""A score's interval counts a person as at most this many trials, since a small sample may miss the hard cases."""
UNSEEN_UNIT_GAP = 0.25
"""For the same reason, Tukey's test assumes one more person, whose gap is this far from the mean gap."""
MAX_VARIANCE_RATIO = 3
"""In Tukey's test, the table's mean variance counts as at most this many times the variance of the pair."""

Verdict: TypeAlias = Literal[
    "best", "reference", "ahead", "likely ahead", "equivalent", "unclear", "likely behind", "behind", ""
]
"""What the evidence says about an entry's gap to the reference entry. It is empty if there is nothing to compare."""


@dataclass(frozen=True, eq=False)
class UnitCounts:
    """One method's numbers of correct answers and of all answers, for each unit: a person, or a class of shapes."""

    correct: Array
    total: Array
    recordings: int
    """The number of distinct recordings among the probes."""
    training_overlaps_probes: bool
    """Whether the probes of one split are training data in another, as in cross-validation."""
    accuracy_by_seed: Sequence[float] = ()
    """The accuracy under each seed. `correct` and `total` are summed over the seeds."""

    @functools.cached_property
    def accuracy(self) -> float:
        return float(self.correct.sum() / self.total.sum())

    @functools.cached_property
    def residuals(self) -> Array:
        """Each unit's contribution to the error of the accuracy, as in the linearized variance of a ratio."""
        return np.asarray((self.correct - self.accuracy * self.total) / self.total.sum())

    @property
    def seed_deviation(self) -> float | None:
        """The standard deviation of the accuracy over seeds, or None for one seed."""
        return float(np.std(self.accuracy_by_seed, ddof=1)) if len(self.accuracy_by_seed) > 1 else None

    @property
    def seed_variance(self) -> float:
        """The variance of the mean accuracy that is due to the choice of seeds."""
        return 0 if self.seed_deviation is None else self.seed_deviation**2 / len(self.accuracy_by_seed)


class Gap(NamedTuple):
    """One method's score less another's on the same probes, as a fraction."""

    gap: float
    low: float | None
    """The lower end of the 95% interval. It is None if there is only one unit, as are `high` and the errors."""
    high: float | None
    won: int
    """The number of units on which the first method scored higher."""
    tied: int
    lost: int
    standard_error: float | None
    """That of Nadeau and Bengio's corrected t, which gives the interval."""
    conservative_error: float | None
    """The larger standard error that Tukey's test uses. See `UNSEEN_UNIT_GAP`."""

    @property
    def units(self) -> int:
        return self.won + self.tied + self.lost


class PooledGap(NamedTuple):
    """The mean of two methods' gaps on several datasets, with its 95% interval and two-sided p-value."""

    gap: float
    low: float | None
    high: float | None
    p_value: float | None


def variance_of_mean(residuals: Array, *, training_overlaps_probes: bool) -> float:
    """Estimate the variance of a mean over units, with Nadeau and Bengio's correction for shared training data."""
    units = len(residuals)
    variance = units / (units - 1) * float(residuals @ residuals)
    if training_overlaps_probes:
        variance *= 1 + units / (units - 1)
    return variance


def interval_half_width(standard_error: float, degrees_of_freedom: float) -> float:
    """Return half the width of Student's 95% interval."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 1 - ALPHA / 2)) * standard_error


def accuracy_interval(counts: UnitCounts) -> tuple[float, float] | None:
    """Return the 95% interval of an accuracy, or None if there is only one unit.

    It is the Clopper-Pearson interval for the effective sample size: the number of independent trials that would vary
    as much as the units do. That number is capped, so the interval has some width even if every person scores 100%.
    """
    from scipy.special import betaincinv, ndtri, stdtrit

    units, accuracy = len(counts.total), counts.accuracy
    if units < 2:
        return None
    variance = variance_of_mean(counts.residuals, training_overlaps_probes=counts.training_overlaps_probes)
    variance += counts.seed_variance
    trials: float = min(counts.recordings, MAX_TRIALS_PER_UNIT * units)
    if variance:
        trials = min(trials, accuracy * (1 - accuracy) / variance)
    trials *= (ndtri(ALPHA / 2) / stdtrit(units - 1, ALPHA / 2)) ** 2  # The variance is itself an estimate.
    successes, failures = accuracy * trials, (1 - accuracy) * trials
    low = float(betaincinv(successes, failures + 1, ALPHA / 2)) if successes else 0.0
    high = float(betaincinv(successes + 1, failures, 1 - ALPHA / 2)) if failures else 1.0
    return low, high


def paired_gap(first: UnitCounts, second: UnitCounts) -> Gap:
    """Return the first accuracy less the second, with the interval of Nadeau and Bengio's corrected paired t."""
    units, difference = len(first.total), first.accuracy - second.accuracy
    unit_leads = first.correct * second.total - second.correct * first.total
    won, lost = int(np.count_nonzero(unit_leads > 0)), int(np.count_nonzero(unit_leads < 0))
    tied = units - won - lost
    if units < 2:
        return Gap(difference, None, None, won, tied, lost, None, None)

    variance = variance_of_mean(
        first.residuals - second.residuals, training_overlaps_probes=first.training_overlaps_probes
    )
    variance += first.seed_variance + second.seed_variance
    # One recording's worth of error is added, so that the interval has some width even if all units agree.
    one_recording = 1 / first.recordings
    standard_error = float(np.sqrt(variance + one_recording**2))
    conservative_error = float(np.sqrt(variance + max(UNSEEN_UNIT_GAP / units, one_recording) ** 2))
    half_width = interval_half_width(standard_error, units - 1)
    low, high = max(difference - half_width, -1.0), min(difference + half_width, 1.0)
    return Gap(difference, low, high, won, tied, lost, standard_error, conservative_error)


def pool_gaps(gaps: Sequence[Gap]) -> PooledGap:
    """Average the gaps of independent datasets with equal weights, with Welch's degrees of freedom."""
    from scipy.special import stdtr

    mean_gap = fmean(gap.gap for gap in gaps)
    if any(gap.standard_error is None for gap in gaps):
        return PooledGap(mean_gap, None, None, None)
    variances = np.array([gap.standard_error for gap in gaps]) ** 2
    units = np.array([gap.units for gap in gaps])
    standard_error = float(np.sqrt(variances.sum())) / len(gaps)
    degrees_of_freedom = float(variances.sum() ** 2 / np.sum(variances**2 / (units - 1)))
    half_width = interval_half_width(standard_error, degrees_of_freedom)
    p_value = 2 * float(stdtr(degrees_of_freedom, -abs(mean_gap) / standard_error))
    return PooledGap(mean_gap, max(mean_gap - half_width, -1.0), min(mean_gap + half_width, 1.0), p_value)


def holm_adjusted_p_values(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for multiple comparisons by Holm's step-down method. Their order is kept."""
    order = np.argsort(p_values)
    multipliers = np.arange(len(p_values), 0, -1)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.minimum(np.maximum.accumulate(np.asarray(p_values)[order] * multipliers), 1)
    return [float(p_value) for p_value in adjusted]


def tukey_p_values(gaps: Sequence[Gap]) -> list[float | None]:
    """Return the p-value of Tukey's range test for each entry's gap to one reference entry.

    The test covers all pairs of entries, so it holds even if the reference is chosen as the best. A few people tell
    little about one pair's variance, so that is averaged with the mean variance of all the gaps.
    """
    if not gaps or gaps[0].units < 2:
        return [None] * len(gaps)
    variances = np.array([gap.conservative_error for gap in gaps]) ** 2
    averaged_variances = (variances + np.minimum(variances.mean(), MAX_VARIANCE_RATIO * variances)) / 2
    studentized_ranges = np.abs([gap.gap for gap in gaps]) / np.sqrt(averaged_variances / 2)
    degrees_of_freedom = min(len(gaps), 2) * (gaps[0].units - 1)
    return [studentized_range_survival(float(value), len(gaps) + 1, degrees_of_freedom) for value in studentized_ranges]


@functools.cache
def chi_quadrature(degrees_of_freedom: int) -> tuple[Array, Array]:
    """Return Gauss-Legendre nodes and weights for a mean over the ratio of an estimated to a true deviation."""
    from scipy.special import chdtri, roots_legendre

    nodes, weights = roots_legendre(96)
    return np.sqrt(chdtri(degrees_of_freedom, (nodes + 1) / 2) / degrees_of_freedom), weights / 2


def studentized_range_survival(value: float, group_count: int, degrees_of_freedom: int) -> float:
    """Compute `scipy.stats.studentized_range.sf`, which takes a second to import and far longer to integrate."""
    from scipy.special import ndtr

    deviation_ratios, weights = chi_quadrature(degrees_of_freedom)
    maxima, step = np.linspace(-8, 8, 161, retstep=True)
    others_within_range = (ndtr(maxima) - ndtr(maxima - value * deviation_ratios[:, None])) ** (group_count - 1)
    normal_density = np.exp(-(maxima**2) / 2) / np.sqrt(2 * np.pi)
    range_is_smaller = group_count * others_within_range @ normal_density * step
    return float(np.clip(1 - range_is_smaller @ weights, 0, 1))


def excludes_zero(gap: Gap | PooledGap) -> bool:
    """Whether a gap's whole interval lies on one side of zero."""
    if gap.low is None or gap.high is None:
        return False
    return gap.low > 0 or gap.high < 0


def is_within_margin(gap: Gap | PooledGap, margin: float | None) -> bool:
    """Whether a gap's whole interval lies between minus and plus the equivalence margin."""
    if margin is None or gap.low is None or gap.high is None:
        return False
    return -margin < gap.low and gap.high < margin


def verdict_from_interval(gap: Gap | PooledGap, *, is_significant: bool, margin: float | None) -> Verdict:
    """Choose the word for a gap. `is_significant` tells whether it passed the test for multiple comparisons."""
    if excludes_zero(gap) and is_significant:
        return "ahead" if gap.gap > 0 else "behind"
    if is_within_margin(gap, margin):
        return "equivalent"
    if excludes_zero(gap):
        return "likely ahead" if gap.gap > 0 else "likely behind"
    return "unclear"


def is_significant_pair(gap: Gap) -> bool:
    """Whether a gap passes the t test with the conservative error, which is Tukey's test for two entries."""
    if gap.conservative_error is None:
        return False
    return abs(gap.gap) > interval_half_width(gap.conservative_error, gap.units - 1)


def pairwise_verdict(gap: Gap, margin: float | None = None) -> Verdict:
    """Return the verdict on the first of two methods, when nothing else is compared. `margin` is a fraction."""
    return verdict_from_interval(gap, is_significant=is_significant_pair(gap), margin=margin)


def pooled_verdict(gaps: Sequence[Gap], margin: float | None = None, adjusted_p_value: float | None = None) -> Verdict:
    """Return the verdict on the first of two methods, from their gap on each dataset.

    Give `adjusted_p_value` if this is one of several comparisons. One dataset alone must pass the test for a pair.
    """
    is_significant = adjusted_p_value is None or adjusted_p_value <= ALPHA
    if len(gaps) == 1:
        is_significant = is_significant and is_significant_pair(gaps[0])
    return verdict_from_interval(pool_gaps(gaps), is_significant=is_significant, margin=margin)


def verdict_for_equal_scores(verdicts: Sequence[Verdict]) -> Verdict:
    """Return one verdict for entries with the same score, whose intervals may differ.

    A firm verdict needs all of them. Otherwise it is enough for "likely" that one interval excludes zero.
    """
    if len(set(verdicts)) == 1:
        return verdicts[0]
    if "behind" in verdicts or "likely behind" in verdicts:
        return "likely behind"
    if "ahead" in verdicts or "likely ahead" in verdicts:
        return "likely ahead"
    return "unclear"
