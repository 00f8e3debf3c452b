"""Fisher's linear discriminants, within the principal axes."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Rows
from benchbox_plugins.transforms.pca import UsesAxes, principal_axes

FLOOR = 1e-6
"""The share of each axis's variance that is added within classes, so that classes of one row have a spread."""


@dataclass(kw_only=True)
class LDA(UsesAxes):
    """Project onto the directions that best separate the training classes, at most one fewer than there are classes.

    components: the most directions to keep
    axes: how many principal axes they are sought in
    shrinkage: how far the scatter within classes is moved toward a sphere
    """

    components: Annotated[int, Meta(ge=1, le=512)] = 512
    axes: Annotated[int, Meta(ge=1, le=512)] = 256
    shrinkage: Annotated[float, Meta(ge=0, le=1)] = 0.1

    def fit(self, features: Rows | Array, labels: Array) -> Self:
        from scipy.linalg import eigh

        _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        if len(sizes) < 2:
            raise benchbox.InputError("it needs training clips of at least two classes")
        self.axes_ = principal_axes(features, self.axes)
        points = self.axes_.project_all(features).astype(float)
        points -= points.mean(axis=0)
        means = np.zeros((len(sizes), points.shape[1]))
        np.add.at(means, codes, points)
        means /= sizes[:, None]
        between = (means.T * sizes) @ means / len(points)
        within = points.T @ points / len(points) - between
        floor = FLOOR * np.where(self.axes_.variances, self.axes_.variances, 1)
        within = (1 - self.shrinkage) * within + np.diag(self.shrinkage * within.diagonal().mean() + floor)
        vectors = eigh(between, within)[1]
        self.directions_ = vectors[:, ::-1][:, : min(self.components, len(sizes) - 1)]
        return self

    def transform(self, features: Array) -> Array:
        return np.asarray(self.axes_.project(features) @ self.directions_, np.float32)


@benchbox.hookimpl
def benchbox_transforms() -> list[benchbox.Transform]:
    return [benchbox.Transform("lda", LDA, blocks=True, nogil=True)]
