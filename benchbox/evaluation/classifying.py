"""Fitting a classifier, and asking it about windows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.components import Classifier
from benchbox.core.errors import PluginError, blame_plugin
from benchbox.evaluation.estimators import Targets, fitted, require_fits_in_memory
from benchbox.evaluation.methods import takes_sequences_or_sets
from benchbox.evaluation.voting import WindowPredictions, classes_of
from benchbox.extraction.feature_table import FeatureTable
from benchbox.extraction.rows import Rows
from benchbox.registry.spec import Choice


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
