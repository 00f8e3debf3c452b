"""A method that has learned from all of a dataset."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchbox.core.arrays import Array, Form, Masks
from benchbox.core.components import Protocol
from benchbox.core.errors import InputError, PluginError
from benchbox.core.splits import Split
from benchbox.core.tasks import TASKS
from benchbox.datasets import store
from benchbox.datasets.formats.arrays import spread_indices
from benchbox.datasets.loading import LoadedDataset
from benchbox.evaluation import splitting, tuning
from benchbox.evaluation.distances import PipelineFeatures, is_distance_based
from benchbox.evaluation.estimators import FittedClassifier, TrainingTargets, fit_classifier, require_fits_in_memory
from benchbox.evaluation.evaluator import evaluate_method, transform_for_classifier
from benchbox.evaluation.neighbours import classify_by_distance
from benchbox.evaluation.pipelines import Method, Pipeline
from benchbox.evaluation.transforms import FittedTransform, fit_transforms
from benchbox.evaluation.voting import WindowPredictions
from benchbox.experiments.running import describe_best_method
from benchbox.extraction.clip_features import ClipFeatures
from benchbox.extraction.feature_table import FeatureTable
from benchbox.extraction.rows import write_rows
from benchbox.prediction import frame_edges
from benchbox.prediction.calibration import (
    Calibration,
    NoveltyDetector,
    SilhouetteRanges,
    calibrate,
    fit_novelty_detector,
    silhouette_statistics,
)
from benchbox.registry.spec import Choice
from benchbox.results.schema import DatasetInfo
from benchbox.runtime.executor import Executor
from benchbox.runtime.parallel import INLINE, Workers

FOLDS = Choice(Protocol("folds", tuning.default_inner_splits), {})
SAMPLE_CLIPS = 256
SAMPLE_FRAMES = 6


@dataclass(frozen=True, eq=False)
class Gallery:
    """The training features that a distance-based classifier searches. The fields' names are stored in models."""

    values: Array
    steps: Array
    owners: Array
    form: Form
    length: int

    @classmethod
    def from_table(cls, table: FeatureTable) -> "Gallery":
        values = require_fits_in_memory(table.rows).read_steps()
        return cls(values, table.rows.steps, table.owners, table.form, table.rows.length)

    def write_table(self, folder: Path) -> FeatureTable:
        rows = write_rows(folder, np.split(self.values, self.steps.cumsum()[:-1]))
        return FeatureTable(rows, self.owners, self.form).with_sequence_length(self.length)


