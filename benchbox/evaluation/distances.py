"""The distances from probes to a gallery, computed in bands so that memory does not grow with the number of pairs."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from benchbox.core import terminal
from benchbox.core.arrays import Array, Form
from benchbox.core.errors import InputError, PluginError, blame_plugin
from benchbox.evaluation.estimators import make_estimator
from benchbox.evaluation.interfaces import SupportsClassScores, SupportsDistances, SupportsShortlist, SupportsSymmetry
from benchbox.evaluation.pipelines import Pipeline, takes_sequences_or_sets
from benchbox.extraction.feature_table import FeatureTable, first_row_of_each_clip, rows_of_clips
from benchbox.extraction.rows import Rows
from benchbox.runtime.parallel import INLINE, Workers

BandOutput = TypeVar("BandOutput")

WHOLE_MATRIX_CELLS = 2**24
"""Up to this many distances are held at once, which lets a symmetric distance be computed for half of the pairs."""
BAND_CELLS = 2**22
"""A larger matrix is computed in bands of probes, with this many distances each."""
BLOCK_CELLS = 2**18
"""The distances that are turned into scores at once. They stay in the processor's cache."""
MIN_BLOCK_ROWS = 32
"""A band or block has at least this many probes, so that the work done once for each stays small."""
SEQUENCES_PER_TILE = 96
"""Distances between sequences or sets are slow, so even a small tile of them is worth giving to a worker."""
FUSION_SAMPLE_CLIPS = 64
"""A fusion measures the spread of each pipeline's distances among this many gallery clips."""
MAX_TIES_COUNTED = 100
"""With more distinct tied distances in a row than this, a stable sort is quicker than counting within each tie."""


@dataclass(frozen=True, eq=False)
class PipelineFeatures:
    """A pipeline with its features of the gallery clips, and of the probes, which may have been perturbed."""

    pipeline: Pipeline
    gallery: FeatureTable
    probes: FeatureTable


def is_distance_based(pipeline: Pipeline) -> bool:
    """Whether the pipeline's classifier needs only distances to the gallery, so that it is never fitted."""
    estimator = make_estimator(pipeline.classifier, pipeline.recipe.seed)
    has_distance = isinstance(estimator, SupportsDistances) or pipeline.classifier.component.descriptor_distance
    return has_distance and isinstance(estimator, SupportsClassScores)


@dataclass(frozen=True)
class Metric:
    """A pipeline's distance function, which belongs either to its classifier or to its descriptor."""

    component_name: str
    function: Callable[[Any, Any], Array]
    takes_lists: bool
    nogil: bool
    symmetric: bool = False
    shortlist: int | None = None
    """If given, `function` is called for only this many gallery rows per probe: the nearest by `coarse_function`."""
    coarse_function: Callable[[Any, Any], Array] | None = None

    @classmethod
    def from_pipeline(cls, pipeline: Pipeline, form: Form) -> "Metric":
        component_name, nogil = str(pipeline.distance_component), pipeline.distance_component.component.nogil
        pair_distance = pipeline.recipe.descriptor.component.distance
        if pair_distance and pipeline.classifier.component.descriptor_distance:
            return cls(component_name, partial(distances_pair_by_pair, pair_distance), form != "vector", nogil)
        estimator = make_estimator(pipeline.classifier, pipeline.recipe.seed)
        symmetric = isinstance(estimator, SupportsSymmetry) and estimator.symmetric
        metric = cls(
            component_name, estimator.distances, takes_sequences_or_sets(pipeline.classifier), nogil, symmetric
        )
        if isinstance(estimator, SupportsShortlist) and estimator.shortlist:
            return replace(metric, shortlist=estimator.shortlist, coarse_function=estimator.coarse_distances)
        return metric

    @property
    def for_all_pairs(self) -> "Metric":
        """The metric that is computed for every pair: the coarse one if there is a shortlist, and otherwise this."""
        return replace(self, function=self.coarse_function) if self.coarse_function else self

    def read_features(self, rows: Rows) -> Any:
        return rows.sequences() if self.takes_lists else np.asarray(rows)

    def distance_matrix(self, probes: Rows, gallery: Rows, workers: Workers) -> Array:
        """Compute the distance from every probe to every gallery row, with a tile of the matrix per task."""
        same_rows = probes.path == gallery.path and np.array_equal(probes.starts, gallery.starts)
        mirrored = self.symmetric and same_rows
        row_slices, column_slices = (
            rows.slices(SEQUENCES_PER_TILE) if self.takes_lists else rows.slices() for rows in (probes, gallery)
        )
        tiles = list(itertools.product(row_slices, column_slices))
        if mirrored:
            tiles = [(rows, columns) for rows, columns in tiles if rows.start <= columns.start]
            tiles.sort(key=lambda tile: tile[0] == tile[1])  # Tiles on the diagonal are quick, so they come last.
        tasks = [(probes[rows], None if mirrored and rows == columns else gallery[columns]) for rows, columns in tiles]
        matrix = np.empty((len(probes), len(gallery)))
        tile_distances = workers.map(self.tile_distances, tasks, nogil=self.nogil)
        for distances, (rows, columns) in zip(tile_distances, tiles, strict=True):
            matrix[rows, columns] = distances
            if mirrored:
                matrix[columns, rows] = distances.T
        return matrix

    def tile_distances(self, probes_and_gallery: tuple[Rows, Rows | None]) -> Array:
        """Call the distance function once, and check its output. A gallery of None stands for the probes."""
        probe_rows, gallery_rows = probes_and_gallery
        probes = self.read_features(probe_rows)
        gallery = probes if gallery_rows is None else self.read_features(gallery_rows)
        with blame_plugin(self.component_name):
            distances = np.asarray(self.function(probes, gallery), float)
            if distances.shape != (len(probes), len(gallery)) or np.isnan(distances.min()):
                raise PluginError(
                    f"expected {len(probes)} x {len(gallery)} distances without NaN, got {distances.shape}"
                )
        return distances

    def refine_shortlists(self, probes: Rows, gallery: Rows, coarse_distances: Array, hidden: Array | None) -> Array:
        """Compute the true distances to each probe's shortlist, and keep the coarse order for the rows after it."""
        assert self.shortlist is not None
        refined = np.empty(coarse_distances.shape)
        for probe, row in enumerate(coarse_distances):
            candidates = np.arange(len(row)) if hidden is None else np.flatnonzero(~hidden[probe])
            if len(candidates) > self.shortlist:
                candidates = candidates[np.sort(np.argpartition(row[candidates], self.shortlist - 1)[: self.shortlist])]
            [true_distances] = self.tile_distances((probes[probe : probe + 1], gallery[candidates]))
            # The rest go on from the farthest of the shortlist, so that a fusion can add them to other distances.
            refined[probe] = np.nextafter(true_distances.max(), np.inf) + (row - row[candidates].max()).clip(0)
            refined[probe, candidates] = true_distances
        return refined


