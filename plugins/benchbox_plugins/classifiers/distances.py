"""Distances between all pairs of rows. Passing one array twice halves the work."""

from typing import Literal, TypeAlias

import numpy as np

from benchbox import Array
from benchbox_plugins.transforms.algebra import unit

Metric: TypeAlias = Literal["euclidean", "l1", "cosine"]

CANCELLED = 1e-3
"""A squared distance below this share of the squared norms has lost too many of float32's digits."""


def euclidean(probes: Array, gallery: Array) -> Array:
    """By one matrix product about the gallery's mean, and again in float64 where that was not exact enough."""
    same = probes is gallery
    with np.errstate(over="ignore", invalid="ignore"):
        centre = gallery.mean(axis=0)
        b = gallery - centre
        found, norms = expand(b if same else probes - centre, b)
        norms *= CANCELLED
        norms += 1e-30
        sure = found > norms
        np.sqrt(found, out=found)
    if same:
        np.fill_diagonal(sure, True)
    rows, columns = ~sure.all(axis=1), ~sure.all(axis=0)
    if rows.any():
        origin = gallery[columns].mean(axis=0, dtype=float)
        found[np.ix_(rows, columns)] = np.sqrt(expand(probes[rows] - origin, gallery[columns] - origin)[0].clip(0))
    if same:
        np.fill_diagonal(found, 0)
    return found


def expand(a: Array, b: Array) -> tuple[Array, Array]:
    """|a - b|^2 as |a|^2 + |b|^2 - 2 a.b, and its first two terms."""
    squares, norms = a @ b.T, np.add.outer(np.vecdot(a, a), np.vecdot(b, b))
    squares *= -2
    squares += norms
    return squares, norms


def cosine(probes: Array, gallery: Array) -> Array:
    """As half the squared distance between unit rows, which keeps the digits that 1 - a.b loses."""
    b = unit(gallery)
    a = b if probes is gallery else unit(probes)
    found = euclidean(a, b)
    found *= found
    found /= 2
    found[~a.any(axis=1)] = found[:, ~b.any(axis=1)] = 1
    return found


def l1(probes: Array, gallery: Array) -> Array:
    """Over the columns that are not all zero; in a histogram most are."""
    from benchbox_plugins.kernels.manhattan import manhattan

    used = np.flatnonzero(probes.any(axis=0) | gallery.any(axis=0))
    return manhattan(probes.take(used, axis=1), gallery.take(used, axis=1), probes is gallery)


DISTANCES = {"euclidean": euclidean, "l1": l1, "cosine": cosine}
