"""Linear classifiers, each class against the rest. scikit-learn is slow to import, so only fitting does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array
from benchbox_plugins.classifiers.ranking import highest_score
from benchbox_plugins.transforms.algebra import UsesScipy
from benchbox_plugins.transforms.standardize import Standardize, standardized

Strength = Annotated[float, Meta(ge=1e-6, le=1e6)]

JITTER = 1e-10
"""Keeps the Gram matrix of rows of length about 1 positive, despite repeats and rounding."""
FIRM = 1e-4
"""Float32 products serve if the penalty is at least this share of their trace, which is the number of rows."""


class Linear(UsesScipy, ABC):
    """It learns from centred rows of mean squared length 1, so that one penalty suits any scale."""

    standardize: bool

    @abstractmethod
    def solve(self, rows: Array, signs: Array) -> tuple[Array, Array]:
        """For each row of `signs`, the weights and the intercept that give the rows those signs."""

    def fit(self, features: Array, labels: Array) -> Self:
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise benchbox.InputError("it needs training clips of at least two classes")
        scaler = Standardize().fit(features)
        self.mean_, spreads = scaler.mean_, scaler.scale_[scaler.varies_]
        if self.standardize:
            self.scale_ = scaler.scale_ * np.sqrt(len(spreads) or 1)
        else:
            self.scale_ = np.full_like(scaler.scale_, np.linalg.norm(spreads) or 1)
        signs = np.where(np.arange(len(self.classes_))[:, None] == codes, 1, -1)
        rows = standardized(features, self.mean_, self.scale_)
        self.coef_, self.intercept_ = self.solve(rows, signs[1:] if len(signs) == 2 else signs)
        return self

    def decision_function(self, features: Array) -> Array:
        scores = standardized(features, self.mean_, self.scale_) @ self.coef_.T + self.intercept_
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

    def solve(self, rows: Array, signs: Array) -> tuple[Array, Array]:
        from scipy.linalg import cholesky, solve_triangular

        if len(rows) >= rows.shape[1]:
            return self.one_against_rest(rows, signs)
        # The weights lie in the span of the rows, so the rows' coordinates there pose the same problem, but smaller.
        rows = rows.astype(float)
        coordinates = cholesky(rows @ rows.T + JITTER * np.eye(len(rows)), lower=True)
        weights, intercepts = self.one_against_rest(coordinates, signs)
        return solve_triangular(coordinates.T, weights.T).T @ rows, intercepts

    def one_against_rest(self, rows: Array, signs: Array) -> tuple[Array, Array]:
        """A fit per class, since scikit-learn warns of a gallery that has nearly as many classes as rows."""
        from sklearn.svm import LinearSVC

        # Not the dual solver, whose random generator is global, so that threads would not be repeatable.
        make = partial(LinearSVC, C=self.c, dual=False, tol=1e-5, max_iter=10_000, random_state=0)
        models = [make().fit(rows, wanted) for wanted in signs]
        return np.vstack([model.coef_ for model in models]), np.hstack([model.intercept_ for model in models])


@dataclass(kw_only=True)
class Ridge(Linear):
    """Penalised least squares for each class against the rest.

    alpha: the penalty on the squared weights
    standardize: scale each feature by its own spread, and not all by one factor
    """

    alpha: Strength = 1.0
    standardize: bool = True

    def solve(self, rows: Array, signs: Array) -> tuple[Array, Array]:
        from sklearn import linear_model

        if self.alpha < FIRM * len(rows):
            rows = rows.astype(float)
        model = linear_model.Ridge(self.alpha, copy_X=False).fit(rows, signs.T)
        return np.atleast_2d(model.coef_), model.intercept_


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [benchbox.Classifier("svm", SupportVectors, nogil=True), benchbox.Classifier("ridge", Ridge, nogil=True)]
