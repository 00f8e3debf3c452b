"""Classifying by distances, in bands, with each distance computed once however many splits need it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError, blame_plugin
from benchbox.core.splits import Split
from benchbox.evaluation.distances import Metric
from benchbox.evaluation.estimators import make_estimator
from benchbox.evaluation.methods import Pipeline
from benchbox.evaluation.voting import WindowPredictions, classes_of
from benchbox.extraction.feature_table import FeatureTable, first_rows, rows_of_clips
from benchbox.runtime.parallel import Workers

BAND_CELLS = 2**24
"""The most distances that are held whole, so that they can be mirrored. More come in bands of a quarter of this."""
CACHED_CELLS = 2**18
"""Distances that stay in the processor's cache while they become scores."""
SCALE_CLIPS = 64
"""The gallery clips among which a fusion measures the spread of each part's distances."""


@dataclass(frozen=True, eq=False)
class PipelineFeatures:
    """A pipeline's features of the clips that it learns from, and of probes, which may be perturbed."""

    pipeline: Pipeline
    gallery: FeatureTable
    probes: FeatureTable


def classify_by_distance(
    parts: Sequence[PipelineFeatures],
    labels: Array,
    splits: Sequence[Split],
    workers: Workers,
    truths: Array | None = None,
) -> list[WindowPredictions]:
    """Each split's verdicts on its own probes, from its own part of the gallery. The first part's classifier votes.

    `truths` are the probes' labels, which serve only to note their nearest clips.
    """
    first, metrics = parts[0], metrics_of(parts)
    gallery, probes, classifier = first.gallery.owners, first.probes.owners, first.pipeline.classifier
    weights = fusion_weights(parts, metrics, splits, workers)
    estimator = make_estimator(classifier, first.pipeline.recipe.seed)
    names, kinds = np.unique(labels[gallery], return_inverse=True)
    scores: list[list[Array]] = [[] for _ in splits]
    nearest: list[list[Array]] = [[] for _ in splits]
    classes = [names[:0]] * len(splits)
    cells = len(parts) * len(gallery)
    height = len(probes) if cells * len(probes) <= BAND_CELLS else BAND_CELLS // 4 // cells
    for top in range(0, len(probes), max(height, 1)):
        band = slice(top, top + max(height, 1))
        pairs = zip(parts, metrics, strict=True)
        bands = [metric(part.probes.rows[band], part.gallery.rows, workers) for part, metric in pairs]
        for number, split in enumerate(splits):
            if not len(rows := rows_of_clips(probes[band], split.probe)):
                continue
            columns = rows_of_clips(gallery, split.gallery)
            present, codes = classes_of(kinds[columns])
            classes[number] = names[present]
            for some in np.array_split(rows, min(-(-len(rows) * len(gallery) // CACHED_CELLS), len(rows))):
                distances = fused([own[some].take(columns, axis=1) for own in bands], weights[number])
                with blame_plugin(str(classifier)):
                    scores[number].append(estimator.class_scores(distances, codes))
                if truths is not None:
                    same = truths[probes[band][some], None] == classes[number]
                    nearest[number].append(closest(distances, gallery[columns], same, codes))
        del bands  # Before the next ones are made.
    verdicts = []
    for split, own, score_blocks, nearest_blocks in zip(splits, classes, scores, nearest, strict=True):
        table = np.concatenate(score_blocks) if score_blocks else np.zeros((0, 1))
        found = WindowPredictions(own, table.argmax(axis=1), table, probes[rows_of_clips(probes, split.probe)])
        if nearest_blocks:
            clips, apart = np.concatenate(nearest_blocks, axis=1)
            found = replace(found, neighbours=clips.astype(int), distances=apart)
        verdicts.append(found)
    return verdicts


def closest(distances: Array, owners: Array, is_true_class: Array, codes: Array) -> Array:
    """As `(2, rows, 2)`: the clips, then the distances, of each row's nearest column and nearest of its true class."""
    rows, nearest = np.arange(len(distances)), distances.argmin(axis=1)
    own, wrong = nearest.copy(), ~is_true_class[rows, codes[nearest]]
    own[wrong] = np.where(is_true_class[wrong][:, codes], distances[wrong], np.inf).argmin(axis=1)
    columns = np.column_stack([nearest, own])
    clips = owners[columns]
    clips[~is_true_class.any(axis=1), 1] = -1
    return np.array([clips, distances[rows[:, None], columns]])


def metrics_of(parts: Sequence[PipelineFeatures]) -> list[Metric]:
    first = parts[0]
    for part in parts[1:]:
        pairs = (part.gallery.owners, first.gallery.owners), (part.probes.owners, first.probes.owners)
        if not all(np.array_equal(*pair) for pair in pairs):
            descriptors = f"{first.pipeline.recipe.descriptor} and {part.pipeline.recipe.descriptor}"
            raise InputError(f"{descriptors} cannot be fused, since they give a clip different numbers of rows")
    return [Metric.of(part.pipeline, part.gallery.form) for part in parts]


def fused(distances: Sequence[Array], weights: Sequence[float]) -> Array:
    """The weighted sum of the parts' distances. A lone part's are returned as they are."""
    return np.tensordot(weights, distances, 1) if len(distances) > 1 else distances[0]


def fusion_weights(
    parts: Sequence[PipelineFeatures], metrics: Sequence[Metric], splits: Sequence[Split], workers: Workers
) -> list[list[float]]:
    """For each split, each part's weight over the deviation of its distances among that split's gallery clips."""
    if len(parts) == 1:
        return [[1.0]] * len(splits)
    table = parts[0].gallery
    firsts = first_rows(table.owners)

    @cache
    def weights(rows: tuple[int, ...]) -> list[float]:
        found = []
        for part, metric in zip(parts, metrics, strict=True):
            sample = part.gallery.rows[np.array(rows)]
            apart = metric(sample, sample, workers)[np.triu_indices(len(rows), 1)]
            found.append(part.pipeline.weight / (apart.std() or apart.mean() or 1))
        return found

    return [
        weights(tuple(firsts[rows_of_clips(table.owners[firsts], split.gallery)][:SCALE_CLIPS])) for split in splits
    ]
