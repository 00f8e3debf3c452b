"""Linear classifiers from scikit-learn."""

import warnings
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array
from benchbox_plugins.transforms.standardize import Standardize

Strength = Annotated[float, Meta(ge=1e-6, le=1e6)]


class Scaled:
    """A scikit-learn model on centred rows of mean squared length 1, so that one penalty suits any scale."""

    def __init__(self, model: Any, standardize: bool) -> None:
        self.model, self.standardize = model, standardize

    def scaled(self, features: Array) -> Array:
        return np.asarray((features - self.mean_) / self.scale_)

    def fit(self, features: Array, labels: Array) -> Self:
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise benchbox.InputError("it needs training clips of at least two classes")
        scaler = Standardize().fit(features)
        spreads = scaler.scale_[scaler.varies_]
        self.mean_ = scaler.mean_
        self.scale_ = (scaler.scale_ * np.sqrt(len(spreads) or 1)) if self.standardize else np.linalg.norm(spreads) or 1
        self.model.fit(self.scaled(features), codes)
        return self

    def decision_function(self, features: Array) -> Array:
        return np.asarray(self.model.decision_function(self.scaled(features)))

    def predict(self, features: Array) -> Array:
        return np.asarray(self.classes_[self.model.predict(self.scaled(features))])


def svm(*, c: Strength = 1.0, standardize: bool = True) -> Scaled:
    """A linear support vector machine for each class against the rest.

    c: the cost of a training row inside the margin
    standardize: scale each feature by its own spread, and not all by one factor
    """
    from sklearn.svm import LinearSVC

    # A gallery may well hold one clip per person.
    warnings.filterwarnings("ignore", "The number of unique classes is greater than 50%")
    return Scaled(LinearSVC(C=c, max_iter=10_000, random_state=0), standardize)


def ridge(*, alpha: Strength = 1.0, standardize: bool = True) -> Scaled:
    """Penalised least squares for each class against the rest.

    alpha: the penalty on the squared weights
    standardize: scale each feature by its own spread, and not all by one factor
    """
    from sklearn.linear_model import RidgeClassifier

    return Scaled(RidgeClassifier(alpha=alpha, copy_X=False), standardize)


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    # liblinear's random generator is global, so two svm fits on threads would not be repeatable.
    return [benchbox.Classifier("svm", svm), benchbox.Classifier("ridge", ridge, nogil=True)]
