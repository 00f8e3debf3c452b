"""Nearest neighbours by elastic matching of contours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array
from benchbox_plugins.classifiers.voting import Search
from benchbox_plugins.geometry.point_features import unpack

LARGEST = np.iinfo(np.int16).max


@dataclass(kw_only=True)
class Elastic(Search):
    """The vote of the nearest contours, when their points are matched in order by dynamic programming.

    k: how many neighbours vote
    starts: how many evenly spaced starting points to try
    mirror: whether to try the mirror image too
    band: how far a match may stray from its starting alignment, as a share of the contour
    skip: the cost of leaving a point of each contour unmatched; a match costs the two points' L1 distance
    simplicity: costs are divided by this plus both contours' complexity, which forgives intricate shapes more
    frames: how many evenly spaced frames of two windows are matched, first with first and so on
    """

    starts: Annotated[int, Meta(ge=1)] = 17
    mirror: bool = True
    band: Annotated[float, Meta(ge=0, le=1)] = 0.1
    skip: Annotated[float, Meta(ge=0.05, le=2)] = 0.4
    simplicity: Annotated[float, Meta(gt=0)] | None = 0.5
    frames: Annotated[int, Meta(ge=1)] = 4
    symmetric: ClassVar[bool] = True

    def distances(self, probes: Sequence[Array], gallery: Sequence[Array]) -> Array:
        """The mean over the frames. Single images are matched once."""
        count = self.frames if any(len(window) > 1 for window in [*probes, *gallery]) else 1
        total = np.zeros((len(probes), len(gallery)))
        for share in (np.arange(count) + 0.5) / count:
            others = contours_at(share, gallery)
            total += self.between(others if probes is gallery else contours_at(share, probes), others)
        return total / count

    def between(self, probes: Array, gallery: Array) -> Array:
        """The least cost per point `(P, G)` between contours `(P, points, features)` and `(G, points, features)`."""
        from benchbox_plugins.kernels.elastic import best_gains

        if probes.shape[1:] != gallery.shape[1:]:
            raise benchbox.InputError(
                f"the probes have (points, features) of {probes.shape[1:]} and the gallery of {gallery.shape[1:]}; "
                "describe both with the same parameters"
            )
        points = gallery.shape[1]
        # The finest unit in which neither a perfect match's total nor one distance overflows.
        reward = int(LARGEST / max(points, 4 / self.skip))
        unit = self.skip / reward
        others = np.rint(gallery / unit).astype(np.int16)
        own = others if probes is gallery else np.rint(probes / unit).astype(np.int16)
        gains = best_gains(own, others, reward, cuts(points, self.starts), round(self.band * points), self.mirror)
        costs: Array = (reward - gains / points) * unit
        if self.simplicity is not None:
            costs /= self.simplicity + np.add.outer(complexity(probes), complexity(gallery))
        return costs

    def prepared(self, features: Sequence[Array]) -> list[Array]:
        return [np.asarray(window) for window in features]


def contours_at(share: float, windows: Sequence[Array]) -> Array:
    """Each window's frame at a share of its length, as `(windows, points, features)`."""
    return unpack(np.array([window[int(share * len(window))] for window in windows]))


def cuts(points: int, starts: int) -> Array:
    """Half of each starting offset. One contour turns that far forward and the other back, so neither is favoured."""
    starts = min(starts, points)
    return np.unique(np.rint(np.arange(-(starts // 2), starts // 2 + 1) * points / (2 * starts)).astype(int))


def complexity(contours: Array) -> Array:
    """The deviation of each feature along the contour, summed over the features."""
    return np.asarray(contours.std(axis=1).sum(axis=1))


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [benchbox.Classifier("elastic", Elastic, sequences=True, nogil=True)]
