"""Fisher's linear discriminants, within the principal axes."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Rows
from benchbox_plugins.transforms.algebra import UsesScipy, sum_rows_by_class
from benchbox_plugins.transforms.blocks import row_blocks
from benchbox_plugins.transforms.pca import principal_axes

VARIANCE_FLOOR = 1e-6
"""The share of each axis's variance that is added within classes, so that classes of one row have a spread."""


@dataclass(kw_only=True)
class LDA(UsesScipy):
    """Project onto the directions that best separate the training classes, at most one fewer than there are classes.

    components: the most directions to keep
    axes: how many principal axes they are sought in
    shrinkage: how far the scatter within classes is moved toward a sphere
    """

    components: Annotated[int, Meta(ge=1, le=512)] = 512
    axes: Annotated[int, Meta(ge=1, le=512)] = 256
    shrinkage: Annotated[float, Meta(ge=0, le=1)] = 0.1

    def fit(self, features: Rows | Array, labels: Array) -> Self:
        from scipy.linalg import cholesky, solve_triangular

        _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        if len(sizes) < 2:
            raise benchbox.InputError("it needs training clips of at least two classes; retrieval gives no labels")
        axes = principal_axes(features, self.axes)
        points = np.concatenate([axes.project(block) for block in row_blocks(features)], dtype=float)
        points -= points.mean(axis=0)
        between = sum_rows_by_class(points, codes, len(sizes)).T / np.sqrt(
            sizes * len(points)
        )  # A root of that covariance.
        within = points.T @ points / len(points) - between @ between.T
        floor = VARIANCE_FLOOR * np.where(axes.variances, axes.variances, 1)
        within = (1 - self.shrinkage) * within + np.diag(self.shrinkage * within.diagonal().mean() + floor)
        # Where the spread within classes is a sphere, the discriminants are the principal axes of the classes' means.
        root = cholesky(within, lower=True)
        white = np.linalg.svd(solve_triangular(root, between, lower=True), full_matrices=False)[0]
        kept = solve_triangular(root.T, white[:, : min(self.components, len(sizes) - 1)])
        self.mean_, self.directions_ = axes.mean, (axes.directions @ kept).astype(np.float32)
        return self

    def transform(self, features: Array) -> Array:
        return np.asarray((features - self.mean_) @ self.directions_, np.float32)


@benchbox.hookimpl
def benchbox_transforms() -> list[benchbox.Transform]:
    return [benchbox.Transform("lda", LDA, blocks=True, nogil=True)]
