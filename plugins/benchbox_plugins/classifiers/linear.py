"""Linear classifiers, each class against the rest."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array
from benchbox_plugins.classifiers.ranking import highest_score
from benchbox_plugins.transforms.algebra import UsesScipy
from benchbox_plugins.transforms.standardize import Standardize

Strength = Annotated[float, Meta(ge=1e-6, le=1e6)]

PASSES = 1000
"""Passes of coordinate descent after which Newton's method is the quicker. They grow with the cost."""
FIRM = 1e-4
"""Float32 products serve if the penalty is at least this share of their trace, which is the number of rows."""


class Linear(UsesScipy, ABC):
    """It learns from centred rows of mean squared length 1, so that one penalty suits any scale."""

    standardize: bool

    @abstractmethod
    def solve(self, rows: Array, signs: Array) -> Array:
        """For each row of `signs`, the weights and then the intercept that give the rows those signs."""

    def fit(self, features: Array, labels: Array) -> Self:
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise benchbox.InputError("it needs training clips of at least two classes")
        self.scaler_ = scaler = Standardize().fit(features)
        spreads = scaler.scale_[scaler.varies_]
        if self.standardize:
            scaler.scale_ *= np.sqrt(len(spreads) or 1)
        else:
            scaler.scale_[:] = np.linalg.norm(spreads) or 1
        signs = np.where(np.arange(len(self.classes_))[:, None] == codes, 1.0, -1.0)
        self.weights_ = self.solve(scaler.transform(features), signs[1:] if len(signs) == 2 else signs)
        return self

    def decision_function(self, features: Array) -> Array:
        scores = self.scaler_.transform(features) @ self.weights_[:, :-1].T + self.weights_[:, -1]
        return np.asarray(scores[:, 0] if len(self.classes_) == 2 else scores)

    predict = highest_score


@dataclass(kw_only=True)
class SupportVectors(Linear):
    """A linear support vector machine for each class against the rest.

    c: the cost of a training row inside the margin
    standardize: scale each feature by its own spread, and not all by one factor
    """

    c: Strength = 1.0
    standardize: bool = True

    def solve(self, rows: Array, signs: Array) -> Array:
        from benchbox_plugins.kernels.hinge import descend

        weights, quick = np.zeros((len(signs), rows.shape[1] + 1)), True
        for own, wanted in zip(weights, signs, strict=True):
            quick = quick and descend(rows, wanted, float(self.c), PASSES, own)
            if not quick:
                from sklearn.svm import LinearSVC

                # Not its dual solver, whose random generator is global, so that threads would not be repeatable.
                newton = LinearSVC(C=self.c, dual=False, max_iter=10_000, random_state=0).fit(rows, wanted)
                own[:] = np.append(newton.coef_, newton.intercept_)
        return weights


@dataclass(kw_only=True)
class Ridge(Linear):
    """Penalised least squares for each class against the rest.

    alpha: the penalty on the squared weights
    standardize: scale each feature by its own spread, and not all by one factor
    """

    alpha: Strength = 1.0
    standardize: bool = True

    def solve(self, rows: Array, signs: Array) -> Array:
        """By the normal equations of the features or of the rows, whichever are fewer."""
        from scipy.linalg import cho_factor, cho_solve

        if self.alpha < FIRM * len(rows):
            rows = rows - rows.mean(axis=0, dtype=float)
        intercepts = signs.mean(axis=1, keepdims=True)
        targets, wide = (signs - intercepts).astype(rows.dtype), len(rows) < rows.shape[1]
        products = rows @ rows.T if wide else rows.T @ rows
        products[np.diag_indices_from(products)] += self.alpha
        solved = cho_solve(cho_factor(products.T, overwrite_a=True), (targets if wide else targets @ rows).T).T
        return np.hstack([solved @ rows if wide else solved, intercepts])


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [benchbox.Classifier("svm", SupportVectors, nogil=True), benchbox.Classifier("ridge", Ridge, nogil=True)]
