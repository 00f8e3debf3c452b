"""Fisher's linear discriminant analysis (LDA), within the leading principal axes."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Rows
from benchbox_plugins.transforms.blocks import row_blocks
from benchbox_plugins.transforms.linear_algebra import UsesScipy, sum_rows_by_class
from benchbox_plugins.transforms.pca import principal_axes

VARIANCE_FLOOR = 1e-6
"""This fraction of each axis's variance is added within classes, so that a class of one row also has a variance."""


@dataclass(kw_only=True)
class LDA(UsesScipy):
    """Project on the directions that best separate the training classes. There is at most one fewer than classes.

    components: the largest number of directions to keep
    axes: the number of principal axes that the directions are searched in
    shrinkage: how far the within-class covariance is moved towards a sphere, from 0 to 1
    """

    components: Annotated[int, Meta(ge=1, le=512)] = 512
    axes: Annotated[int, Meta(ge=1, le=512)] = 256
    shrinkage: Annotated[float, Meta(ge=0, le=1)] = 0.1

    def fit(self, features: Rows | Array, labels: Array) -> Self:
        from scipy.linalg import cholesky, solve_triangular

        _, class_indices, class_sizes = np.unique(labels, return_inverse=True, return_counts=True)
        if len(class_sizes) < 2:
            raise benchbox.InputError("it needs training clips of at least two classes; retrieval gives no labels")
        axes = principal_axes(features, self.axes)
        points = np.concatenate([axes.project(block) for block in row_blocks(features)], dtype=float)
        points -= points.mean(axis=0)
        # This matrix times its transpose is the between-class covariance.
        between_root = sum_rows_by_class(points, class_indices, len(class_sizes)).T / np.sqrt(class_sizes * len(points))
        within = points.T @ points / len(points) - between_root @ between_root.T
        floor = VARIANCE_FLOOR * np.where(axes.variances, axes.variances, 1)
        within = (1 - self.shrinkage) * within + np.diag(self.shrinkage * within.diagonal().mean() + floor)
        # Once the within-class covariance is whitened, the discriminants are the principal axes of the class means.
        within_root = cholesky(within, lower=True)
        whitened_directions = np.linalg.svd(
            solve_triangular(within_root, between_root, lower=True), full_matrices=False
        )[0]
        discriminants = solve_triangular(
            within_root.T, whitened_directions[:, : min(self.components, len(class_sizes) - 1)]
        )
        self.mean_, self.directions_ = axes.mean, (axes.directions @ discriminants).astype(np.float32)
        return self

    def transform(self, features: Array) -> Array:
        return np.asarray((features - self.mean_) @ self.directions_, np.float32)


@benchbox.hookimpl
def benchbox_transforms() -> list[benchbox.Transform]:
    return [benchbox.Transform("lda", LDA, blocks=True, nogil=True)]
