"""Nearest neighbours."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array

CANCELLED = 1e-3
"""A squared distance below this share of the squared norms has lost too many of float32's digits."""
BLOCK = 512


def squared_distances(probes: Array, gallery: Array) -> Array:
    """By one matrix product about the gallery's mean, and again in float64 where that was not exact enough."""
    same = probes is gallery
    with np.errstate(over="ignore", invalid="ignore"):
        centre = gallery.mean(axis=0)
        b = gallery - centre
        a = b if same else probes - centre
        squares, norms = expand(a, b)
        doubtful = ~(squares > CANCELLED * norms + 1e-30)
    if same:
        np.fill_diagonal(doubtful, False)
    rows, columns = doubtful.any(axis=1), doubtful.any(axis=0)
    if rows.any():
        origin = gallery[columns].mean(axis=0, dtype=float)
        squares[np.ix_(rows, columns)] = expand(probes[rows] - origin, gallery[columns] - origin)[0]
    if same:
        np.fill_diagonal(squares, 0)
    return np.maximum(squares, 0)


def expand(a: Array, b: Array) -> tuple[Array, Array]:
    """|a - b|^2 as |a|^2 + |b|^2 - 2 a.b, and its first two terms."""
    norms = np.add.outer(np.vecdot(a, a), np.vecdot(b, b), dtype=float)
    return norms - 2 * (a @ b.T), norms


def l1_distances(probes: Array, gallery: Array) -> Array:
    """Over the columns that are not all zero; in a histogram most are."""
    from benchbox_plugins.kernels.manhattan import manhattan

    used = np.flatnonzero(probes.any(axis=0) | gallery.any(axis=0))
    return manhattan(probes.take(used, axis=1), gallery.take(used, axis=1), probes is gallery)


def unit(rows: Array) -> tuple[Array, Array]:
    """Rows scaled to length 1, and which of them have no direction."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=float))
    return rows / np.where(lengths, lengths, 1).astype(np.float32)[:, None], lengths == 0


@dataclass(kw_only=True)
class Nearest:
    """The vote of the nearest gallery windows; a tie goes to the class with the nearest one.

    k: how many neighbours vote
    metric: the distance between feature vectors
    """

    k: Annotated[int, Meta(ge=1)] = 1
    metric: Literal["euclidean", "l1", "cosine"] = "euclidean"
    symmetric: ClassVar[bool] = True

    def distances(self, probes: Array, gallery: Array) -> Array:
        if self.metric == "l1":
            return l1_distances(probes, gallery)
        if self.metric == "euclidean":
            return np.sqrt(squared_distances(probes, gallery))
        b, blank_b = unit(gallery)
        a, blank_a = (b, blank_b) if probes is gallery else unit(probes)
        return np.where(blank_a[:, None] | blank_b, 1, squared_distances(a, b) / 2)

    def class_scores(self, distances: Array, codes: Array) -> Array:
        """A score per probe and class, from distances to gallery rows whose classes are numbered from 0."""
        order = np.argsort(codes, kind="stable")
        starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
        nearest: Array = np.minimum.reduceat(distances[:, order], starts, axis=1)
        if self.k == 1:
            return -nearest
        k = min(self.k, len(codes))
        votes = np.zeros(nearest.shape)
        np.add.at(votes, (np.arange(len(votes))[:, None], codes[np.argpartition(distances, k - 1)[:, :k]]), 1)
        return np.asarray(votes - nearest / (2 * nearest.max(axis=1, keepdims=True) + np.finfo(float).tiny))

    def fit(self, features: Array, labels: Array) -> Self:
        self.gallery_ = np.ascontiguousarray(features, np.float32)
        self.classes_, self.codes_ = np.unique(labels, return_inverse=True)
        return self

    def decision_function(self, features: Array) -> Array:
        blocks = np.split(np.ascontiguousarray(features, np.float32), range(BLOCK, len(features), BLOCK))
        return np.concatenate([self.class_scores(self.distances(rows, self.gallery_), self.codes_) for rows in blocks])

    def predict(self, features: Array) -> Array:
        return np.asarray(self.classes_[self.decision_function(features).argmax(axis=1)])


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [benchbox.Classifier("nn", Nearest, nogil=True)]
