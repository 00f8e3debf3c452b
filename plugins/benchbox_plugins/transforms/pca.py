"""Principal component analysis in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Rows
from benchbox_plugins.transforms.blocks import LARGE_BLOCK_VALUES, row_blocks
from benchbox_plugins.transforms.linear_algebra import UsesScipy

MAX_EXACT_SIZE = 4096
"""With more rows and more features than this, subspace iteration is much quicker. For up to 64 axes, half of it."""
ITERATIONS = 6
MAX_VALUES_IN_MEMORY = 2**23
"""A matrix of up to this many values is read from disk once, instead of in every pass."""
FEW_AXES_FACTOR = 8
"""The shortcuts pay off when there are at least this many times more axes than are wanted."""
FLOAT32_RELATIVE_LIMIT, FLOAT32_ABSOLUTE_LIMIT = 1e-4, 1e-20
"""Float32 products cannot resolve an eigenvalue below this fraction of the largest, or below this value."""
NEGLIGIBLE_VARIANCE = 1e-12
"""A variance below this fraction of the largest is rounding error."""


@dataclass(frozen=True)
class PrincipalAxes:
    """The mean `(D,)` of some rows, their principal directions `(D, K)`, and the sample variance along each `(K,)`."""

    mean: Array
    directions: Array
    variances: Array

    def project(self, features: Array) -> Array:
        """Return each row's coordinates along the axes."""
        return np.asarray((features - self.mean) @ self.directions)


def principal_axes(rows: Rows | Array, count: int) -> PrincipalAxes:
    """Return the `count` orthonormal axes of greatest variance, greatest first, each with its largest entry positive.

    Axes along which the rows do not vary are left out. If the rows do not vary at all, one axis of zeros is returned.
    """
    rows = np.asarray(rows) if len(rows) * rows.shape[1] <= MAX_VALUES_IN_MEMORY else rows
    mean = np.sum([block.sum(axis=0, dtype=float) for block in row_blocks(rows)], axis=0) / len(rows)
    exact_limit = MAX_EXACT_SIZE if count > 64 else MAX_EXACT_SIZE // 2
    if min(rows.shape) > exact_limit:
        solve = axes_by_subspace_iteration
    elif len(rows) < len(mean):
        solve = axes_from_gram_matrix
    else:
        solve = axes_from_scatter_matrix
    eigenvalues = np.zeros(0)
    if FEW_AXES_FACTOR * count < min(rows.shape):
        # Products take the precision of the mean. Float32 is twice as fast, and enough unless a variance is tiny.
        with np.errstate(over="ignore", invalid="ignore"):
            eigenvalues, directions = solve(rows, mean.astype(np.float32), count)
    if len(eigenvalues) < count or eigenvalues[-1] < FLOAT32_RELATIVE_LIMIT * eigenvalues[0] + FLOAT32_ABSOLUTE_LIMIT:
        eigenvalues, directions = solve(rows, mean, count)
    if not len(eigenvalues):
        eigenvalues, directions = np.zeros(1), np.zeros((len(mean), 1))
    directions *= np.sign(directions[np.abs(directions).argmax(axis=0), np.arange(len(eigenvalues))])
    return PrincipalAxes(mean.astype(np.float32), directions.astype(np.float32), eigenvalues / max(len(rows) - 1, 1))


def leading_eigenpairs(symmetric_matrix: Array, count: int) -> tuple[Array, Array]:
    """Return the top positive eigenvalues and their vectors, or none after an overflow. It overwrites the matrix."""
    from scipy.linalg import eigh

    if not np.isfinite(symmetric_matrix).all():
        return np.zeros(0), symmetric_matrix[:, :0]
    size = len(symmetric_matrix)
    options = {"subset_by_index": (size - count, size - 1)} if FEW_AXES_FACTOR * count < size else {"driver": "evd"}
    values, vectors = eigh(symmetric_matrix.T, overwrite_a=True, check_finite=False, **options)
    kept_indices = np.flatnonzero(values > NEGLIGIBLE_VARIANCE * values.max(initial=0))[::-1][:count]
    return values[kept_indices], vectors[:, kept_indices]


def centred_blocks(rows: Rows | Array, mean: Array) -> Iterator[Array]:
    """Yield blocks of the rows with the mean subtracted."""
    return (block - mean for block in row_blocks(rows))


def accumulate_scatter_matrix(blocks: Iterable[Array], width: int) -> Array:
    """Return X'X for a matrix X that is given one block of rows at a time."""
    scatter = np.zeros((width, width))
    for block in blocks:
        scatter += block.T @ block
    return scatter


def axes_from_scatter_matrix(rows: Rows | Array, mean: Array, count: int) -> tuple[Array, Array]:
    """Return eigenvalues and directions from the `(D, D)` scatter matrix, which suits more rows than features."""
    return leading_eigenpairs(accumulate_scatter_matrix(centred_blocks(rows, mean), len(mean)), count)


def axes_from_gram_matrix(rows: Rows | Array, mean: Array, count: int) -> tuple[Array, Array]:
    """Return eigenvalues and directions from the `(N, N)` Gram matrix, which suits more features than rows."""
    matrix, block_width = np.asarray(rows), LARGE_BLOCK_VALUES // len(rows)

    def centred_column_blocks() -> Iterator[Array]:
        for left in range(0, len(mean), block_width):
            columns = slice(left, left + block_width)
            yield (matrix[:, columns] - mean[columns]).T

    eigenvalues, eigenvectors = leading_eigenpairs(accumulate_scatter_matrix(centred_column_blocks(), len(rows)), count)
    row_weights = (eigenvectors / np.sqrt(eigenvalues)).astype(mean.dtype)
    return eigenvalues, np.concatenate([block @ row_weights for block in centred_column_blocks()])


def axes_by_subspace_iteration(rows: Rows | Array, mean: Array, count: int) -> tuple[Array, Array]:
    """Return approximate eigenvalues and directions. Spare directions help the last wanted ones to converge too."""
    from scipy.linalg import qr

    def orthonormalise(columns: Array) -> Array:
        return np.asarray(qr(columns.astype(mean.dtype), mode="economic", overwrite_a=True, check_finite=False)[0])

    subspace_size = min(count + max(count // 2, 32), *rows.shape)
    basis = orthonormalise(np.random.default_rng(0).standard_normal((len(mean), subspace_size)))
    for _ in range(ITERATIONS - 1):
        scatter_times_basis = np.zeros(basis.T.shape)
        for block in centred_blocks(rows, mean):
            scatter_times_basis += (block @ basis).T @ block
        basis = orthonormalise(scatter_times_basis.T)
    projected_blocks = (block @ basis for block in centred_blocks(rows, mean))
    eigenvalues, eigenvectors = leading_eigenpairs(accumulate_scatter_matrix(projected_blocks, basis.shape[1]), count)
    return eigenvalues, basis @ eigenvectors


@dataclass(kw_only=True)
class PCA(UsesScipy):
    """Project on the principal axes, along which the training features vary most.

    components: the number of axes to keep; there are fewer if the training features span fewer dimensions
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
