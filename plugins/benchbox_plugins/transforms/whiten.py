"""Within-class whitening, which carries over to classes that it has not seen."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Rows
from benchbox_plugins.transforms.blocks import blocks

JITTER = 1e-4
"""The share of the rows' variance that keeps the landmarks' Gram matrix positive, despite repeats and rounding."""


class Kernel:
    """Rows as their likeness to some landmark rows: 1 + a.b if `curvature` is 0, else exp(-curvature |a - b|^2 / 2).

    Rows are measured from the landmarks' centre, in their radius. The values come less 1, which keeps their digits.
    """

    def __init__(self, landmarks: Array, curvature: float) -> None:
        self.centre = landmarks.mean(axis=0, dtype=float).astype(np.float32)
        self.landmarks = landmarks - self.centre
        self.radius = (
            float(np.einsum("ij,ij", self.landmarks, self.landmarks, dtype=float)) / len(landmarks)
        ) ** 0.5 or 1
        self.landmarks /= self.radius
        self.curvature = curvature

    def __call__(self, rows: Array) -> Array:
        return self.likeness((rows - self.centre) / self.radius)

    def likeness(self, points: Array) -> Array:
        products: Array = (points @ self.landmarks.T).astype(float)
        if not self.curvature:
            return products
        products -= np.vecdot(points, points)[:, None] / 2
        products -= np.vecdot(self.landmarks, self.landmarks) / 2
        products *= self.curvature
        return np.asarray(np.expm1(products, out=products))


def covariances(kernel: Kernel, rows: Iterable[Array], codes: Array) -> tuple[Array, Array, Array]:
    """The mean of the kernel's values, their covariance, and their covariance within the classes numbered `codes`."""
    from scipy.sparse import coo_array

    sizes, width = np.bincount(codes), len(kernel.landmarks)
    members = coo_array((np.ones(len(codes)), (codes, np.arange(len(codes))))).tocsc()
    sums, squares, start = np.zeros((len(sizes), width)), np.zeros((width, width)), 0
    for values in map(kernel, rows):
        sums += members[:, start : start + len(values)] @ values
        squares += values.T @ values
        start += len(values)
    mean = sums.sum(axis=0) / len(codes)
    return mean, squares / len(codes) - np.outer(mean, mean), (squares - (sums.T / sizes) @ sums) / len(codes)


def unit(rows: Array) -> Array:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths, lengths, 1))


@dataclass(kw_only=True)
class Whiten:
    """Give rows of one class the same spread in every direction, then scale each row to length 1.

    parts: cut the features into this many equal runs, each whitened and scaled by itself
    components: how many directions of each part to keep: those that vary most once whitened
    ridge: the caution added to the spread within classes; its effect falls with the root of the number of rows
    curvature: 0 is linear; more lets the map differ between distant groups of rows, such as camera views
    landmarks: how many training rows the directions are built from
    """

    parts: Annotated[int, Meta(ge=1, le=64)] = 1
    components: Annotated[int, Meta(ge=1, le=1024)] = 128
    ridge: Annotated[float, Meta(ge=1e-4, le=1e4)] = 0.01
    curvature: Annotated[float, Meta(ge=0, le=10)] = 0.0
    landmarks: Annotated[int, Meta(ge=2, le=4096)] = 1024

    def cut(self, rows: Array) -> list[Array]:
        return np.array_split(np.asarray(rows, np.float32), min(self.parts, rows.shape[1]), axis=1)

    def fit(self, features: Rows | Array, labels: Array) -> Self:
        codes = np.unique(labels, return_inverse=True)[1]
        chosen = np.sort(np.random.default_rng(0).permutation(len(features))[: self.landmarks])
        self.kernels_ = [Kernel(part, self.curvature) for part in self.cut(np.asarray(features[chosen]))]
        self.maps_ = [
            self.solve(kernel, (self.cut(block)[number] for block in blocks(features)), codes)
            for number, kernel in enumerate(self.kernels_)
        ]
        return self

    def solve(self, kernel: Kernel, rows: Iterable[Array], codes: Array) -> tuple[Array, Array]:
        """The mean, and the leading solutions of total v = l (within + r gram) v; v' gram v is v's squared length."""
        from scipy.linalg import eigh

        mean, total, within = covariances(kernel, rows, codes)
        gram, size = 1 + kernel.likeness(kernel.landmarks), len(mean)
        variance = max(gram.diagonal().mean() - gram.mean(), JITTER)
        within += self.ridge * variance / np.sqrt(len(codes)) * (gram + JITTER * variance * np.eye(size))
        rank = size - 1 if self.curvature else min(size - 1, len(kernel.centre))
        count = max(min(self.components, rank), 1)
        return mean, eigh(total, within, subset_by_index=(size - count, size - 1))[1][:, ::-1].copy()

    def transform(self, features: Array) -> Array:
        steps = zip(self.cut(features), self.kernels_, self.maps_, strict=True)
        parts = [unit((kernel(part) - mean) @ directions) for part, kernel, (mean, directions) in steps]
        return np.asarray(np.hstack(parts) / np.sqrt(len(parts)), np.float32)


@benchbox.hookimpl
def benchbox_transforms() -> list[benchbox.Transform]:
    return [benchbox.Transform("whiten", Whiten, blocks=True, nogil=True)]
