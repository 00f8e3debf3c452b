"""Intervals and tests whose unit is the person or class, since their clips and windows are not independent."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benchbox.core.arrays import Array

ALPHA = 0.05
TRIALS_PER_PERSON = 7
"""A few people may well include none whom a method fails. The bound comes from the simulation in docs/statistics.md."""
UNSEEN = 0.25
"""For the same reason, a gap's variance counts one more person, whose own gap is this far from the others'."""
BORROWED = 3
"""The most that other pairs' variance counts for, in a pair's own, so that erratic entries do not hide a steady gap."""


@dataclass(frozen=True, eq=False)
class Sample:
    """One method's right and total answers for each unit: a person, or for shapes a class."""

    correct: Array
    total: Array
    recordings: int
    overlapping: bool
    """Whether the probes of one split are learned from in others."""
    by_seed: Sequence[float] = ()
    """The accuracy under each seed, whose answers are all counted together."""

    @property
    def accuracy(self) -> float:
        return float(self.correct.sum() / self.total.sum())

    @property
    def residuals(self) -> Array:
        return np.asarray((self.correct - self.accuracy * self.total) / self.total.sum())

    @property
    def spread(self) -> float | None:
        return float(np.std(self.by_seed, ddof=1)) if len(self.by_seed) > 1 else None

    @property
    def seed_variance(self) -> float:
        return 0 if self.spread is None else self.spread**2 / len(self.by_seed)

    def variance(self, residuals: Array) -> float:
        """Of a mean over the units. Shared training data correlates them, as Nadeau and Bengio's correction has it."""
        units = len(residuals)
        correction = 1 + units / (units - 1) if self.overlapping else 1
        return float(correction * units / (units - 1) * np.sum(residuals**2))


class Gap(NamedTuple):
    """One method's accuracy less another's, and the units on which the first did better, as well and worse."""

    gap: float
    low: float | None
    high: float | None
    won: int
    tied: int
    lost: int
    error: float | None

    @property
    def units(self) -> int:
        return self.won + self.tied + self.lost


def interval(sample: Sample) -> tuple[float, float] | None:
    """The 95% interval of the accuracy; None for one unit.

    It is Clopper and Pearson's, for as many independent trials as would vary as much as the units do. That number is
    bounded by the clips and the units, so people who happen to agree, as at 100%, leave the interval some width.
    """
    from scipy.special import betaincinv, ndtri, stdtrit

    units, accuracy = len(sample.total), sample.accuracy
    if units < 2:
        return None
    variance = sample.variance(sample.residuals) + sample.seed_variance
    trials = min(
        sample.recordings, TRIALS_PER_PERSON * units, accuracy * (1 - accuracy) / variance if variance else np.inf
    )
    trials *= (ndtri(ALPHA / 2) / stdtrit(units - 1, ALPHA / 2)) ** 2  # The variance is itself an estimate.
    right, wrong = accuracy * trials, (1 - accuracy) * trials
    return (
        float(betaincinv(right, wrong + 1, ALPHA / 2)) if right else 0.0,
        float(betaincinv(right + 1, wrong, 1 - ALPHA / 2)) if wrong else 1.0,
    )


def paired_gap(first: Sample, second: Sample) -> Gap:
    """With its paired 95% interval, which depends on these two alone."""
    from scipy.special import stdtrit

    units, difference = len(first.total), first.accuracy - second.accuracy
    signs = np.sign(first.correct * second.total - second.correct * first.total)
    won, tied, lost = (int((signs == sign).sum()) for sign in (1, 0, -1))
    if units < 2:
        return Gap(difference, None, None, won, tied, lost, None)
    unseen = max(UNSEEN / units, 1 / first.recordings) ** 2
    variance = first.variance(first.residuals - second.residuals) + first.seed_variance + second.seed_variance
    error = float(np.sqrt(variance + unseen))
    reach = float(stdtrit(units - 1, 1 - ALPHA / 2)) * error
    return Gap(difference, max(difference - reach, -1.0), min(difference + reach, 1.0), won, tied, lost, error)


def against_best(gaps: Sequence[Gap]) -> list[float]:
    """From every other entry's gap to the best: the chance of so large a gap, among as many entries that are all equal.

    This is Tukey's test. A few people tell little of one pair's variance, so it is averaged with all the pairs'.
    """
    if not gaps or gaps[0].units < 2:
        return []
    variances = np.array([one.error for one in gaps]) ** 2
    ranges = np.abs([one.gap for one in gaps]) / np.sqrt(
        (variances + np.minimum(variances.mean(), BORROWED * variances)) / 4
    )
    freedom = min(len(gaps), 2) * (gaps[0].units - 1)
    return [range_tail(float(one), len(gaps) + 1, freedom) for one in ranges]


@functools.cache
def quadrature() -> tuple[Array, Array]:
    return np.polynomial.legendre.leggauss(96)


def range_tail(width: float, count: int, freedom: int) -> float:
    """The survival function of the studentized range. scipy.stats takes a second to import and to integrate it."""
    from scipy.special import chdtri, ndtr

    shares, weights = quadrature()
    scales = np.sqrt(chdtri(freedom, (shares + 1) / 2) / freedom)
    top, step = np.linspace(-8, 8, 161, retstep=True)
    within = (ndtr(top) - ndtr(top - width * scales[:, None])) ** (count - 1)
    below = count * within @ np.exp(-(top**2) / 2) * step / np.sqrt(2 * np.pi)
    return float(np.clip(1 - below @ weights / 2, 0, 1))


def pairwise_verdict(gap: Gap) -> str:
    if gap.low is not None and gap.low > 0:
        return "A is ahead"
    return "B is ahead" if gap.high is not None and gap.high < 0 else "unclear"
