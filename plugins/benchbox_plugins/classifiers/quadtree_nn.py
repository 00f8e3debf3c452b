"""The nearest histogram under the L1 distance, by Algorithm 1 of the motion energy histogram paper."""

import math
from typing import Literal, Self

import numpy as np

import benchbox
from benchbox import Array


def require_square_histogram(feature_count: int) -> None:
    """Raise `InputError` unless the features can be a square histogram whose side is a power of two."""
    side = math.isqrt(feature_count)
    if side**2 != feature_count or side.bit_count() != 1:
        raise benchbox.InputError(
            f"it takes square histograms with a power of two as their side, as meh gives, not {feature_count:,} "
            "features; nn:metric=l1 finds the same neighbour for any features"
        )


class QuadtreeNearest:
    """The nearest square histogram under L1, found by discarding others at coarse levels; it gives rank 1 only.

    partition: split only the probe's blocks that are not empty, or all of them; the answers are the same
    """

    def __init__(self, *, partition: Literal["quadtree", "uniform"] = "quadtree") -> None:
        self.partition = partition

    def fit(self, features: Array, labels: Array) -> Self:
        from benchbox_plugins.kernels.quadtree import build_quadtrees

        require_square_histogram(features.shape[1])
        self.side_, self.labels_ = math.isqrt(features.shape[1]), np.asarray(labels)
        self.trees_ = build_quadtrees(np.ascontiguousarray(features, np.float32), self.side_)
        return self

    def search(self, features: Array) -> tuple[Array, float]:
        """Return each probe's nearest gallery row, and the bins compared as a share of an exhaustive search's."""
        from benchbox_plugins.kernels.quadtree import build_quadtrees, find_nearest_tree

        if features.shape[1] != self.side_**2:
            raise benchbox.InputError(f"the gallery has {self.side_**2} features, and the probes {features.shape[1]}")
        # Every block with mass is split, so a uniform partition gives every bin a little.
        least_mass = np.finfo(np.float32).tiny if self.partition == "uniform" else 0
        matches = []
        for probe in np.asarray(features, np.float32):
            probe_tree, mass_tree = build_quadtrees(
                np.stack([probe, np.maximum(np.abs(probe), least_mass)]), self.side_
            )
            matches.append(find_nearest_tree(probe_tree, mass_tree, self.trees_, self.side_))
        nearest_rows, compared_bins = np.transpose(matches)
        return nearest_rows, float(compared_bins.sum() / (features.size * len(self.trees_)))

    def predict(self, features: Array) -> Array:
        nearest_rows, _ = self.search(features)
        return np.asarray(self.labels_[nearest_rows])


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [benchbox.Classifier("quadtree-nn", QuadtreeNearest, requires=require_square_histogram, nogil=True)]
