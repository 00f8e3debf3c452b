"""The nearest histogram under L1, by Algorithm 1 of the motion energy histogram paper."""

import math
from typing import Literal, Self

import numpy as np

import benchbox
from benchbox import Array


def require_square(length: int) -> None:
    side = math.isqrt(length)
    if side**2 != length or side.bit_count() != 1:
        raise benchbox.InputError(
            f"it takes square histograms with a power of two as their side, as meh gives, not {length:,} features; "
            "nn:metric=l1 finds the same neighbour for any features"
        )


class QuadtreeNearest:
    """The nearest square histogram under L1, found by discarding others at coarse levels; it gives rank 1 only.

    partition: split only the probe's blocks that are not empty, or all of them; the answers are the same
    """

    def __init__(self, *, partition: Literal["quadtree", "uniform"] = "quadtree") -> None:
        self.partition = partition

    def fit(self, features: Array, labels: Array) -> Self:
        from benchbox_plugins.kernels.quadtree import trees

        require_square(features.shape[1])
        self.side_, self.labels_ = math.isqrt(features.shape[1]), np.asarray(labels)
        self.trees_ = trees(np.ascontiguousarray(features, np.float32), self.side_)
        return self

    def search(self, features: Array) -> tuple[Array, float]:
        """Each probe's nearest gallery row, and the bins compared as a share of exhaustive search's."""
        from benchbox_plugins.kernels.quadtree import nearest, trees

        if features.shape[1] != self.side_**2:
            raise benchbox.InputError(f"the gallery has {self.side_**2} features, and the probes {features.shape[1]}")
        found = []
        least = np.finfo(np.float32).tiny if self.partition == "uniform" else 0  # Every block with mass is split.
        for probe in np.asarray(features, np.float32):
            query, mass = trees(np.stack([probe, np.maximum(np.abs(probe), least)]), self.side_)
            found.append(nearest(query, mass, self.trees_, self.side_))
        rows, compared = np.transpose(found)
        return rows, float(compared.sum() / (features.size * len(self.trees_)))

    def predict(self, features: Array) -> Array:
        return np.asarray(self.labels_[self.search(features)[0]])


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [benchbox.Classifier("quadtree-nn", QuadtreeNearest, requires=require_square, nogil=True)]
