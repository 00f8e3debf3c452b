"""From verdicts on windows to predictions for their clips."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from benchbox.core.arrays import Array
from benchbox.core.clips import ClipInfo
from benchbox.core.splits import Split
from benchbox.extraction.feature_table import first_rows
from benchbox.results.schema import Prediction

NEAREST = 8
"""The nearest clips of a query that a result keeps."""


@dataclass(frozen=True)
class WindowPredictions:
    """What a classifier said of some windows: positions in `classes`, and a score per class if it gives any."""

    classes: Array
    predicted: Array
    scores: Array | None
    owners: Array
    """Each window's clip. A clip's windows lie together."""
    widths: tuple[int, ...] = ()
    """How many features of each part the classifier was given."""
    neighbours: Array | None = None
    """For each window, the nearest gallery clip and the nearest of the true class, or -1."""
    distances: Array | None = None
    ranked: bool = False
    """Whether `neighbours` are instead the whole gallery, nearest first, with -1 for those left out."""

    @property
    def starts(self) -> Array:
        """Each clip's first window."""
        return first_rows(self.owners)

    def clip_scores(self) -> Array | None:
        """Each clip's mean score for each class."""
        if self.scores is None or not len(self.owners):
            return None
        sums = np.add.reduceat(self.scores, self.starts, dtype=float)
        return np.asarray(sums / np.diff(self.starts, append=len(self.owners))[:, None])


def classes_of(labels: Array) -> tuple[Array, Array]:
    """The classes in order of first appearance, which does not depend on their names, and each label's position."""
    names, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return names[order], np.argsort(order)[codes]


def vote(clips: Sequence[ClipInfo], split: Split, verdicts: WindowPredictions) -> list[Prediction]:
    """A prediction for each of a split's probes."""
    names, owners = verdicts.classes.tolist(), verdicts.owners.tolist()
    codes = {name: code for code, name in enumerate(names)}
    said = [names[code] for code in verdicts.predicted.tolist()]
    spans = itertools.pairwise([*verdicts.starts.tolist(), len(owners)])
    found = {}
    for (start, stop), ranking in zip(spans, rank_classes_by_vote(verdicts).tolist(), strict=True):
        clip = clips[owners[start]]
        truth = codes.get(clip.label)
        rank = ranking.index(truth) + 1 if truth in ranking else None
        prediction = Prediction(clip.name, split.name, names[ranking[0]], rank, said[start:stop])
        if verdicts.ranked or rank != 1:
            prediction = with_neighbours(prediction, clip.label, clips, verdicts, slice(start, stop))
        found[owners[start]] = prediction
    return [found.get(probe) or Prediction(clips[probe].name, split.name, None, None, [None]) for probe in split.probe]


def with_neighbours(
    prediction: Prediction, label: str, clips: Sequence[ClipInfo], verdicts: WindowPredictions, windows: slice
) -> Prediction:
    if verdicts.neighbours is None or verdicts.distances is None:
        return prediction
    neighbours, distances, relevant = verdicts.neighbours[windows].tolist(), verdicts.distances[windows], []
    if verdicts.ranked:
        relevant = [rank for rank, clip in enumerate(neighbours[0], 1) if clip >= 0 and clips[clip].label == label]
        pairs = list(zip(neighbours[0][:NEAREST], distances[0], strict=False))
    else:
        rows = range(len(neighbours))
        match = min(rows, key=lambda n: (clips[neighbours[n][0]].label != prediction.predicted, distances[n, 0]))
        own = int(distances[:, 1].argmin())
        pairs = [(neighbours[match][0], distances[match, 0]), (neighbours[own][1], distances[own, 1])]
    nearest = [(clips[clip].name, float(f"{distance:.4g}")) for clip, distance in pairs if clip >= 0]
    return replace(prediction, nearest=nearest, relevant=relevant)


def rank_classes_by_vote(verdicts: WindowPredictions) -> Array:
    """Each clip's classes by their windows' votes, then by their summed scores; without scores, the first alone.

    An exact tie goes by the order of `verdicts.classes`, which follows the digests of the gallery's masks.
    """
    starts = verdicts.starts
    if not len(starts):
        return np.zeros((0, 1), int)
    votes = np.add.reduceat(verdicts.predicted[:, None] == np.arange(len(verdicts.classes)), starts, dtype=int)
    if verdicts.scores is None:
        return np.asarray(votes.argmax(axis=1, keepdims=True))
    return np.asarray(np.lexsort((-np.add.reduceat(verdicts.scores, starts, dtype=float), -votes)))


def winning_classes(window_predictions: WindowPredictions) -> Array:
    return rank_classes_by_vote(window_predictions)[:, 0]


@dataclass(frozen=True)
class SplitEvaluation:
    predictions: list[Prediction]
    feature_counts: tuple[int, ...]
    window_predictions: WindowPredictions
