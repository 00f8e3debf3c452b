"""Distances between all pairs of rows. Passing one array twice halves the work."""

from typing import Literal, TypeAlias

import numpy as np

from benchbox import Array, InputError
from benchbox_plugins.transforms.algebra import unit

Metric: TypeAlias = Literal["euclidean", "l1", "cosine", "chi2"]

CANCELLED = 1e-3
"""A squared distance below this share of the squared norms has lost too many of float32's digits."""


def squared_distances(probes: Array, gallery: Array) -> Array:
    """By one matrix product about the gallery's mean, and again in float64 where that was not exact enough."""
    same = probes is gallery
    with np.errstate(over="ignore", invalid="ignore"):
        centre = gallery.mean(axis=0)
        b = gallery - centre
        squares, down, across = expand(b if same else probes - centre, b)
        sure = squares > np.add.outer(CANCELLED * down + 1e-30, CANCELLED * across)
    if same:
        np.fill_diagonal(sure, True)
    rows, columns = ~sure.all(axis=1), ~sure.all(axis=0)
    if rows.any():
        origin = gallery[columns].mean(axis=0, dtype=float)
        squares[np.ix_(rows, columns)] = expand(probes[rows] - origin, gallery[columns] - origin)[0].clip(0)
    if same:
        np.fill_diagonal(squares, 0)
    return squares


def expand(a: Array, b: Array) -> tuple[Array, Array, Array]:
    """|a - b|^2 as |a|^2 + |b|^2 - 2 a.b, summed in float64 so that near ties stay apart; then |a|^2 and |b|^2."""
    down, across = np.vecdot(a, a), np.vecdot(b, b)
    squares = np.multiply(a @ b.T, -2, dtype=float)
    squares += down.astype(float)[:, None]
    squares += across.astype(float)
    return squares, down, across


def euclidean(probes: Array, gallery: Array) -> Array:
    squares = squared_distances(probes, gallery)
    return np.asarray(np.sqrt(squares, out=squares))


def cosine(probes: Array, gallery: Array) -> Array:
    """As half the squared distance between unit rows, which keeps the digits that 1 - a.b loses."""
    b = unit(gallery)
    a = b if probes is gallery else unit(probes)
    found = squared_distances(a, b)
    found /= 2
    found[~a.any(axis=1)] = found[:, ~b.any(axis=1)] = 1
    return found


def used_columns(probes: Array, gallery: Array) -> tuple[Array, Array]:
    """Without the columns that are all zero; in a histogram most are."""
    used = np.flatnonzero(probes.any(axis=0) | gallery.any(axis=0))
    return probes.take(used, axis=1), gallery.take(used, axis=1)


def l1(probes: Array, gallery: Array) -> Array:
    from benchbox_plugins.kernels.manhattan import manhattan

    return manhattan(*used_columns(probes, gallery), probes is gallery)


def chi2(probes: Array, gallery: Array) -> Array:
    from benchbox_plugins.kernels.chi_square import chi_square

    lowest = min(probes.min(), gallery.min())
    if lowest < 0:
        raise InputError(
            f"chi2 compares histograms, and these features have negative values, down to {lowest:.3g}; "
            "leave out any transform that centres them, such as standardize or pca, or use metric=l1"
        )
    return chi_square(*used_columns(probes, gallery), probes is gallery)


DISTANCES = {"euclidean": euclidean, "l1": l1, "cosine": cosine, "chi2": chi2}
