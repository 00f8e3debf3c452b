"""A pipeline's distances between probes and a gallery, in tiles on the workers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from benchbox.core.arrays import Array, Form
from benchbox.core.errors import PluginError, blame_plugin
from benchbox.evaluation.estimators import make_estimator
from benchbox.evaluation.methods import Pipeline, takes_sequences_or_sets
from benchbox.extraction.rows import Rows
from benchbox.runtime.parallel import Workers

LISTS_AT_ONCE = 96
"""Rows along a tile of sequences or sets. Their distances are slow, so even a few are worth sharing out."""


def is_distance_based(pipeline: Pipeline) -> bool:
    """Whether its classifier learns nothing beyond its gallery, and says so by having these methods."""
    estimator = make_estimator(pipeline.classifier, pipeline.recipe.seed)
    measures = hasattr(estimator, "distances") or pipeline.classifier.component.descriptor_distance
    return measures and hasattr(estimator, "class_scores")


@dataclass(frozen=True)
class Metric:
    owner: str
    function: Callable[[Any, Any], Array]
    lists: bool
    symmetric: bool
    nogil: bool

    @classmethod
    def of(cls, pipeline: Pipeline, form: Form) -> "Metric":
        owner, nogil = str(pipeline.measurer), pipeline.measurer.component.nogil
        distance = pipeline.recipe.descriptor.component.distance
        if distance and pipeline.classifier.component.descriptor_distance:
            return cls(owner, partial(all_pairs, distance), form != "vector", symmetric=False, nogil=nogil)
        estimator = make_estimator(pipeline.classifier, pipeline.recipe.seed)
        symmetric = getattr(estimator, "symmetric", False)
        return cls(owner, estimator.distances, takes_sequences_or_sets(pipeline.classifier), symmetric, nogil)

    def __call__(self, probes: Rows, gallery: Rows, workers: Workers) -> Array:
        mirrored = self.symmetric and probes.path == gallery.path and np.array_equal(probes.starts, gallery.starts)
        down, across = (rows.slices(LISTS_AT_ONCE) if self.lists else rows.slices() for rows in (probes, gallery))
        parts = [(a, b) for a in down for b in across if not mirrored or a.start <= b.start]
        parts.sort(key=lambda part: part[0] == part[1])  # Tiles on the diagonal are cheaper, so they even out the end.
        tiles = [(probes[a], None if mirrored and a == b else gallery[b]) for a, b in parts]
        matrix = np.empty((len(probes), len(gallery)))
        for found, (a, b) in zip(workers.map(self.tile, tiles, nogil=self.nogil), parts, strict=True):
            matrix[a, b] = found
            if mirrored:
                matrix[b, a] = found.T
        return matrix

    def tile(self, pair: tuple[Rows, Rows | None]) -> Array:
        read: Any = Rows.sequences if self.lists else np.asarray
        first = read(pair[0])
        second = first if pair[1] is None else read(pair[1])
        with blame_plugin(self.owner):
            found = np.asarray(self.function(first, second), float)
            if found.shape != (len(first), len(second)) or np.isnan(found).any():
                raise PluginError(f"expected {len(first)} x {len(second)} distances without NaN, got {found.shape}")
        return found


def all_pairs(distance: Callable[[Array, Array], float], probes: Any, gallery: Any) -> Array:
    return np.array([[distance(probe, other) for other in gallery] for probe in probes])
