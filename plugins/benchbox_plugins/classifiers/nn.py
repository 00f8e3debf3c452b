"""Nearest neighbours among vectors, and by a descriptor's own distance."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import benchbox
from benchbox import Array
from benchbox_plugins.classifiers.distances import DISTANCE_FUNCTIONS, Metric
from benchbox_plugins.classifiers.voting import NeighbourClassifier, NeighbourVote


@dataclass(kw_only=True)
class Nearest(NeighbourClassifier):
    """The vote of the nearest gallery windows; a tie goes to the class with the nearest one.

    k: how many neighbours vote
    metric: the distance between feature vectors; chi2 is for histograms
    """

    metric: Metric = "euclidean"
    symmetric: ClassVar[bool] = True

    def distances(self, probes: Array, gallery: Array) -> Array:
        return DISTANCE_FUNCTIONS[self.metric](probes, gallery)

    def convert_features(self, features: Array) -> Array:
        return np.ascontiguousarray(features, np.float32)


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [
        benchbox.Classifier("nn", Nearest, nogil=True),
        benchbox.Classifier("match", NeighbourVote, descriptor_distance=True, nogil=True),
    ]
