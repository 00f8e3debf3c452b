"""How far to trust a model's answer, learned from training clips that were held out in turn.

A window's confidence is the product of two numbers. One is the share of held-out windows that were right when the
best class led the next by as much. The other is the window's typicality, which falls from 1 to 0 as its features
or its masks lie further from those of the training data.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct, field

from benchbox.core.arrays import Array, Form, Masks, box
from benchbox.core.errors import InputError
from benchbox.core.splits import Split
from benchbox.evaluation.voting import WindowPredictions
from benchbox.extraction.feature_table import FeatureTable

WINDOWS_PER_BIN = 20
MAX_BINS = 12
PERCENTILES = np.arange(101)
MAX_REFERENCE_WINDOWS = 1500
MAX_REFERENCE_FEATURES = 512
"""Longer vectors are represented by this many of their features, evenly spaced."""
TYPICAL_PERCENTILE = 95
STATISTIC_HALF_WIDTHS = (0.12, 0.5)
"""How far outside its training range each of the `silhouette_statistics` halves the typicality."""


class Calibration(Struct, frozen=True):
    """What the classifier's scores meant on held-out windows."""

    margins: list[float]
    """Leads of the best class's score over the next, in rising order."""
    accuracies: list[float]
    """The share of windows that were right at each of those margins."""
    score_percentiles: list[float] = field(name="scores")
    """The percentiles of the best class's score. The list is empty for a classifier without scores."""

    def expected_accuracy(self, predictions: WindowPredictions) -> Array:
        """The chance that each window's label is right, if the window is like those of the dataset."""
        return np.asarray(np.interp(score_margins(predictions), self.margins, self.accuracies))

    def rejection_threshold(self, share: float) -> float:
        """The score below which this share of the held-out windows fell."""
        if not self.score_percentiles:
            raise InputError("--reject needs a classifier that gives scores")
        return float(np.interp(100 * share, PERCENTILES, self.score_percentiles))

    def score_typicality(self, best_scores: Array) -> Array:
        """Typicality by the best class's score alone, for a model that was saved without a `NoveltyDetector`."""
        low, median = self.score_percentiles[100 - TYPICAL_PERCENTILE], self.score_percentiles[50]
        return typicality_from_excess(low - best_scores, median - low)


def score_margins(predictions: WindowPredictions) -> Array:
    """How far each window's best score is above its second best."""
    if predictions.scores is None or predictions.scores.shape[1] < 2:
        return np.zeros(len(predictions.owners))
    second_best, best = np.sort(predictions.scores, axis=1)[:, -2:].T
    return np.asarray(best - second_best)


