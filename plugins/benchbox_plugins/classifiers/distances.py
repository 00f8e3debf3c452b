"""Distances between all pairs of rows of two matrices. Passing the same array twice halves the work."""

from typing import Literal, TypeAlias

import numpy as np

from benchbox import Array, InputError
from benchbox_plugins.transforms.linear_algebra import normalise_rows

Metric: TypeAlias = Literal["euclidean", "l1", "cosine", "chi2"]

CANCELLATION_LIMIT = 1e-3
"""A squared distance below this share of the squared norms has lost too many of float32's digits."""


def squared_euclidean_distances(probes: Array, gallery: Array) -> Array:
    """Use one matrix product about the gallery's mean, and repeat in float64 where that was not exact enough."""
    is_symmetric = probes is gallery
    with np.errstate(over="ignore", invalid="ignore"):
        centre = gallery.mean(axis=0)
        centred_gallery = gallery - centre
        centred_probes = centred_gallery if is_symmetric else probes - centre
        squares, probe_norms, gallery_norms = squared_distances_and_norms(centred_probes, centred_gallery)
        is_exact = squares > np.add.outer(CANCELLATION_LIMIT * probe_norms + 1e-30, CANCELLATION_LIMIT * gallery_norms)
    if is_symmetric:
        np.fill_diagonal(is_exact, True)
    inexact_rows, inexact_columns = ~is_exact.all(axis=1), ~is_exact.all(axis=0)
    if inexact_rows.any():
        origin = gallery[inexact_columns].mean(axis=0, dtype=float)
        exact, _, _ = squared_distances_and_norms(probes[inexact_rows] - origin, gallery[inexact_columns] - origin)
        squares[np.ix_(inexact_rows, inexact_columns)] = exact.clip(0)
    if is_symmetric:
        np.fill_diagonal(squares, 0)
    return squares


def squared_distances_and_norms(probes: Array, gallery: Array) -> tuple[Array, Array, Array]:
    """Return |a - b|^2, |a|^2 and |b|^2. The first is |a|^2 + |b|^2 - 2 a.b in float64, to keep near ties apart."""
    probe_norms, gallery_norms = np.vecdot(probes, probes), np.vecdot(gallery, gallery)
    squares = np.multiply(probes @ gallery.T, -2, dtype=float)
    squares += probe_norms.astype(float)[:, None]
    squares += gallery_norms.astype(float)
    return squares, probe_norms, gallery_norms


def euclidean_distances(probes: Array, gallery: Array) -> Array:
    squares = squared_euclidean_distances(probes, gallery)
    return np.asarray(np.sqrt(squares, out=squares))


def cosine_distances(probes: Array, gallery: Array) -> Array:
    """Return half the squared distance between unit rows, which keeps the digits that 1 - a.b would lose."""
    unit_gallery = normalise_rows(gallery)
    unit_probes = unit_gallery if probes is gallery else normalise_rows(probes)
    distances = squared_euclidean_distances(unit_probes, unit_gallery)
    distances /= 2
    distances[~unit_probes.any(axis=1)] = distances[:, ~unit_gallery.any(axis=1)] = 1
    return distances


def drop_zero_columns(probes: Array, gallery: Array) -> tuple[Array, Array]:
    """Remove the columns that are zero in both matrices. In histograms most columns are."""
    used_columns = np.flatnonzero(probes.any(axis=0) | gallery.any(axis=0))
    return probes.take(used_columns, axis=1), gallery.take(used_columns, axis=1)


def l1_distances(probes: Array, gallery: Array) -> Array:
    from benchbox_plugins.kernels.manhattan import manhattan_matrix

    return manhattan_matrix(*drop_zero_columns(probes, gallery), probes is gallery)


def chi_square_distances(probes: Array, gallery: Array) -> Array:
    from benchbox_plugins.kernels.chi_square import chi_square_matrix

    lowest = min(probes.min(), gallery.min())
    if lowest < 0:
        raise InputError(
            f"chi2 compares histograms, and these features have negative values, down to {lowest:.3g}; "
            "leave out any transform that centres them, such as standardize or pca, or use metric=l1"
        )
    return chi_square_matrix(*drop_zero_columns(probes, gallery), probes is gallery)


DISTANCE_FUNCTIONS = {
    "euclidean": euclidean_distances,
    "l1": l1_distances,
    "cosine": cosine_distances,
    "chi2": chi_square_distances,
}
