"""The vote of the k nearest neighbours, which `nn`, `match`, `dtw` and `elastic` share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from msgspec import Meta

from benchbox import Array
from benchbox_plugins.classifiers.highest_score import predict_highest_score

PROBES_PER_BLOCK = 512


@dataclass(kw_only=True)
class NeighbourVote:
    """The vote of the nearest gallery windows, by the descriptor's own distance.

    k: how many neighbours vote
    """

    k: Annotated[int, Meta(ge=1)] = 1
    ignores_infinite_distances: ClassVar[bool] = True

    def class_scores(self, distances: Array, codes: Array) -> Array:
        """Score each class by its votes, then by its nearest member. `codes` number the gallery's classes from 0."""
        by_class = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")  # A radix sort, if small.
        class_starts = np.flatnonzero(np.diff(codes[by_class], prepend=-1))
        class_distances: Array = np.minimum.reduceat(distances.take(by_class, axis=1), class_starts, axis=1)
        if self.k == 1:
            return -class_distances
        k = min(self.k, len(codes))
        probes, neighbours = np.arange(len(distances))[:, None], np.argpartition(distances, k - 1)[:, :k]
        votes = np.zeros(class_distances.shape)
        np.add.at(votes, (probes, codes[neighbours]), np.isfinite(distances[probes, neighbours]))
        farthest = class_distances.max(axis=1, keepdims=True, where=np.isfinite(class_distances), initial=0)
        tie_break = class_distances / (2 * farthest + np.finfo(float).tiny)  # It is at most half a vote.
        return np.asarray(votes - tie_break)


class NeighbourClassifier(NeighbourVote, ABC):
    """A vote with a distance of its own, so that it can also be fitted and used like any estimator."""

    @abstractmethod
    def distances(self, probes: Any, gallery: Any) -> Array:
        """Return the distance from every probe to every gallery window, as a `(probes, gallery)` matrix."""

    @abstractmethod
    def convert_features(self, features: Any) -> Any:
        """Return the features in the type that `distances` takes."""

    def fit(self, features: Any, labels: Array) -> Self:
        self.gallery_ = self.convert_features(features)
        self.classes_, self.codes_ = np.unique(labels, return_inverse=True)
        return self

    def decision_function(self, features: Any) -> Array:
        score_blocks = []
        for start in range(0, len(features), PROBES_PER_BLOCK):
            probes = self.convert_features(features[start : start + PROBES_PER_BLOCK])
            score_blocks.append(self.class_scores(self.distances(probes, self.gallery_), self.codes_))
        return np.concatenate(score_blocks)

    predict = predict_highest_score
