"""Labelling a stream of masks with a model."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchbox.core.arrays import Array, Masks, crop
from benchbox.core.errors import InputError
from benchbox.evaluation.voting import WindowPredictions, winning_classes
from benchbox.extraction.clip_features import ClipFeatures, FeatureRecipe, describe_masks
from benchbox.extraction.windows import CLIP
from benchbox.prediction.frame_edges import cutting_edges
from benchbox.prediction.model import Model
from benchbox.prediction.timeline import (
    Segment,
    Silhouette,
    crop_silhouettes,
    merge_windows,
    stack_silhouettes,
    stream_windows,
)
from benchbox.registry.spec import Choice
from benchbox.runtime.executor import Executor

WINDOWS_PER_BATCH = 96
MIN_FRAMES_BESIDE_EDGE = 6
"""Fewer frames than this, next to frames that are cut by the edge, show too little of an action to label."""
MIN_TYPICALITY = 0.1
"""With `reject`, a window that is less like the training data than this is rejected, whatever its score."""
NONE_OF_THESE = "(none of these)"


class Labeller:
    """Labels clips or shapes with one model.

    `reject` is the share of the dataset's held-out windows that would be answered with `NONE_OF_THESE`.
    """

    def __init__(self, model: Model, executor: Executor, reject: float = 0) -> None:
        if not (isinstance(reject, int | float) and 0 <= reject < 1):
            raise InputError(f"--reject is a share from 0 to 1, such as 0.05, not {reject!r}")
        self.model, self.executor = model, executor
        self.min_score, self.min_typicality = -np.inf, 0.0
        if reject:
            if not model.calibration:
                raise InputError("--reject needs a threshold, and the dataset had too few clips to hold any out for it")
            self.min_score, self.min_typicality = model.calibration.rejection_threshold(reject), MIN_TYPICALITY
        self.galleries = [part.gallery.write_table(executor.folder) for part in model.parts if part.gallery]
        self.recipes = [part.pipeline.recipe for part in model.parts]
        self.windowing_recipe = self.recipes[0]
        # Each window is filtered and described as a clip of its own, since the action may change at any frame.
        if any(part.pipeline.joins_windows_of_a_clip(part.form) for part in model.parts):
            self.windowing_recipe = with_whole_clip_windows(self.windowing_recipe)
        elif not self.windowing_recipe.window_length:
            self.recipes = [with_whole_clip_windows(recipe) for recipe in self.recipes]

    def label_shapes(self, masks: Iterable[Masks]) -> list[Segment]:
        """Give each mask a segment of its own."""
        segments: list[Segment] = []

        def listed_masks() -> Iterator[Masks]:
            for number, mask in enumerate(masks):
                segments.append(Segment(number, number, None))
                yield mask

        for segment in self.label_windows([silhouette] for silhouette in crop_silhouettes(listed_masks())):
            segments[segment.first] = segment
        return segments

    def label_clip(self, masks: Iterable[Masks]) -> list[Segment]:
        """Divide all the frames into segments. A frame in which the edge cuts the person counts as blank."""
        frame_count = 0
        cut_frames: set[int] = set()

        def uncut_masks() -> Iterator[Masks]:
            nonlocal frame_count
            for mask in masks:
                is_cut = any(edge not in self.model.tolerated_edges for edge in cutting_edges(mask))
                if is_cut:
                    cut_frames.add(frame_count)
                frame_count += 1
                yield np.zeros((1, 1), bool) if is_cut else mask

        def is_glimpse(window: list[Silhouette]) -> bool:
            is_short = len(window) < min(MIN_FRAMES_BESIDE_EDGE, self.windowing_recipe.window_length or np.inf)
            return is_short and not cut_frames.isdisjoint(range(window[0].frame - 1, window[-1].frame + 2))

        windows = stream_windows(crop_silhouettes(uncut_masks()), self.windowing_recipe)
        segments = list(merge_windows(self.label_windows(itertools.filterfalse(is_glimpse, windows))))
        if not segments:
            return [Segment(0, frame_count - 1, None)] if frame_count else []
        start, end = Segment(0, segments[0].first - 1, None), Segment(segments[-1].last + 1, frame_count - 1, None)
        return [segment for segment in (start, *segments, end) if segment.first <= segment.last]

    def label_windows(self, windows: Iterator[list[Silhouette]]) -> Iterator[Segment]:
        workers = self.executor.workers
        while batch := list(itertools.islice(windows, WINDOWS_PER_BATCH)):
            features_by_part = [
                list(workers.map(partial(describe_window, recipe), batch, nogil=recipe.nogil))
                for recipe in self.recipes
            ]
            # A filter may leave nothing of a window.
            usable = [index for index in range(len(batch)) if all(part[index].steps for part in features_by_part)]
            if not usable:
                continue
            features_by_part = [[features[index] for index in usable] for features in features_by_part]
            batch = [batch[index] for index in usable]
            for window, (label, confidence) in zip(batch, self.classify(batch, features_by_part), strict=True):
                yield Segment(window[0].frame, window[-1].frame, label, confidence)

    def classify(
        self, windows: Sequence[list[Silhouette]], features_by_part: Sequence[Sequence[ClipFeatures]]
    ) -> Iterator[tuple[str, float | None]]:
        """Each window's label and confidence."""
        with TemporaryDirectory(dir=self.executor.folder) as folder:
            probes = [
                part.transform_features(features, Path(folder))
                for part, features in zip(self.model.parts, features_by_part, strict=True)
            ]
            predictions = self.model.classify(self.galleries, probes, self.executor.workers)
        labels = predictions.classes[winning_classes(predictions)].tolist()
        if not self.model.calibration:
            yield from ((str(label), None) for label in labels)
            return
        scores, typicality = predictions.clip_scores(), self.feature_typicality(features_by_part, predictions)
        if ranges := self.model.silhouette_ranges:
            some_masks = ([silhouette.mask for silhouette in window[:: 1 + len(window) // 3]] for window in windows)
            typicality = np.minimum(typicality, [ranges.typicality(masks) for masks in some_masks])
        confidences = self.model.calibration.expected_accuracy(predictions)[predictions.starts] * typicality
        for index, label in enumerate(labels):
            has_low_score = scores is not None and scores[index].max() < self.min_score
            if has_low_score or typicality[index] < self.min_typicality:
                yield NONE_OF_THESE, None
            else:
                yield str(label), float(confidences[index])

    def feature_typicality(
        self, features_by_part: Sequence[Sequence[ClipFeatures]], predictions: WindowPredictions
    ) -> Array:
        """How like the training data each window is, from 0 to 1, by the descriptor that finds it least so."""
        by_part = [
            [part.novelty_detector.typicality(excerpt.windows(), part.form).mean() for excerpt in features]
            for part, features in zip(self.model.parts, features_by_part, strict=True)
            if part.novelty_detector
        ]
        if by_part:
            return np.asarray(np.min(by_part, axis=0))
        scores = predictions.clip_scores()
        if scores is not None and self.model.calibration:
            return self.model.calibration.score_typicality(scores.max(axis=1))
        return np.ones(len(predictions.starts))


def with_whole_clip_windows(recipe: FeatureRecipe) -> FeatureRecipe:
    return replace(recipe, windows=Choice(CLIP, {}))


def describe_window(recipe: FeatureRecipe, window: list[Silhouette]) -> ClipFeatures:
    margin = max(window[0].mask.shape) // 4  # Some filters thicken the silhouette.
    first_frame = window[0].frame
    masks = crop(stack_silhouettes(window), margin)
    return describe_masks(recipe, f"at frame {first_frame}", masks, [recipe.seed, first_frame])
