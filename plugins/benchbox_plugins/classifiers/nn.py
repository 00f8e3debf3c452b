"""Nearest neighbours."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array
from benchbox_plugins.classifiers.distances import DISTANCES, Metric
from benchbox_plugins.classifiers.ranking import highest_score

BLOCK = 512


@dataclass(kw_only=True)
class Nearest:
    """The vote of the nearest gallery windows; a tie goes to the class with the nearest one.

    k: how many neighbours vote
    metric: the distance between feature vectors
    """

    k: Annotated[int, Meta(ge=1)] = 1
    metric: Metric = "euclidean"
    symmetric: ClassVar[bool] = True

    def distances(self, probes: Array, gallery: Array) -> Array:
        return DISTANCES[self.metric](probes, gallery)

    def class_scores(self, distances: Array, codes: Array) -> Array:
        """A score per probe and class, from distances to gallery rows whose classes are numbered from 0."""
        order = np.argsort(codes, kind="stable")
        starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
        nearest: Array = np.minimum.reduceat(distances.take(order, axis=1), starts, axis=1)
        if self.k == 1:
            return -nearest
        k = min(self.k, len(codes))
        votes = np.zeros(nearest.shape)
        neighbours = np.argpartition(distances, k - 1)[:, :k]
        np.add.at(votes, (np.arange(len(votes))[:, None], codes[neighbours]), 1)
        tie_break = nearest / (2 * nearest.max(axis=1, keepdims=True) + np.finfo(float).tiny)  # At most half a vote.
        return np.asarray(votes - tie_break)

    def fit(self, features: Array, labels: Array) -> Self:
        self.gallery_ = np.ascontiguousarray(features, np.float32)
        self.classes_, self.codes_ = np.unique(labels, return_inverse=True)
        return self

    def decision_function(self, features: Array) -> Array:
        blocks = np.split(np.ascontiguousarray(features, np.float32), range(BLOCK, len(features), BLOCK))
        return np.concatenate([self.class_scores(self.distances(rows, self.gallery_), self.codes_) for rows in blocks])

    predict = highest_score


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [benchbox.Classifier("nn", Nearest, nogil=True)]
