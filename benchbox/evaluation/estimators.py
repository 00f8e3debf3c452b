"""Making new estimators, fitting them, and predicting with a fitted classifier."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.clips import ClipInfo
from benchbox.core.components import Classifier, Component
from benchbox.core.errors import InputError, PluginError, blame_plugin
from benchbox.core.prototype import EstimatorFactory
from benchbox.evaluation.interfaces import FollowsScores
from benchbox.evaluation.pipelines import takes_sequences_or_sets
from benchbox.evaluation.voting import WindowPredictions, encode_by_first_appearance
from benchbox.extraction.feature_table import FeatureTable
from benchbox.extraction.rows import Rows
from benchbox.registry.spec import Choice
from benchbox.runtime.parallel import INLINE, Workers
from benchbox.runtime.resources import free_memory


@dataclass(frozen=True, eq=False)
class TrainingTargets:
    """The labels and subjects of clips or windows. A learner gets nothing else besides the features."""

    labels: Array
    subjects: Array

    @classmethod
    def from_clips(cls, clips: Sequence[ClipInfo]) -> "TrainingTargets":
        return cls(np.array([clip.label for clip in clips]), np.array([clip.subject for clip in clips]))

    def __getitem__(self, positions: Array) -> "TrainingTargets":
        return TrainingTargets(self.labels[positions], self.subjects[positions])

    def without_labels(self) -> "TrainingTargets":
        return TrainingTargets(np.full(len(self.labels), "unknown"), self.subjects)


def make_estimator(choice: Choice[Component], seed: int) -> Any:
    """Make a new, unfitted estimator, with the run's seed wherever it would otherwise draw a random one."""
    with blame_plugin(str(choice)):
        estimator = choice()
        if hasattr(estimator, "__sklearn_clone__"):
            # The function may return one shared object, or hold one as a step, which would keep what it learns.
            estimator = EstimatorFactory(estimator)()
        elif estimator is choice():
            raise PluginError("its function must make a new estimator each time, or one split would learn from another")
        set_random_state_and_score_shape(estimator, seed, set())
    return estimator


def set_random_state_and_score_shape(value: Any, seed: int, visited_ids: set[int]) -> None:
    """Seed an estimator and all its steps, cross-validators and grids, and make them give one score per class."""
    if id(value) in visited_ids or inspect.isclass(value) or inspect.ismodule(value):
        return
    is_root = not visited_ids
    visited_ids.add(id(value))
    children: Iterable[Any] = ()
    if isinstance(value, dict):
        children = value.values()
    elif isinstance(value, list | tuple):
        children = value
    elif is_root or hasattr(value, "fit") or hasattr(value, "random_state"):
        if getattr(value, "random_state", seed) is None:
            value.random_state = seed
        if getattr(value, "decision_function_shape", "") == "ovo":
            value.decision_function_shape = "ovr"
        children = getattr(value, "__dict__", {}).values()
    for child in children:
        set_random_state_and_score_shape(child, seed, visited_ids)


def fit_new_estimator(
    choice: Choice[Any], features: Any, targets: TrainingTargets, seed: int, workers: Workers = INLINE
) -> Any:
    """Make an estimator and fit it, passing the subjects and the workers' `map` if it asks for them."""
    estimator = make_estimator(choice, seed)
    with blame_plugin(str(choice)):
        options: dict[str, Any] = {}
        if supports_parallel_fit(estimator):
            options["parallel_map"] = partial(workers.map, nogil=choice.component.nogil)
        if requests_groups(estimator):
            from sklearn import config_context

            with config_context(enable_metadata_routing=True):
                estimator.fit(features, targets.labels, groups=targets.subjects, **options)
        elif choice.component.subjects:
            estimator.fit(features, targets.labels, groups=targets.subjects, **options)
        else:
            estimator.fit(features, targets.labels, **options)
    return estimator


def supports_parallel_fit(estimator: Any) -> bool:
    """Whether it follows `SupportsParallelFit`. `isinstance` cannot tell, since it does not look at parameters."""
    return inspect.ismethod(estimator.fit) and "parallel_map" in inspect.signature(estimator.fit).parameters


