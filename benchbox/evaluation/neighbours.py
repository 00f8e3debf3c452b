"""Classifying probes by their distances to the gallery, for all the splits of a protocol in one search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec
import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.clips import ClipInfo
from benchbox.core.errors import blame_plugin
from benchbox.core.grouping import group_by
from benchbox.core.splits import AllClipsExcept, Split
from benchbox.evaluation.distances import DistanceBand, MethodDistances, PipelineFeatures, ranks_of_columns
from benchbox.evaluation.estimators import make_estimator
from benchbox.evaluation.interfaces import SupportsClassScores, SupportsMasking
from benchbox.evaluation.voting import (
    SplitEvaluation,
    WindowPredictions,
    encode_by_first_appearance,
    predictions_for_all_probes,
    vote_on_clips,
)
from benchbox.extraction.feature_table import first_row_of_each_clip, rows_of_clips
from benchbox.results.schema import Prediction
from benchbox.runtime.parallel import Workers


@dataclass(frozen=True, eq=False)
class SplitGroup:
    """Splits whose probes are scored together: a single split, or many that each leave a few clips out."""

    split_of_probe: dict[int, int]
    """The number of each probe clip's split."""
    probe_rows: Array
    gallery: Sequence[int] | None
    """The gallery clips of a single split. None means all clips, with each split's excluded ones masked."""
    fusion_weights: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class ScoredBlock:
    """The scores of a few probe clips, with the distances that they came from."""

    split_numbers: list[int]
    """One for each clip."""
    window_predictions: WindowPredictions
    distances: Array
    column_clips: Array
    """The gallery clip that each column of `distances` belongs to."""


@dataclass(frozen=True, eq=False)
class GallerySearch:
    """Turns bands of distances into class scores, for each probe from the gallery of its own split."""

    features: PipelineFeatures
    """Of the method's first pipeline, whose classifier gives the scores."""
    estimator: SupportsClassScores
    sorted_labels: Array
    label_codes: Array
    """Each clip's label, as a position in `sorted_labels`."""
    splits: Sequence[Split]
    groups: list[SplitGroup]

    @classmethod
    def plan(
        cls,
        features: PipelineFeatures,
        labels: Array,
        splits: Sequence[Split],
        fusion_weights: Sequence[tuple[float, ...]],
        *,
        allow_masking: bool,
    ) -> "GallerySearch":
        """Group the splits. Masking serves a split that keeps the first clip of every class in its gallery.

        Such splits all list their classes in one order, so masking breaks ties between classes just as a separate
        search would. At most one split per class fails this, and is searched by itself.
        """
        estimator = make_estimator(features.pipeline.classifier, features.pipeline.recipe.seed)
        sorted_labels, label_codes = np.unique(labels, return_inverse=True)
        gallery_clips = features.gallery.owners
        first_clips = set(gallery_clips[np.unique(label_codes[gallery_clips], return_index=True)[1]].tolist())
        can_mask = allow_masking and isinstance(estimator, SupportsMasking) and estimator.ignores_infinite_distances

        def is_masked(number: int) -> bool:
            gallery: object = splits[number].gallery
            return can_mask and isinstance(gallery, AllClipsExcept) and first_clips.isdisjoint(gallery.excluded)

        groups = []
        for numbers in group_by(range(len(splits)), lambda n: fusion_weights[n] if is_masked(n) else n).values():
            split_of_probe = {probe: number for number in numbers for probe in splits[number].probe}
            probe_rows = rows_of_clips(features.probes.owners, split_of_probe)
            gallery = None if is_masked(numbers[0]) else splits[numbers[0]].gallery
            groups.append(SplitGroup(split_of_probe, probe_rows, gallery, fusion_weights[numbers[0]]))
        return cls(features, estimator, sorted_labels, label_codes, splits, groups)

    def score_blocks(self, band: DistanceBand) -> Iterator[ScoredBlock]:
        """Score the probes of a band, a few whole clips at a time."""
        gallery_clips = self.features.gallery.owners
        for group in self.groups:
            blocks = band.blocks_of(group.probe_rows)
            if not blocks:
                continue
            is_masked = group.gallery is None
            columns = rows_of_clips(gallery_clips, gallery_clips if is_masked else np.asarray(group.gallery))
            column_clips = gallery_clips[columns]
            present_codes, column_classes = encode_by_first_appearance(self.label_codes[column_clips])
            classes = self.sorted_labels[present_codes]
            for rows in blocks:
                owners = self.features.probes.owners[rows]
                hidden = self.excluded_columns(group, owners) if is_masked else None
                distances = band.fused_distances(rows, columns, group.fusion_weights, hidden)
                with blame_plugin(str(self.features.pipeline.classifier)):
                    scores = self.estimator.class_scores(distances, column_classes)
                split_numbers = [group.split_of_probe[clip] for clip in owners[first_row_of_each_clip(owners)].tolist()]
                window_predictions = WindowPredictions(classes, scores.argmax(axis=1), scores, owners)
                yield ScoredBlock(split_numbers, window_predictions, distances, column_clips)

    def excluded_columns(self, group: SplitGroup, probe_clips: Array) -> Array:
        """Mark, for each probe row, the gallery rows that its split leaves out."""
        is_excluded = np.zeros((len(probe_clips), len(self.label_codes)), bool)
        for row, clip in enumerate(probe_clips.tolist()):
            gallery: object = self.splits[group.split_of_probe[clip]].gallery
            assert isinstance(gallery, AllClipsExcept)
            is_excluded[row, gallery.excluded] = True
        return is_excluded.take(self.features.gallery.owners, axis=1)

    def with_nearest_clips(self, block: ScoredBlock) -> WindowPredictions:
        """Add each window's nearest gallery clip, and its nearest of the true class, which `errors` shows."""
        distances, column_labels = block.distances, self.label_codes[block.column_clips]
        true_labels = self.label_codes[block.window_predictions.owners]
        nearest = distances.argmin(axis=1)
        nearest_true = nearest.copy()
        is_wrong = column_labels[nearest] != true_labels
        is_true_class = column_labels == true_labels[is_wrong, None]
        nearest_true[is_wrong] = np.where(is_true_class, distances[is_wrong], np.inf).argmin(axis=1)
        columns = np.column_stack([nearest, nearest_true])
        neighbours = block.column_clips[columns]
        neighbours[column_labels[nearest_true] != true_labels, 1] = -1
        nearest_distances = np.take_along_axis(distances, columns, axis=1)
        return replace(block.window_predictions, neighbours=neighbours, distances=nearest_distances)

    def gallery_ranks(self, block: ScoredBlock) -> Iterator[list[int]]:
        """For each probe clip, yield the ranks of the gallery clips of its own class among all the gallery clips.

        The distance between two clips is the mean, over the probe's windows, of that to the other's nearest window.
        """
        windows, first_columns = block.window_predictions, first_row_of_each_clip(block.column_clips)
        to_gallery_clips = np.minimum.reduceat(block.distances, first_columns, axis=1)
        gallery_labels = self.label_codes[block.column_clips[first_columns]]
        clip_distances = np.add.reduceat(to_gallery_clips, windows.starts)
        for distances, label in zip(clip_distances, self.label_codes[windows.owners[windows.starts]], strict=True):
            yield ranks_of_columns(distances, np.sort(distances), np.flatnonzero(gallery_labels == label)).tolist()

    def window_predictions_of_band(self, band: DistanceBand) -> list[tuple[int, WindowPredictions]]:
        """Score a band without masking, and pair each block's predictions with the number of its split."""
        return [(block.split_numbers[0], block.window_predictions) for block in self.score_blocks(band)]

    def vote_in_band(
        self, clips: Sequence[ClipInfo], band: DistanceBand, *, keep_scores: bool, rank_gallery: bool
    ) -> list[tuple[list[int], dict[int, Prediction], WindowPredictions | None]]:
        """For each block of a band, return its clips' split numbers, their predictions, and its scores on request."""
        voted_blocks = []
        for block in self.score_blocks(band):
            split_names = [self.splits[number].name for number in block.split_numbers]
            predictions = vote_on_clips(clips, self.with_nearest_clips(block), split_names)
            if rank_gallery:
                for position, ranks in zip(list(predictions), self.gallery_ranks(block), strict=True):
                    predictions[position] = msgspec.structs.replace(predictions[position], gallery_ranks=ranks)
            voted_blocks.append((block.split_numbers, predictions, block.window_predictions if keep_scores else None))
        return voted_blocks


