"""Fitting transforms and classifiers, each made afresh."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.components import Classifier, Component, Transform
from benchbox.core.errors import InputError, PluginError, blame
from benchbox.core.prototype import Prototype
from benchbox.evaluation.voting import Verdicts, classes_of
from benchbox.extraction.rows import Rows, write_rows
from benchbox.registry.spec import Choice
from benchbox.runtime.parallel import INLINE, Workers
from benchbox.runtime.resources import free_memory


def make(choice: Choice[Component], seed: int) -> Any:
    """A new estimator, with the run's seed wherever it would otherwise draw its own."""
    with blame(str(choice)):
        estimator = choice()
        if hasattr(estimator, "__sklearn_clone__"):
            # It, or a step of it, may be one object that would carry what it learns.
            estimator = Prototype(estimator)()
        elif estimator is choice():
            raise PluginError("its function must make a new estimator each time, or one split would learn from another")
        seed_all(estimator, seed, set())
    return estimator


def seed_all(value: Any, seed: int, seen: set[int]) -> None:
    """Set each `random_state` that is None: in an estimator, its parts, its cross-validation and its grids."""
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
        parts = getattr(value, "__dict__", {}).values()
    for part in parts:
        seed_all(part, seed, seen)


def whole(rows: Rows) -> Rows:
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
class FittedTransform:
    choice: Choice[Transform]
    estimator: Any
    sequences: bool
    """Whether it maps each step of a sequence, and not each window."""

    def __call__(self, rows: Rows, folder: Path, workers: Workers = INLINE) -> Rows:
        source = rows.stacked() if self.sequences else rows
        blocks = workers.map(self.block, [source[part] for part in source.slices()], nogil=self.choice.component.nogil)
        mapped = write_rows(folder, blocks).stacked()
        if not self.sequences:
            return mapped
        return replace(mapped, starts=np.cumsum(rows.steps) - rows.steps, steps=rows.steps, length=rows.length)

    def block(self, rows: Rows) -> Array:
        features = np.asarray(rows)
        with blame(str(self.choice)):
            mapped = np.asarray(self.estimator.transform(features), np.float32)
            if mapped.ndim != 2 or len(mapped) != len(features) or not mapped.size or not np.isfinite(mapped).all():
                raise PluginError(f"expected {len(features)} rows of finite numbers, got shape {mapped.shape} or NaN")
        return mapped


def shares(estimator: Any) -> bool:
    """Whether a transform's `fit` asks for a `map` over the workers."""
    return inspect.ismethod(estimator.fit) and "parallel_map" in inspect.signature(estimator.fit).parameters


def fit_chain(
    chain: Sequence[Choice[Transform]],
    rows: Rows,
    labels: Array,
    *,
    sequences: bool,
    seed: int,
    folder: Path,
    workers: Workers = INLINE,
) -> list[FittedTransform]:
    fitted: list[FittedTransform] = []
    for choice in chain:
        rows = fitted[-1](rows, folder, workers) if fitted else rows
        source, targets = (rows.stacked(), np.repeat(labels, rows.steps)) if sequences else (rows, labels)
        estimator = make(choice, seed)
        with blame(str(choice)):
            sharing = {"parallel_map": partial(workers.map, nogil=choice.component.nogil)} if shares(estimator) else {}
            estimator.fit(source if choice.component.blocks else np.asarray(whole(source)), targets, **sharing)
        fitted.append(FittedTransform(choice, estimator, sequences))
    return fitted


def through(chain: Sequence[FittedTransform], rows: Rows, folder: Path, workers: Workers = INLINE) -> Rows:
    for transform in chain:
        rows = transform(rows, folder, workers)
    return rows


@dataclass(frozen=True)
class FittedClassifier:
    choice: Choice[Classifier]
    estimator: Any
    classes: Array

    def __call__(self, rows: Rows) -> Verdicts:
        predicted, scores = [np.zeros(0, int)], []
        with blame(str(self.choice)):
            follows = getattr(self.estimator.predict, "follows_scores", False)
            for part in rows.slices():
                features = as_taken(self.choice, rows[part])
                found = self.scores(features)
                predicted.append(found.argmax(axis=1) if follows and found is not None else self.predicted(features))
                scores += [] if found is None else [found]
        return Verdicts(self.classes, np.concatenate(predicted), np.concatenate(scores) if scores else None)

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
    return whole(rows).sequences() if choice.component.sequences else np.asarray(whole(rows))


def fit_classifier(choice: Choice[Classifier], rows: Rows, labels: Array, seed: int) -> FittedClassifier:
    estimator = make(choice, seed)
    with blame(str(choice)):
        estimator.fit(as_taken(choice, rows), labels)
    return FittedClassifier(choice, estimator, classes_of(labels)[0])
