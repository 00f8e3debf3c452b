"""What classifiers by nearest neighbours have in common, whatever their distance."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta

from benchbox import Array
from benchbox_plugins.classifiers.ranking import highest_score

BLOCK = 512


@dataclass(kw_only=True)
class Vote:
    """The vote of the nearest gallery windows, by the descriptor's own distance.

    k: how many neighbours vote
    """

    k: Annotated[int, Meta(ge=1)] = 1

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


class Search(Vote, ABC):
    """A vote with a distance of its own, which can therefore be fitted and asked like any estimator."""

    @abstractmethod
    def distances(self, probes: Any, gallery: Any) -> Array:
        """A `(P, G)` matrix."""

    @abstractmethod
    def prepared(self, features: Any) -> Any:
        """Features in the form that `distances` takes."""

    def fit(self, features: Any, labels: Array) -> Self:
        self.gallery_ = self.prepared(features)
        self.classes_, self.codes_ = np.unique(labels, return_inverse=True)
        return self

    def decision_function(self, features: Any) -> Array:
        blocks = (self.prepared(features[start : start + BLOCK]) for start in range(0, len(features), BLOCK))
        return np.concatenate([self.class_scores(self.distances(rows, self.gallery_), self.codes_) for rows in blocks])

    predict = highest_score