def calibrate(folds: Sequence[WindowPredictions], clip_labels: Array) -> Calibration:
    """Measure accuracy against margin by histogram binning of the held-out windows."""
    margins = np.concatenate([score_margins(fold) for fold in folds])
    is_right = np.concatenate([fold.classes[fold.predicted] == clip_labels[fold.owners] for fold in folds])
    bin_count = min(max(len(margins) // WINDOWS_PER_BIN, 1), MAX_BINS, len(np.unique(margins)))
    bins = np.array_split(np.argsort(margins, kind="stable"), bin_count)
    # Laplace's rule of succession keeps a few right answers from claiming certainty.
    accuracies = np.maximum.accumulate([(is_right[windows].sum() + 1) / (len(windows) + 2) for windows in bins])
    best_scores = [fold.scores.max(axis=1) for fold in folds if fold.scores is not None]
    percentiles = np.percentile(np.concatenate(best_scores), PERCENTILES).tolist() if best_scores else []
    return Calibration([float(np.median(margins[windows])) for windows in bins], accuracies.tolist(), percentiles)


@dataclass(frozen=True, eq=False)
class NoveltyDetector:
    """Nearest-neighbour novelty detection on a descriptor's features, before any transform or classifier.

    A classifier cannot do this itself: it is often surest about what lies furthest from its training data.
    """

    reference: Array
    """A sample of the training windows, each divided by `scale`."""
    scale: Array
    typical_distance: float
    """Nearly all held-out windows had a reference window this near."""

    def typicality(self, windows: Sequence[Array], form: Form) -> Array:
        """For each window, 1 if it is as near to the training data as held-out windows were, and less if further."""
        vectors = np.array([summary_vector(window, form) for window in windows]) / self.scale
        distances = euclidean_distances(vectors, self.reference).min(axis=1)
        return typicality_from_excess(distances - self.typical_distance, self.typical_distance / 2)


def fit_novelty_detector(table: FeatureTable, folds: Sequence[Split]) -> NoveltyDetector | None:
    """Keep a sample of the windows, and measure how far each is from those of the other folds."""
    sample = np.sort(np.random.default_rng(0).permutation(len(table.rows))[:MAX_REFERENCE_WINDOWS])
    rows = table.rows[sample]
    vectors = np.array(
        [summary_vector(window, table.form) for block in rows.slices() for window in rows[block].sequences()]
    )
    # The added mean keeps a feature that hardly varies from deciding the distance alone.
    deviations = vectors.std(axis=0, dtype=float)
    scale = deviations + (deviations.mean() or 1)
    reference = (vectors / scale).astype(np.float32)
    fold_of_clip = {clip: number for number, fold in enumerate(folds) for clip in fold.probe}
    fold_of_window = np.array([fold_of_clip.get(clip, -1) for clip in table.owners[sample].tolist()])
    if len(np.unique(fold_of_window)) < 2:
        return None
    distances = euclidean_distances(reference, reference)
    distances[fold_of_window[:, np.newaxis] == fold_of_window] = np.inf
    typical_distance = np.percentile(distances.min(axis=1), TYPICAL_PERCENTILE)
    # In very clean data, neighbours are so close that any new example would be novel.
    spread = np.sqrt(reference.var(axis=0).sum())
    return NoveltyDetector(reference, scale, float(max(typical_distance, spread / 4)))


class SilhouetteRanges(Struct, frozen=True):
    """The range of the training masks' `silhouette_statistics`.

    Some descriptors cannot tell noise or a plain rectangle from a figure, so the masks themselves are checked too.
    """

    lowest: list[float]
    highest: list[float]

    @classmethod
    def from_statistics(cls, statistics: Sequence[Array]) -> "SilhouetteRanges":
        return cls(np.min(statistics, axis=0).tolist(), np.max(statistics, axis=0).tolist())

    def typicality(self, masks: Sequence[Masks]) -> float:
        """1 if the median statistics of a window's masks are within the ranges, and less the further outside."""
        median = np.median([silhouette_statistics(mask) for mask in masks], axis=0)
        excess = np.maximum(self.lowest - median, median - self.highest) / STATISTIC_HALF_WIDTHS
        return float(typicality_from_excess(excess.max(), 1))


def silhouette_statistics(mask: Masks) -> Array:
    """The share of its bounding box that a silhouette fills, and the log of its perimeter over that of the box."""
    cropped = mask[box(mask)]
    perimeter = sum(np.count_nonzero(np.diff(cropped, axis=axis, prepend=False, append=False)) for axis in (0, 1))
    return np.array([cropped.mean(), np.log(perimeter / (2 * sum(cropped.shape)))])


def summary_vector(window: Array, form: Form) -> Array:
    """A window's vector, or the mean and standard deviation of the rows of a sequence or a set."""
    vector = window.ravel() if form == "vector" else np.concatenate([window.mean(axis=0), window.std(axis=0)])
    if len(vector) <= MAX_REFERENCE_FEATURES:
        return vector
    return np.asarray(vector[np.linspace(0, len(vector) - 1, MAX_REFERENCE_FEATURES).round().astype(int)])


def euclidean_distances(first: Array, second: Array) -> Array:
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(first, second))


def typicality_from_excess(excess: Array, half_width: float) -> Array:
    """1 where there is no excess, and then a Gaussian that reaches one half at `half_width`."""
    return np.asarray(0.5 ** (np.maximum(excess, 0) / max(half_width, 1e-12)) ** 2)