def distances_pair_by_pair(pair_distance: Callable[[Array, Array], float], probes: Any, gallery: Any) -> Array:
    return np.array([[pair_distance(probe, gallery_row) for gallery_row in gallery] for probe in probes])


@dataclass(frozen=True, eq=False)
class PipelineDistances:
    """What one pipeline needs to give the distances from a band of its probes to its gallery."""

    metric: Metric
    features: PipelineFeatures
    whole_matrix: Array | None
    """All the distances, if they are few enough to be held."""

    @classmethod
    def prepare(cls, features: PipelineFeatures, workers: Workers) -> "PipelineDistances":
        metric = Metric.from_pipeline(features.pipeline, features.gallery.form)
        probes, gallery = features.probes.rows, features.gallery.rows
        if len(probes) * len(gallery) > WHOLE_MATRIX_CELLS:
            return cls(metric, features, None)
        return cls(metric, features, metric.for_all_pairs.distance_matrix(probes, gallery, workers))

    def band_matrix(self, probe_rows: slice) -> Array:
        """Return the distances from some probes to the whole gallery. With a shortlist, they are the coarse ones."""
        if self.whole_matrix is not None:
            return self.whole_matrix[probe_rows]
        probes, gallery = self.features.probes.rows[probe_rows], self.features.gallery.rows
        return self.metric.for_all_pairs.distance_matrix(probes, gallery, INLINE)


