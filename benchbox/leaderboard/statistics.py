"""Intervals and tests whose unit is the person, since one person's clips and windows are not independent."""

import hashlib

import numpy as np

from benchbox.core.arrays import Array

ALPHA = 0.05
MIN_PEOPLE = 6
"""With fewer, even a gap that every person shows has p = 2 / 2^5 > ALPHA."""
TRIALS_PER_PERSON = 7
"""A few people may well include none whom a method fails. The bound comes from the simulation in docs/statistics.md."""
MAX_ENTRIES = 500
"""The test's cost grows with the number of pairs."""
FLIPS = 2**13
BLOCK_CELLS = 2**21


def interval(correct: Array, total: Array, clips: int) -> tuple[float, float] | None:
    """The 95% interval of the pooled accuracy of people with these counts; None for one person.

    It is Clopper and Pearson's, for as many independent trials as would vary as much as the people do. That number is
    bounded by the clips and the people, so people who happen to agree, as at 100%, leave the interval some width.
    """
    from scipy.special import betaincinv, ndtri, stdtrit

    people = len(total)
    if people < 2:
        return None
    accuracy = correct.sum() / total.sum()
    variance = people / (people - 1) * np.sum((correct - accuracy * total) ** 2) / total.sum() ** 2
    trials = min(clips, TRIALS_PER_PERSON * people, accuracy * (1 - accuracy) / variance if variance else np.inf)
    trials *= (ndtri(ALPHA / 2) / stdtrit(people - 1, ALPHA / 2)) ** 2  # The variance is itself an estimate.
    right, wrong = accuracy * trials, (1 - accuracy) * trials
    return (
        float(betaincinv(right, wrong + 1, ALPHA / 2)) if right else 0.0,
        float(betaincinv(right + 1, wrong, 1 - ALPHA / 2)) if wrong else 1.0,
    )


def signs(people: int) -> Array:
    """Every way to flip the people, up to an overall sign, or a fixed sample of them. The first flips nobody."""
    if 2 ** (people - 1) <= FLIPS:
        bits = np.arange(2 ** (people - 1))[:, None] >> np.arange(people) & 1
    else:  # Unlike numpy's generators, a hash gives the same sample in every release.
        bits = np.frombuffer(hashlib.shake_128().digest(FLIPS * people), np.uint8).reshape(FLIPS, people) & 1
        bits[0] = 0
    return np.asarray(1.0 - 2.0 * bits)


def pairwise(correct: Array, total: Array) -> Array:
    """From `(entries, people)` counts, the two-sided p-value of each pair of entries, corrected for all the pairs.

    Each pair's statistic is held against the maximum, under the same flips, of its own and all the smaller ones.
    """
    shares = correct / total * total.sum(axis=0)
    first, second = np.triu_indices(len(correct), 1)
    gaps = shares[first] - shares[second]
    # Sum over length orders as Student's t does, and flips leave the length alone.
    gaps /= np.maximum(np.linalg.norm(gaps, axis=1, keepdims=True), 1e-12)
    observed = np.abs(gaps.sum(axis=1))
    order = np.argsort(observed, kind="stable")
    flips = signs(correct.shape[1])
    largest, exceeded = np.zeros(len(flips)), np.empty(len(order))
    height = BLOCK_CELLS // len(flips)
    for top in range(0, len(order), height):
        block = order[top : top + height]
        maxima = np.maximum(np.maximum.accumulate(np.abs(gaps[block] @ flips.T)), largest)
        exceeded[block], largest = (maxima >= observed[block, None] - 1e-9).mean(axis=1), maxima[-1]
    p, down = np.ones((len(correct), len(correct))), order[::-1]
    p[first[down], second[down]] = p[second[down], first[down]] = np.maximum.accumulate(exceeded[down])
    return p


def against_best(correct: Array, total: Array) -> Array | None:
    """Each entry's least p-value against a more accurate one; None where no test can be made.

    Which entry is truly the best is unknown, but one that loses to any other is not.
    """
    entries, people = correct.shape
    if people < MIN_PEOPLE or not 2 <= entries <= MAX_ENTRIES:
        return None
    accuracy = correct.sum(axis=1) / total.sum(axis=1)
    return np.asarray(np.where(accuracy[:, None] > accuracy, pairwise(correct, total), 1).min(axis=0))
