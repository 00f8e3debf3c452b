"""Principal component analysis in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Rows
from benchbox_plugins.transforms.algebra import UsesScipy
from benchbox_plugins.transforms.blocks import LARGE_BLOCK_VALUES, row_blocks

MAX_EXACT_SIZE = 4096
"""With more rows and more features than this, or half of it for up to 64 axes, iteration is much the quicker."""
ITERATIONS = 6
MAX_VALUES_IN_MEMORY = 2**23
"""Up to this many values are read once, and not in every pass."""
FEW_AXES_FACTOR = 8
"""Shortcuts pay when the axes wanted are fewer than those that exist by this factor."""
FAINT, TINY = 1e-4, 1e-20
"""Float32 products do not resolve a scatter below this share of the largest, nor below this value."""
NEGLIGIBLE_VARIANCE = 1e-12
"""A variance below this share of the largest is rounding error."""


@dataclass(frozen=True)
class PrincipalAxes:
    """A mean `(D,)`, directions `(D, K)` and the sample variance along each `(K,)`."""

    mean: Array
    directions: Array
    variances: Array

    def project(self, features: Array) -> Array:
        return np.asarray((features - self.mean) @ self.directions)


def principal_axes(rows: Rows | Array, count: int) -> PrincipalAxes:
    """The `count` orthonormal axes of greatest variance, greatest first, each with its largest entry positive.

    Axes along which the rows do not vary are left out. If that is all of them, one zero axis of variance 0 remains.
    """
    rows = np.asarray(rows) if len(rows) * rows.shape[1] <= MAX_VALUES_IN_MEMORY else rows
    mean = np.sum([block.sum(axis=0, dtype=float) for block in row_blocks(rows)], axis=0) / len(rows)
    limit = MAX_EXACT_SIZE if count > 64 else MAX_EXACT_SIZE // 2
    solve = axes_from_gram_matrix if len(rows) < len(mean) else axes_from_scatter_matrix
    if min(rows.shape) > limit:
        solve = axes_by_subspace_iteration
    scatter = np.zeros(0)
    if FEW_AXES_FACTOR * count < min(rows.shape):
        # Products in the precision of the mean: float32 is twice as fast, and serves unless an axis is faint.
        with np.errstate(over="ignore", invalid="ignore"):
            scatter, directions = solve(rows, mean.astype(np.float32), count)
    if len(scatter) < count or scatter[-1] < FAINT * scatter[0] + TINY:
        scatter, directions = solve(rows, mean, count)
    if not len(scatter):
        scatter, directions = np.zeros(1), np.zeros((len(mean), 1))
    directions *= np.sign(directions[np.abs(directions).argmax(axis=0), np.arange(len(scatter))])
    return PrincipalAxes(mean.astype(np.float32), directions.astype(np.float32), scatter / max(len(rows) - 1, 1))


def leading_eigenpairs(matrix: Array, count: int) -> tuple[Array, Array]:
    """A symmetric matrix's largest positive eigenpairs. It is overwritten; one that overflowed has none."""
    from scipy.linalg import eigh

    if not np.isfinite(matrix).all():
        return np.zeros(0), matrix[:, :0]
    size = len(matrix)
    options = {"subset_by_index": (size - count, size - 1)} if FEW_AXES_FACTOR * count < size else {"driver": "evd"}
    values, vectors = eigh(matrix.T, overwrite_a=True, check_finite=False, **options)
    keep = np.flatnonzero(values > NEGLIGIBLE_VARIANCE * values.max(initial=0))[::-1][:count]
    return values[keep], vectors[:, keep]


def centred_blocks(rows: Rows | Array, mean: Array) -> Iterator[Array]:
    return (block - mean for block in row_blocks(rows))


def accumulate_scatter_matrix(parts: Iterable[Array], width: int) -> Array:
    """X'X, for a matrix X that comes a block of rows at a time."""
    total = np.zeros((width, width))
    for part in parts:
        total += part.T @ part
    return total


def axes_from_scatter_matrix(rows: Rows | Array, mean: Array, count: int) -> tuple[Array, Array]:
    """From the `(D, D)` scatter matrix."""
    return leading_eigenpairs(accumulate_scatter_matrix(centred_blocks(rows, mean), len(mean)), count)


def axes_from_gram_matrix(rows: Rows | Array, mean: Array, count: int) -> tuple[Array, Array]:
    """From the `(N, N)` Gram matrix, which has the scatter matrix's eigenvalues."""
    matrix, width = np.asarray(rows), LARGE_BLOCK_VALUES // len(rows)
    bands = [slice(left, left + width) for left in range(0, len(mean), width)]
    values, weights = leading_eigenpairs(
        accumulate_scatter_matrix(((matrix[:, band] - mean[band]).T for band in bands), len(rows)), count
    )
    weights = (weights / np.sqrt(values)).astype(mean.dtype)
    return values, np.concatenate([(matrix[:, band] - mean[band]).T @ weights for band in bands])


def axes_by_subspace_iteration(rows: Rows | Array, mean: Array, count: int) -> tuple[Array, Array]:
    """By subspace iteration from a fixed start, with spare directions so that the last wanted ones converge too."""
    from scipy.linalg import qr

    def orthonormal(columns: Array) -> Array:
        return np.asarray(qr(columns.astype(mean.dtype), mode="economic", overwrite_a=True, check_finite=False)[0])

    image = np.random.default_rng(0).standard_normal((len(mean), min(count + max(count // 2, 32), *rows.shape)))
    for _ in range(ITERATIONS - 1):
        basis = orthonormal(image)
        image = sum(((block @ basis).T @ block for block in centred_blocks(rows, mean)), np.zeros(basis.T.shape)).T
    basis = orthonormal(image)
    values, vectors = leading_eigenpairs(
        accumulate_scatter_matrix((block @ basis for block in centred_blocks(rows, mean)), basis.shape[1]), count
    )
    return values, basis @ vectors


@dataclass(kw_only=True)
class PCA(UsesScipy):
    """Project onto the axes along which the training rows vary most.

    components: how many axes to keep, if the rows span that many
    """

    components: Annotated[int, Meta(ge=1, le=1024)] = 64

    def fit(self, features: Rows | Array, labels: Array | None = None) -> Self:
        axes = principal_axes(features, self.components)
        self.mean_, self.directions_, self.variances_ = axes.mean, axes.directions, axes.variances
        return self

    def transform(self, features: Array) -> Array:
        return np.asarray((features - self.mean_) @ self.directions_)


@benchbox.hookimpl
def benchbox_transforms() -> list[benchbox.Transform]:
    return [benchbox.Transform("pca", PCA, blocks=True, nogil=True)]
