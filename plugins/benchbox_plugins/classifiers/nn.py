"""Nearest neighbours."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import benchbox
from benchbox import Array
from benchbox_plugins.classifiers.distances import DISTANCES, Metric
from benchbox_plugins.classifiers.voting import Search, Vote


@dataclass(kw_only=True)
class Nearest(Search):
    """The vote of the nearest gallery windows; a tie goes to the class with the nearest one.

    k: how many neighbours vote
    metric: the distance between feature vectors; chi2 is for histograms
    """

    metric: Metric = "euclidean"
    symmetric: ClassVar[bool] = True

    def distances(self, probes: Array, gallery: Array) -> Array:
        return DISTANCES[self.metric](probes, gallery)

    def prepared(self, features: Array) -> Array:
        return np.ascontiguousarray(features, np.float32)


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [
        benchbox.Classifier("nn", Nearest, nogil=True),
        benchbox.Classifier("match", Vote, descriptor_distance=True, nogil=True),
    ]