@dataclass(frozen=True, eq=False)
class FittedPipeline:
    """One descriptor of a model, with all that was fitted on its features. A fusion has several."""

    pipeline: Pipeline
    form: Form
    feature_count: int
    sequence_length: int
    """The number of steps that a sequence is resampled to, where it is read as one vector."""
    transforms: list[FittedTransform]
    gallery: Gallery | None
    """It is None unless the classifier is distance-based."""
    novelty_detector: NoveltyDetector | None

    def transform_features(self, features: Sequence[ClipFeatures], folder: Path) -> FeatureTable:
        """Turn the features of some excerpts of a clip into the classifier's input."""
        if any(excerpt.values.shape[1] != self.feature_count for excerpt in features):
            raise PluginError(f"{self.pipeline.recipe.descriptor}: the features' length differs from the model's")
        rows = write_rows(folder, (window for excerpt in features for window in excerpt.windows()))
        owners = np.repeat(np.arange(len(features)), [len(excerpt.steps) for excerpt in features])
        table = FeatureTable(rows, owners, self.form).with_sequence_length(self.sequence_length)
        return transform_for_classifier(self.pipeline, self.transforms, table, folder, INLINE)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted model. `benchbox.fit` makes one, and `benchbox.predict` uses it.

    Attributes
    ----------
    dataset : DatasetInfo
        The name, task and fingerprint of the dataset that it learned from.
    labels : numpy.ndarray
        The label of each training clip.
    read_parameters : dict
        How the training files were turned into masks, such as `foreground`. New files are read in the same way.

    Examples
    --------
    >>> import benchbox
    >>> model = benchbox.fit("hu", dataset="mannequin:people=3")
    >>> model.dataset.task
    'action'
    """

    dataset: DatasetInfo
    parts: list[FittedPipeline]
    labels: Array
    classifier: FittedClassifier | None
    """It is None if the classifier is distance-based, and so searches the galleries of the parts."""
    calibration: Calibration | None
    """It is None if the dataset had too few clips to hold any out."""
    read_parameters: dict[str, Any]
    tolerated_edges: list[frame_edges.Edge]
    """The edges of the frame that often cut the training silhouettes, and so may cut new ones."""
    silhouette_ranges: SilhouetteRanges | None

    def __repr__(self) -> str:
        names = "+".join(part.pipeline.recipe.descriptor.component.name for part in self.parts)
        return (
            f"<Model: {names} on {self.dataset.mark_if_synthetic(self.dataset.name)}, {len(set(self.labels))} classes>"
        )

    @property
    def still(self) -> bool:
        """Whether it labels single images, and not clips."""
        return TASKS[self.dataset.task].still

    def classify(
        self, galleries: Sequence[FeatureTable], probes: Sequence[FeatureTable], workers: Workers
    ) -> WindowPredictions:
        """Classify transformed features, which come as one table for each part."""
        if self.classifier:
            return self.classifier(probes[0])
        split = Split("", (), tuple(range(len(self.labels))), tuple(np.unique(probes[0].owners)))
        parts = list(map(PipelineFeatures, (part.pipeline for part in self.parts), galleries, probes))
        return classify_by_distance(parts, self.labels, [split], workers)[0]


def fit_model(methods: tuple[Method, ...], data: LoadedDataset, executor: Executor) -> Model:
    """Fit the method that does best on folds of the dataset. The same folds calibrate its confidence."""
    if any(pipeline.recipe.descriptor.component.scope == "dataset" for pipeline in methods[0]):
        raise InputError("precomputed features cannot label a new clip")
    all_clips = tuple(range(len(data.clips)))
    split, targets = Split("all", all_clips, all_clips, ()), TrainingTargets.from_clips(data.clips)
    splitting.check_galleries_have_two_classes([split], data.clips, data.blank)
    folds: tuple[Split, ...] = ()
    with suppress(InputError):
        folds = tuning.inner_splits(FOLDS.component, data.clips, split, data.info.task)
    if len(methods) > 1 and not folds:
        raise InputError("--tune: the dataset has too few clips to hold any out")
    features = describe_best_method(methods, folds, data, executor)

    calibration = None
    with suppress(InputError):  # A fold may lack what a learner needs, such as a second class.
        splitting.check_galleries_have_two_classes(folds, data.clips, data.blank)
        if folds:
            held_out = evaluate_method(
                features, data.clips, folds, executor.workers, task=data.info.task, keep_scores=True
            )
            predictions = [fold.window_predictions for fold in held_out if fold.window_predictions is not None]
            calibration = calibrate(predictions, targets.labels)

    parts, classifier = [], None
    for part in features:
        pipeline, table = part.pipeline, part.gallery
        transforms = fit_transforms(pipeline, table, targets, executor.folder, executor.workers)
        transformed = transform_for_classifier(pipeline, transforms, table, executor.folder, executor.workers)
        gallery = None
        if is_distance_based(pipeline):
            gallery = Gallery.from_table(transformed)
        else:
            classifier = fit_classifier(pipeline.classifier, transformed, targets, pipeline.recipe.seed)
        detector = fit_novelty_detector(table, folds) if calibration else None
        parts.append(
            FittedPipeline(pipeline, table.form, table.rows.width, table.rows.length, transforms, gallery, detector)
        )
    read_parameters = {
        **data.read_parameters,
        "usual_foreground": store.usual_foreground(data.masks),
    }
    edges_by_frame, statistics = [], []
    for mask in sample_masks(data):
        edges_by_frame.append(frame_edges.cutting_edges(mask))
        statistics.append(silhouette_statistics(mask))
    tolerated_edges = frame_edges.edges_that_often_cut(edges_by_frame)
    ranges = SilhouetteRanges.from_statistics(statistics)
    return Model(data.info, parts, targets.labels, classifier, calibration, read_parameters, tolerated_edges, ranges)


def sample_masks(data: LoadedDataset) -> Iterator[Masks]:
    """Some masks that are not blank, from all through the dataset."""
    clips = [clip for clip in data.masks if clip.usable]
    for position in spread_indices(len(clips), SAMPLE_CLIPS):
        clip = clips[position]
        cropped_masks, (top, bottom, left, right) = clip.inside(), clip.box
        usable_frames = np.flatnonzero(cropped_masks.any(axis=(1, 2)))
        for index in spread_indices(len(usable_frames), SAMPLE_FRAMES):
            mask = np.zeros(clip.shape[1:], bool)
            mask[top:bottom, left:right] = cropped_masks[usable_frames[index]]
            yield mask
