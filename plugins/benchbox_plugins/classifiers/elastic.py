"""Nearest neighbours by elastic matching of contours."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array
from benchbox_plugins.classifiers.voting import NeighbourClassifier
from benchbox_plugins.geometry.point_features import unpack_point_features

INT16_MAX = np.iinfo(np.int16).max
COARSE_POINTS = 36
COARSE_FEATURES = 10
COARSE_STARTS = 11
"""The sizes to which contours are reduced to choose a shortlist. They were chosen on MPEG-7."""


@dataclass(kw_only=True)
class Elastic(NeighbourClassifier):
    """The vote of the nearest contours, when their points are matched in order by dynamic programming.

    k: how many neighbours vote
    starts: how many evenly spaced starting points to try
    mirror: whether to try the mirror image too
    band: how far a match may stray from its starting alignment, as a share of the contour
    skip: the cost of leaving a point of each contour unmatched; a match costs the two points' L1 distance
    simplicity: costs are divided by this plus both contours' complexity, which forgives intricate shapes more
    frames: how many evenly spaced frames of two windows are matched, first with first and so on
    shortlist: match in full only this many contours per probe, the nearest by a quick, coarse match
    """

    starts: Annotated[int, Meta(ge=1)] = 17
    mirror: bool = True
    band: Annotated[float, Meta(ge=0, le=1)] = 0.1
    skip: Annotated[float, Meta(ge=0.05, le=2)] = 0.4
    simplicity: Annotated[float, Meta(gt=0)] | None = 0.5
    frames: Annotated[int, Meta(ge=1)] = 4
    shortlist: Annotated[int, Meta(ge=1)] | None = None
    symmetric: ClassVar[bool] = True

    def distances(self, probes: Sequence[Array], gallery: Sequence[Array]) -> Array:
        return self.mean_cost_over_frames(probes, gallery, contours_at_time, self.starts)

    def coarse_distances(self, probes: Sequence[Array], gallery: Sequence[Array]) -> Array:
        """Match reduced contours. This is about ten times as quick, and benchbox chooses the shortlist by it."""
        return self.mean_cost_over_frames(probes, gallery, coarse_contours_at_time, min(self.starts, COARSE_STARTS))

    def mean_cost_over_frames(
        self,
        probes: Sequence[Array],
        gallery: Sequence[Array],
        read_contours: Callable[[float, Sequence[Array]], Array],
        starts: int,
    ) -> Array:
        """Match evenly spaced frames of each pair of windows, and average the costs. Images are matched once."""
        frame_count = self.frames if max(map(len, [*probes, *gallery])) > 1 else 1
        total = np.zeros((len(probes), len(gallery)))
        for time in (np.arange(frame_count) + 0.5) / frame_count:
            gallery_contours = read_contours(time, gallery)
            probe_contours = gallery_contours if probes is gallery else read_contours(time, probes)
            total += self.matching_costs(probe_contours, gallery_contours, starts)
        return total / frame_count

    def matching_costs(self, probes: Array, gallery: Array, starts: int) -> Array:
        """Return the least cost per point between each pair of contours, given as `(contours, points, features)`."""
        from benchbox_plugins.kernels.elastic import best_matching_gains

        if probes.shape[1:] != gallery.shape[1:]:
            raise benchbox.InputError(
                f"the probes have (points, features) of {probes.shape[1:]} and the gallery of {gallery.shape[1:]}; "
                "describe both with the same parameters"
            )
        points = gallery.shape[1]
        # The kernel counts in int16. This is the finest unit in which neither a total nor one distance overflows.
        reward = int(INT16_MAX / max(points, 4 / self.skip))
        cost_unit = self.skip / reward
        integer_gallery = np.rint(gallery / cost_unit).astype(np.int16)
        integer_probes = integer_gallery if probes is gallery else np.rint(probes / cost_unit).astype(np.int16)
        gains = best_matching_gains(
            integer_probes,
            integer_gallery,
            reward,
            starting_cuts(points, starts),
            round(self.band * points),
            self.mirror,
        )
        costs: Array = (reward - gains / points) * cost_unit
        if self.simplicity is not None:
            costs /= self.simplicity + np.add.outer(contour_complexity(probes), contour_complexity(gallery))
        return costs

    def convert_features(self, features: Sequence[Array]) -> list[Array]:
        return [np.asarray(window) for window in features]


def contours_at_time(time: float, windows: Sequence[Array]) -> Array:
    """Take the frame at a time from 0 to 1 of each window, as `(windows, points, features)`."""
    return unpack_point_features(np.array([window[int(time * len(window))] for window in windows]))


def coarse_contours_at_time(time: float, windows: Sequence[Array]) -> Array:
    """Like `contours_at_time`, with neighbouring points averaged and neighbouring features summed."""
    contours = contours_at_time(time, windows)
    _, points, features = contours.shape
    point_bins, feature_bins = binning_matrix(points, COARSE_POINTS), binning_matrix(features, COARSE_FEATURES)
    return np.asarray((point_bins / point_bins.sum(axis=1, keepdims=True)) @ contours @ feature_bins.T)


@functools.cache
def binning_matrix(item_count: int, max_bins: int) -> Array:
    """Return the share of each item that falls in each of some equal bins, as `(bins, items)`."""
    edges = np.linspace(0, item_count, min(max_bins, item_count) + 1)
    return np.diff(np.clip(edges[:, None] - np.arange(item_count), 0, 1), axis=0).astype(np.float32)


def starting_cuts(points: int, starts: int) -> Array:
    """Return half of each starting offset. One contour turns that far forward and the other back, favouring neither."""
    starts = min(starts, points)
    return np.unique(np.rint(np.arange(-(starts // 2), starts // 2 + 1) * points / (2 * starts)).astype(int))


def contour_complexity(contours: Array) -> Array:
    """Return, for each contour, the standard deviation of each feature along it, summed over the features."""
    return np.asarray(contours.std(axis=1).sum(axis=1))


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [benchbox.Classifier("elastic", Elastic, sequences=True, nogil=True)]