def requests_groups(estimator: Any) -> bool:
    """Whether a scikit-learn estimator has a part, such as `GroupKFold`, that declares a need for groups."""
    try:
        return bool(estimator.get_metadata_routing().consumes("fit", ["groups"]))
    except (AttributeError, NotImplementedError):
        return False


def require_fits_in_memory(rows: Rows) -> Rows:
    """Return the rows, or raise `InputError` if they could not all be read into memory."""
    needed_bytes = 4 * rows.width * max(int(rows.steps.sum()), len(rows) * rows.length)
    free_bytes = free_memory()
    if needed_bytes > free_bytes:
        raise InputError(
            f"it needs {needed_bytes / 2**20:,.0f} MiB of features in memory, and {free_bytes / 2**20:,.0f} MiB are "
            "free; put --transform pca before it, or use nn"
        )
    return rows


def read_features(rows: Rows, *, as_list: bool) -> Any:
    """Read features from disk as a matrix, or as a list with a `(T, D)` array per window."""
    require_fits_in_memory(rows)
    return rows.sequences() if as_list else np.asarray(rows)


@dataclass(frozen=True)
class FittedClassifier:
    """A fitted estimator. Calling it with a table of features classifies every window in the table."""

    choice: Choice[Classifier]
    estimator: Any
    classes: Array

    def __call__(self, table: FeatureTable) -> WindowPredictions:
        predicted_blocks, score_blocks = [np.zeros(0, int)], []
        with blame_plugin(str(self.choice)):
            predict = getattr(self.estimator.predict, "__func__", self.estimator.predict)
            predicts_highest_score = isinstance(predict, FollowsScores) and predict.follows_scores
            for block in table.rows.slices():
                features = read_features(table.rows[block], as_list=takes_sequences_or_sets(self.choice))
                scores = self.score_classes(features)
                if scores is not None:
                    score_blocks.append(scores)
                if scores is not None and predicts_highest_score:
                    predicted_blocks.append(scores.argmax(axis=1))
                else:
                    predicted_blocks.append(self.predict_class_codes(features))
        all_scores = np.concatenate(score_blocks) if score_blocks else None
        return WindowPredictions(self.classes, np.concatenate(predicted_blocks), all_scores, table.owners)

    def predict_class_codes(self, features: Any) -> Array:
        """Return the position in `classes` of each window's predicted label."""
        code_of_label = {label: code for code, label in enumerate(self.classes.tolist())}
        labels = np.asarray(self.estimator.predict(features))
        if labels.shape != (len(features),) or not set(labels.tolist()) <= set(code_of_label):
            raise PluginError(f"predict must give one of the training labels per window, not {labels[:3]!r}")
        return np.array([code_of_label[label] for label in labels.tolist()])

    def score_classes(self, features: Any) -> Array | None:
        """Return a score per window for each of `classes`, or None if the estimator does not give such scores."""
        scorer = getattr(self.estimator, "decision_function", None) or getattr(self.estimator, "predict_proba", None)
        if scorer is None:
            return None
        scores = np.asarray(scorer(features), float)
        if scores.ndim == 1:  # With two classes, scikit-learn scores only the second.
            scores = np.stack([-scores, scores], axis=1)
        column_labels = list(getattr(self.estimator, "classes_", sorted(self.classes)))
        if scores.shape != (len(features), len(column_labels)):
            return None
        if np.isnan(scores).any():
            raise PluginError("its scores hold NaN")
        column_of_label = {label: column for column, label in enumerate(column_labels)}
        return scores[:, [column_of_label[label] for label in self.classes]]


def fit_classifier(
    choice: Choice[Classifier], gallery: FeatureTable, targets: TrainingTargets, seed: int
) -> FittedClassifier:
    """Fit a new classifier on the gallery's windows. `targets` has an entry for every clip of the dataset."""
    window_targets = targets[gallery.owners]
    with blame_plugin(str(choice)):
        features = read_features(gallery.rows, as_list=takes_sequences_or_sets(choice))
    classes, _ = encode_by_first_appearance(window_targets.labels)
    return FittedClassifier(choice, fit_new_estimator(choice, features, window_targets, seed), classes)
