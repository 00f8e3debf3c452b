"""Within-class whitening, which carries over to classes that it has not seen."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Self, TypedDict

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Rows
from benchbox_plugins.transforms.algebra import UsesScipy, sum_rows_by_class, unit
from benchbox_plugins.transforms.blocks import LARGE_BLOCK_VALUES, SMALL_BLOCK_VALUES, row_blocks
from benchbox_plugins.tuning_data import CASIA_B_TRAINING

JITTER = 1e-4
"""The share of the rows' variance that keeps the landmarks' Gram matrix positive, despite repeats and rounding."""
MAX_BLOCK_ROWS = 2048
"""The most rows whose kernel values are held at once."""


class LandmarkKernel(TypedDict):
    """1 + a.b if `curvature` is 0, else exp(-curvature |a - b|^2 / 2), between rows and some landmark rows.

    Both are measured from the landmarks' centre, in their radius.
    """

    centre: Array
    radius: float
    landmarks: Array
    curvature: float


class FittedPart(TypedDict):
    """The fitted map of the features from `start` to `stop`."""

    start: int
    stop: int
    kernel: LandmarkKernel
    mean: Array
    directions: Array


def make_landmark_kernel(landmarks: Array, curvature: float) -> LandmarkKernel:
    centre = landmarks.mean(axis=0, dtype=float).astype(np.float32)
    centred = landmarks - centre
    radius = (float(np.einsum("ij,ij", centred, centred, dtype=float)) / len(landmarks)) ** 0.5 or 1.0
    return LandmarkKernel(centre=centre, radius=radius, landmarks=centred / radius, curvature=curvature)


def kernel_values(kernel: LandmarkKernel, rows: Array | None = None) -> Array:
    """The kernel less 1, which keeps its digits, as `(rows, landmarks)`. Without rows, among the landmarks."""
    landmarks = kernel["landmarks"]
    points = landmarks if rows is None else (rows - kernel["centre"]) / kernel["radius"]
    values: Array = (points @ landmarks.T).astype(float)
    if kernel["curvature"]:
        halves = np.vecdot(landmarks, landmarks).astype(float) / 2
        values -= np.vecdot(points, points).astype(float)[:, None] / 2
        for block in row_blocks(values, SMALL_BLOCK_VALUES):
            block -= halves
            block *= kernel["curvature"]
            cv2.exp(block, block)  # As exact as numpy's, and several times as fast.
            block -= 1
    return values


def kernel_mean_and_covariances(
    kernel: LandmarkKernel, rows: Iterable[Array], codes: Array
) -> tuple[Array, Array, Array]:
    """The mean of the kernel's values, their covariance, and their covariance within the classes numbered `codes`."""
    sizes, width = np.bincount(codes), len(kernel["landmarks"])
    sums, squares, start = np.zeros((len(sizes), width)), np.zeros((width, width)), 0
    for block in rows:
        values = kernel_values(kernel, block)
        sums += sum_rows_by_class(values, codes[start : start + len(values)], len(sizes))
        squares += values.T @ values
        start += len(values)
    mean = sums.sum(axis=0) / len(codes)
    return mean, squares / len(codes) - np.outer(mean, mean), (squares - (sums.T / sizes) @ sums) / len(codes)


def blocks_of_columns(features: Rows | Array, columns: slice) -> Iterable[Array]:
    """Some columns, in blocks that are tall enough for fast products, however wide the rest is."""
    height = max(min(2 * LARGE_BLOCK_VALUES // (columns.stop - columns.start), MAX_BLOCK_ROWS), 1)
    for top in range(0, len(features), height):
        pieces = row_blocks(features[top : top + height], 4 * SMALL_BLOCK_VALUES)
        yield np.concatenate([piece[:, columns].astype(np.float32) for piece in pieces])


def whiten_part(part: FittedPart, features: Array) -> Array:
    values = kernel_values(part["kernel"], features[:, part["start"] : part["stop"]])
    values -= part["mean"]
    return unit(values @ part["directions"])


@dataclass(kw_only=True)
class Whiten(UsesScipy):
    """Give rows of one class the same spread in every direction, then scale each row to length 1.

    parts: cut the features into this many equal slices, each whitened and scaled by itself
    components: how many directions of each part to keep: those that vary most once whitened
    ridge: the regularisation of the spread within classes; its effect falls with the root of the number of rows
    curvature: 0 is linear; more lets the map differ between distant groups of rows, such as camera views
    landmarks: how many training rows the directions are built from
    """

    parts: Annotated[int, Meta(ge=1, le=64)] = 1
    components: Annotated[int, Meta(ge=1, le=1024)] = 128
    ridge: Annotated[float, Meta(ge=1e-4, le=1e4)] = 0.01
    curvature: Annotated[float, Meta(ge=0, le=10)] = 0.0
    landmarks: Annotated[int, Meta(ge=2, le=4096)] = 1024

    def fit(self, features: Rows | Array, labels: Array, *, parallel_map: Callable[..., Iterable[Any]] = map) -> Self:
        codes = np.unique(labels, return_inverse=True)[1]
        groups = np.array_split(np.arange(features.shape[1]), min(self.parts, features.shape[1]))
        columns = [slice(int(group[0]), int(group[-1]) + 1) for group in groups]
        self.parts_: list[FittedPart] = list(parallel_map(partial(self.fit_part, features, codes), columns))
        return self

    def fit_part(self, features: Rows | Array, codes: Array, columns: slice) -> FittedPart:
        """The leading solutions of total v = l (within + r gram) v, where v' gram v is v's squared length."""
        from scipy.linalg import eigh

        chosen = np.sort(np.random.default_rng(0).permutation(len(features))[: self.landmarks])
        kernel = make_landmark_kernel(
            np.concatenate(list(blocks_of_columns(features[chosen], columns))), self.curvature
        )
        mean, total, within = kernel_mean_and_covariances(kernel, blocks_of_columns(features, columns), codes)
        gram, size = 1 + kernel_values(kernel), len(mean)
        variance = max(gram.diagonal().mean() - gram.mean(), JITTER)
        within += self.ridge * variance / np.sqrt(len(codes)) * (gram + JITTER * variance * np.eye(size))
        rank = size - 1 if self.curvature else min(size - 1, columns.stop - columns.start)
        count = max(min(self.components, rank), 1)
        directions = eigh(total, within, subset_by_index=(size - count, size - 1))[1][:, ::-1].copy()
        return FittedPart(start=columns.start, stop=columns.stop, kernel=kernel, mean=mean, directions=directions)

    def transform(self, features: Array) -> Array:
        features = np.asarray(features, np.float32)
        white = np.hstack([whiten_part(part, features) for part in self.parts_])
        return np.asarray(white / np.sqrt(len(self.parts_)), np.float32)


@benchbox.hookimpl
def benchbox_transforms() -> list[benchbox.Transform]:
    return [
        benchbox.Transform(
            "whiten", Whiten, blocks=True, nogil=True, developed_on=["weizmann", "casia-a", *CASIA_B_TRAINING]
        )
    ]
