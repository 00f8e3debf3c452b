"""How far to trust a model's answer, learned from training clips that were held out in turn."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.evaluation.voting import WindowPredictions

BIN_WINDOWS = 20
MAX_BINS = 12
PERCENTILES = np.arange(101)


class Calibration(Struct, frozen=True):
    margins: list[float]
    """Leads of the best class's score over the next, rising."""
    accuracies: list[float]
    """The share of windows that were right at each of those."""
    scores: list[float]
    """The percentiles of the best class's score. Empty for a classifier without scores."""

    def confidence(self, verdicts: WindowPredictions) -> Array:
        """The chance that each window's label is right, if the window is like those of the dataset."""
        return np.asarray(np.interp(margins(verdicts), self.margins, self.accuracies))

    def threshold(self, share: float) -> float:
        """The score below which this share of the held-out windows fell."""
        if not self.scores:
            raise InputError("--reject needs a classifier that gives scores")
        return float(np.interp(100 * share, PERCENTILES, self.scores))


def margins(verdicts: WindowPredictions) -> Array:
    if verdicts.scores is None or verdicts.scores.shape[1] < 2:
        return np.zeros(len(verdicts.owners))
    second, first = np.sort(verdicts.scores, axis=1)[:, -2:].T
    return np.asarray(first - second)


def calibrate(held_out: Sequence[WindowPredictions], labels: Array) -> Calibration:
    leads = np.concatenate(list(map(margins, held_out)))
    right = np.concatenate([own.classes[own.predicted] == labels[own.owners] for own in held_out])
    count = min(max(len(leads) // BIN_WINDOWS, 1), MAX_BINS, len(np.unique(leads)))
    bins = np.array_split(np.argsort(leads, kind="stable"), count)
    # Laplace's rule keeps a few right answers from claiming certainty.
    accuracies = np.maximum.accumulate([(right[own].sum() + 1) / (len(own) + 2) for own in bins])
    best = [own.scores.max(axis=1) for own in held_out if own.scores is not None]
    scores = np.percentile(np.concatenate(best), PERCENTILES).tolist() if best else []
    return Calibration([float(np.median(leads[own])) for own in bins], accuracies.tolist(), scores)
