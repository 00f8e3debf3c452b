"""A method that has learned from all of a dataset."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchbox.core.arrays import Array, Form
from benchbox.core.components import Protocol
from benchbox.core.errors import InputError, PluginError
from benchbox.core.splits import Split
from benchbox.core.tasks import TASKS
from benchbox.datasets.loading import LoadedDataset
from benchbox.evaluation import splitting, tuning
from benchbox.evaluation.classifying import FittedClassifier, fit_classifier
from benchbox.evaluation.distances import is_distance_based
from benchbox.evaluation.estimators import Targets, require_fits_in_memory
from benchbox.evaluation.evaluator import classifier_input, evaluate
from benchbox.evaluation.methods import Method, Pipeline
from benchbox.evaluation.neighbours import PipelineFeatures, classify_by_distance
from benchbox.evaluation.transforming import FittedTransform, fit_transforms
from benchbox.evaluation.voting import WindowPredictions
from benchbox.experiments.batch import Batch
from benchbox.experiments.planning import Run
from benchbox.extraction.clip_features import ClipFeatures
from benchbox.extraction.feature_table import FeatureTable
from benchbox.extraction.rows import write_rows
from benchbox.prediction.calibration import Calibration, calibrate
from benchbox.registry.spec import Choice
from benchbox.results.schema import DatasetInfo
from benchbox.runtime.executor import Executor
from benchbox.runtime.parallel import INLINE, Workers

FOLDS = Choice(Protocol("folds", tuning.folds), {})


@dataclass(frozen=True, eq=False)
class Gallery:
    """A table of features in memory."""

    values: Array
    steps: Array
    owners: Array
    form: Form
    length: int

    @classmethod
    def of(cls, table: FeatureTable) -> "Gallery":
        return cls(
            require_fits_in_memory(table.rows).read_steps(),
            table.rows.steps,
            table.owners,
            table.form,
            table.rows.length,
        )

    def table(self, folder: Path) -> FeatureTable:
        rows = write_rows(folder, np.split(self.values, self.steps.cumsum()[:-1]))
        return FeatureTable(rows, self.owners, self.form).joined(self.length)


@dataclass(frozen=True, eq=False)
class FittedPart:
    pipeline: Pipeline
    form: Form
    width: int
    length: int
    """Of the descriptor's features, like `form` and `width`: the steps that a sequence is joined at."""
    chain: list[FittedTransform]
    gallery: Gallery | None
    """For a classifier that searches."""

    def probes(self, described: Sequence[ClipFeatures], folder: Path) -> FeatureTable:
        """What the classifier is given, for some pieces of a clip."""
        if any(piece.values.shape[1] != self.width for piece in described):
            raise PluginError(f"{self.pipeline.recipe.descriptor}: the features' length differs from the model's")
        rows = write_rows(folder, (window for piece in described for window in piece.windows()))
        owners = np.repeat(np.arange(len(described)), [len(piece.steps) for piece in described])
        table = FeatureTable(rows, owners, self.form).joined(self.length)
        return classifier_input(self.pipeline, self.chain, table, folder, INLINE)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    dataset: DatasetInfo
    parts: list[FittedPart]
    labels: Array
    """Of the training clips."""
    classifier: FittedClassifier | None
    """None if it searches the parts' galleries."""
    calibration: Calibration | None
    """None if the dataset had too few clips to hold any out."""

    def __repr__(self) -> str:
        names = "+".join(part.pipeline.recipe.descriptor.component.name for part in self.parts)
        return f"<Model: {names} on {self.dataset.marked(self.dataset.name)}, {len(set(self.labels))} classes>"

    @property
    def still(self) -> bool:
        return TASKS[self.dataset.task].still

    def verdicts(
        self, galleries: Sequence[FeatureTable], probes: Sequence[FeatureTable], workers: Workers
    ) -> WindowPredictions:
        if self.classifier:
            return self.classifier(probes[0])
        split = Split("", (), tuple(range(len(self.labels))), tuple(np.unique(probes[0].owners)))
        parts = list(map(PipelineFeatures, (part.pipeline for part in self.parts), galleries, probes))
        return classify_by_distance(parts, self.labels, [split], workers)[0]


def learn(methods: tuple[Method, ...], data: LoadedDataset, bench: Executor) -> Model:
    """Fit the method that does best on folds of the dataset, which also calibrate it."""
    if any(pipeline.recipe.descriptor.component.scope == "dataset" for pipeline in methods[0]):
        raise InputError("precomputed features cannot label a new clip")
    everything = tuple(range(len(data.clips)))
    split, targets = Split("all", everything, everything, ()), Targets.of(data.clips)
    splitting.check_classes([split], data.clips, data.blank)
    folds: tuple[Split, ...] = ()
    with suppress(InputError):
        folds = tuning.inner_splits(FOLDS.component, data.clips, split, data.info.task)
    if len(methods) > 1 and not folds:
        raise InputError("--tune: the dataset has too few clips to hold any out")
    run = Run(methods, None, FOLDS, [split], [folds] if len(methods) > 1 else [], [])
    batch = Batch(data, [run], bench)
    batch.check()
    features = [batch.features(pipeline, pipeline.recipe) for pipeline in methods[batch.winners(run)[0]]]
    calibration = None
    with suppress(InputError):  # A fold may lack what a learner needs, such as a second class.
        splitting.check_classes(folds, data.clips, data.blank)
        if folds:
            calibration = calibrate(evaluate(features, data.clips, folds, bench.workers), targets.labels)
    parts, classifier = [], None
    for part in features:
        pipeline, table = part.pipeline, part.gallery
        chain = fit_transforms(pipeline, table, targets, bench.folder, bench.workers)
        gallery = classifier_input(pipeline, chain, table, bench.folder, bench.workers)
        if not is_distance_based(pipeline):
            classifier = fit_classifier(pipeline.classifier, gallery, targets, pipeline.recipe.seed)
        kept = None if classifier else Gallery.of(gallery)
        parts.append(FittedPart(pipeline, table.form, table.rows.width, table.rows.length, chain, kept))
    return Model(data.info, parts, targets.labels, classifier, calibration)