@dataclass(frozen=True, eq=False)
class DistanceBand:
    """The distances from some consecutive probe rows to the whole gallery, by each pipeline of a method."""

    pipelines: Sequence[PipelineDistances]
    probe_rows: slice
    matrices: list[Array]

    def blocks_of(self, probe_rows: Array) -> list[Array]:
        """Take those of some sorted probe rows that lie in the band, and cut them into blocks of whole clips."""
        first, stop = np.searchsorted(probe_rows, [self.probe_rows.start, self.probe_rows.stop])
        rows, features = probe_rows[first:stop], self.pipelines[0].features
        block_rows = max(BLOCK_CELLS // len(features.gallery.rows), MIN_BLOCK_ROWS)
        return [rows[block] for block in slices_of_whole_clips(features.probes.owners[rows], block_rows)]

    def fused_distances(
        self, probe_rows: Array, columns: Array, weights: Sequence[float], hidden: Array | None = None
    ) -> Array:
        """Return a new matrix of the method's distances from some probe rows to some sorted gallery rows.

        The cells that `hidden` marks become infinite, and take no place on a shortlist.
        """
        blocks = []
        for pipeline, matrix in zip(self.pipelines, self.matrices, strict=True):
            block = matrix[probe_rows - self.probe_rows.start]
            if len(columns) < block.shape[1]:
                block = block.take(columns, axis=1)
            if pipeline.metric.shortlist:
                probes, gallery = pipeline.features.probes.rows[probe_rows], pipeline.features.gallery.rows[columns]
                block = pipeline.metric.refine_shortlists(probes, gallery, block, hidden)
            blocks.append(block)
        distances: Array = blocks[0] if len(blocks) == 1 else np.tensordot(weights, blocks, 1)
        if hidden is not None:
            distances[hidden] = np.inf
        return distances


@dataclass(frozen=True, eq=False)
class MethodDistances:
    """The distances of a method, which is one pipeline or a fusion of several. Each is computed once for all splits."""

    pipelines: list[PipelineDistances]

    @classmethod
    def prepare(cls, parts: Sequence[PipelineFeatures], workers: Workers) -> "MethodDistances":
        first = parts[0]
        for part in parts[1:]:
            same_gallery_rows = np.array_equal(part.gallery.owners, first.gallery.owners)
            if not (same_gallery_rows and np.array_equal(part.probes.owners, first.probes.owners)):
                descriptors = f"{first.pipeline.recipe.descriptor} and {part.pipeline.recipe.descriptor}"
                raise InputError(f"{descriptors} cannot be fused, since they give a clip different numbers of rows")
        return cls([PipelineDistances.prepare(part, workers) for part in parts])

    def fusion_weights(self, training_clips: Iterable[Sequence[int]], workers: Workers) -> list[tuple[float, ...]]:
        """For each list of training clips, divide each pipeline's weight by the deviation of its distances there."""
        if len(self.pipelines) == 1:
            return [(1.0,) for _ in training_clips]
        owners = self.pipelines[0].features.gallery.owners
        first_windows = first_row_of_each_clip(owners)

        @functools.cache
        def weights_from_sample(sample_rows: tuple[int, ...]) -> tuple[float, ...]:
            if len(sample_rows) < 2:
                raise InputError("a fusion needs at least two training examples to measure the scale of its distances")
            weights = []
            for pipeline in self.pipelines:
                sample = pipeline.features.gallery.rows[np.array(sample_rows)]
                distances = pipeline.metric.distance_matrix(sample, sample, workers)[np.triu_indices(len(sample), 1)]
                weights.append(pipeline.features.pipeline.weight / (distances.std() or distances.mean() or 1))
            return tuple(weights)

        samples = (first_windows[rows_of_clips(owners[first_windows], np.asarray(clips))] for clips in training_clips)
        return [weights_from_sample(tuple(rows[:FUSION_SAMPLE_CLIPS])) for rows in samples]

    def map_bands(self, function: Callable[[DistanceBand], BandOutput], workers: Workers) -> Iterator[BandOutput]:
        """Call a function with each band of distances, in order. A worker holds only the band that it is working on."""
        features = self.pipelines[0].features
        has_shortlist = any(pipeline.metric.shortlist for pipeline in self.pipelines)
        if not has_shortlist and all(pipeline.whole_matrix is not None for pipeline in self.pipelines):
            return iter([self.call_with_band(function, slice(0, len(features.probes.rows)))])
        band_rows = max(BAND_CELLS // len(self.pipelines) // len(features.gallery.rows), MIN_BLOCK_ROWS)
        if has_shortlist:
            band_rows = min(band_rows, SEQUENCES_PER_TILE)
        bands = slices_of_whole_clips(features.probes.owners, band_rows)
        nogil = features.pipeline.classifier.component.nogil and all(part.metric.nogil for part in self.pipelines)
        outputs = workers.map(partial(self.call_with_band, function), bands, nogil=nogil)
        return terminal.progress(outputs, len(bands), "distances")

    def call_with_band(self, function: Callable[[DistanceBand], BandOutput], probe_rows: slice) -> BandOutput:
        matrices = [pipeline.band_matrix(probe_rows) for pipeline in self.pipelines]
        return function(DistanceBand(self.pipelines, probe_rows, matrices))


def slices_of_whole_clips(owners: Array, rows_per_slice: int) -> list[slice]:
    """Cut rows into slices of about some length, without separating the rows of one clip."""
    starts = np.append(first_row_of_each_clip(owners), len(owners))
    cuts = starts[np.searchsorted(starts, np.arange(0, len(owners), rows_per_slice))]
    bounds = sorted({*cuts.tolist(), len(owners)})
    return list(map(slice, bounds, bounds[1:]))


def ranks_of_columns(distances: Array, sorted_distances: Array, columns: Array) -> Array:
    """Return the rising ranks, from 1, that some columns have when a row of distances is sorted.

    A tie goes to the earlier column, and NaN comes last. This gives what a stable `argsort` would, in a tenth of the
    time, since sorting the values alone is much quicker.
    """
    columns = columns[np.argsort(distances[columns])]
    values = distances[columns]
    nearer_counts = np.searchsorted(sorted_distances, values)
    is_tied = np.searchsorted(sorted_distances, values, "right") > nearer_counts + 1
    tied_values = set(values[is_tied].tolist())
    if len(tied_values) > MAX_TIES_COUNTED:
        return np.flatnonzero(np.isin(np.argsort(distances, kind="stable"), columns)) + 1
    for value in tied_values:
        has_value = values == value
        nearer_counts[has_value] += np.searchsorted(np.flatnonzero(distances == value), columns[has_value])
    return np.sort(nearer_counts) + 1