def concatenate_blocks(blocks: Sequence[WindowPredictions]) -> WindowPredictions:
    """Join the predictions for the blocks of one split."""
    if not blocks:
        return WindowPredictions(np.zeros(0, str), np.zeros(0, int), np.zeros((0, 1)), np.zeros(0, int))
    return WindowPredictions(
        blocks[0].classes,
        np.concatenate([block.predicted for block in blocks]),
        np.concatenate([block.scores for block in blocks]),
        np.concatenate([block.owners for block in blocks]),
    )


def classify_by_distance(
    parts: Sequence[PipelineFeatures], labels: Array, splits: Sequence[Split], workers: Workers
) -> list[WindowPredictions]:
    """Return each split's class scores for the windows of its probes. `labels` are those of the gallery's clips."""
    distances = MethodDistances.prepare(parts, workers)
    weights = distances.fusion_weights((split.gallery for split in splits), workers)
    search = GallerySearch.plan(parts[0], labels, splits, weights, allow_masking=False)
    blocks_of_split: list[list[WindowPredictions]] = [[] for _ in splits]
    for blocks in distances.map_bands(search.window_predictions_of_band, workers):
        for split_number, window_predictions in blocks:
            blocks_of_split[split_number].append(window_predictions)
    return list(map(concatenate_blocks, blocks_of_split))


def evaluate_by_distance(
    parts: Sequence[PipelineFeatures],
    clips: Sequence[ClipInfo],
    splits: Sequence[Split],
    workers: Workers,
    *,
    keep_scores: bool,
    rank_gallery: bool,
) -> list[SplitEvaluation]:
    """Predict each split's probes from its own gallery. With `rank_gallery`, also fill in their `gallery_ranks`."""
    distances = MethodDistances.prepare(parts, workers)
    weights = distances.fusion_weights((split.gallery for split in splits), workers)
    labels = np.array([clip.label for clip in clips])
    search = GallerySearch.plan(parts[0], labels, splits, weights, allow_masking=not (keep_scores or rank_gallery))
    vote_in_band = partial(search.vote_in_band, clips, keep_scores=keep_scores, rank_gallery=rank_gallery)

    predictions_of_split: list[dict[int, Prediction]] = [{} for _ in splits]
    blocks_of_split: list[list[WindowPredictions]] = [[] for _ in splits]
    for voted_blocks in distances.map_bands(vote_in_band, workers):
        for split_numbers, predictions, window_predictions in voted_blocks:
            for split_number, (position, prediction) in zip(split_numbers, predictions.items(), strict=True):
                predictions_of_split[split_number][position] = prediction
            if window_predictions:
                blocks_of_split[split_numbers[0]].append(window_predictions)
    return [
        SplitEvaluation(
            predictions_for_all_probes(clips, split, predictions), concatenate_blocks(blocks) if keep_scores else None
        )
        for split, predictions, blocks in zip(splits, predictions_of_split, blocks_of_split, strict=True)
    ]
