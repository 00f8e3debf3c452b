"""Making an estimator afresh, and fitting it."""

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
from benchbox.evaluation.methods import takes_sequences_or_sets
from benchbox.evaluation.voting import WindowPredictions, classes_of
from benchbox.extraction.feature_table import FeatureTable
from benchbox.extraction.rows import Rows
from benchbox.registry.spec import Choice
from benchbox.runtime.parallel import INLINE, Workers
from benchbox.runtime.resources import free_memory


@dataclass(frozen=True, eq=False)
class Targets:
    """What a learner may know of clips or rows, besides their features."""

    labels: Array
    subjects: Array

    @classmethod
    def of(cls, clips: Sequence[ClipInfo]) -> "Targets":
        return cls(np.array([clip.label for clip in clips]), np.array([clip.subject for clip in clips]))

    def __getitem__(self, positions: Array) -> "Targets":
        return Targets(self.labels[positions], self.subjects[positions])

    def unlabelled(self) -> "Targets":
        return Targets(np.full(len(self.labels), "unknown"), self.subjects)


def make_estimator(choice: Choice[Component], seed: int) -> Any:
    """A new estimator, with the run's seed wherever it would otherwise draw its own."""
    with blame_plugin(str(choice)):
        estimator = choice()
        if hasattr(estimator, "__sklearn_clone__"):
            # It, or a step of it, may be one object that would carry what it learns.
            estimator = EstimatorFactory(estimator)()
        elif estimator is choice():
            raise PluginError("its function must make a new estimator each time, or one split would learn from another")
        settle(estimator, seed, set())
    return estimator


def settle(value: Any, seed: int, seen: set[int]) -> None:
    """In an estimator, its parts, its cross-validation and its grids: seed what is not, and ask for a score a class."""
    if id(value) in seen or inspect.isclass(value) or inspect.ismodule(value):
        return
    is_root = not seen
    seen.add(id(value))
    parts: Iterable[Any] = ()
    if isinstance(value, dict):
        parts = value.values()
    elif isinstance(value, list | tuple):
        parts = value
    elif is_root or hasattr(value, "fit") or hasattr(value, "random_state"):
        if getattr(value, "random_state", seed) is None:
            value.random_state = seed
        if getattr(value, "decision_function_shape", "") == "ovo":
            value.decision_function_shape = "ovr"
        parts = getattr(value, "__dict__", {}).values()
    for part in parts:
        settle(part, seed, seen)


def fitted(choice: Choice[Any], features: Any, targets: Targets, seed: int, workers: Workers = INLINE) -> Any:
    estimator = make_estimator(choice, seed)
    with blame_plugin(str(choice)):
        options: dict[str, Any] = {}
        if inspect.ismethod(estimator.fit) and "parallel_map" in inspect.signature(estimator.fit).parameters:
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


def requests_groups(estimator: Any) -> bool:
    """Whether a scikit-learn estimator has a part, such as `GroupKFold`, that declares a need for groups."""
    try:
        return bool(estimator.get_metadata_routing().consumes("fit", ["groups"]))
    except (AttributeError, NotImplementedError):
        return False


def require_fits_in_memory(rows: Rows) -> Rows:
    """Rows that an estimator needs in memory at once, refused if they cannot be."""
    needed = 4 * rows.width * max(int(rows.steps.sum()), len(rows) * rows.length)
    free = free_memory()
    if needed > free:
        raise InputError(
            f"it needs {needed / 2**20:,.0f} MiB of features in memory, and {free / 2**20:,.0f} MiB are free; "
            "put --transform pca before it, or use nn"
        )
    return rows


@dataclass(frozen=True)
class FittedClassifier:
    choice: Choice[Classifier]
    estimator: Any
    classes: Array

    def __call__(self, table: FeatureTable) -> WindowPredictions:
        rows = table.rows
        predicted, scores = [np.zeros(0, int)], []
        with blame_plugin(str(self.choice)):
            follows = getattr(self.estimator.predict, "follows_scores", False)
            for part in rows.slices():
                features = as_taken(self.choice, rows[part])
                found = self.scores(features)
                predicted.append(found.argmax(axis=1) if follows and found is not None else self.predicted(features))
                if found is not None:
                    scores.append(found)
        return WindowPredictions(
            self.classes, np.concatenate(predicted), np.concatenate(scores) if scores else None, table.owners
        )

    def predicted(self, features: Any) -> Array:
        position = {name: index for index, name in enumerate(self.classes.tolist())}
        labels = np.asarray(self.estimator.predict(features))
        if labels.shape != (len(features),) or not set(labels.tolist()) <= set(position):
            raise PluginError(f"predict must give one of the training labels per window, not {labels[:3]!r}")
        return np.array([position[label] for label in labels.tolist()])

    def scores(self, features: Any) -> Array | None:
        method = getattr(self.estimator, "decision_function", None) or getattr(self.estimator, "predict_proba", None)
        if method is None:
            return None
        scores = np.asarray(method(features), float)
        scores = np.stack([-scores, scores], axis=1) if scores.ndim == 1 else scores
        columns = list(getattr(self.estimator, "classes_", sorted(self.classes)))
        if scores.shape != (len(features), len(columns)):
            return None
        if np.isnan(scores).any():
            raise PluginError("its scores hold NaN")
        return scores[:, [columns.index(name) for name in self.classes]]


def as_taken(choice: Choice[Classifier], rows: Rows) -> Array | list[Array]:
    return (
        require_fits_in_memory(rows).sequences()
        if takes_sequences_or_sets(choice)
        else np.asarray(require_fits_in_memory(rows))
    )


def fit_classifier(choice: Choice[Classifier], gallery: FeatureTable, targets: Targets, seed: int) -> FittedClassifier:
    own = targets[gallery.owners]
    with blame_plugin(str(choice)):
        features = as_taken(choice, gallery.rows)
    return FittedClassifier(choice, fitted(choice, features, own, seed), classes_of(own.labels)[0])
