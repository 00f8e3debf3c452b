"""Within-class whitening, which also helps with classes that it was not fitted on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Self, TypedDict

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Rows
from benchbox_plugins.transforms.blocks import LARGE_BLOCK_VALUES, SMALL_BLOCK_VALUES, row_blocks
from benchbox_plugins.transforms.linear_algebra import UsesScipy, normalise_rows, sum_rows_by_class
from benchbox_plugins.tuning_data import CASIA_B_TRAINING

JITTER = 1e-4
"""This fraction of the rows' variance keeps the Gram matrix positive definite, despite repeated rows and rounding."""
MAX_BLOCK_ROWS = 2048
"""The largest number of rows whose kernel values are in memory at once."""


class LandmarkKernel(TypedDict):
    """A kernel between any rows and a fixed sample of training rows, which are called landmarks.

    It is 1 + a.b if `curvature` is 0, and otherwise exp(-curvature |a - b|^2 / 2). Rows are measured from the
    landmarks' centre, in units of their root mean square distance from it.
    """

    centre: Array
    radius: float
    landmarks: Array
    curvature: float


class FittedPart(TypedDict):
    """The fitted whitening of the features from `start` up to `stop`."""

    start: int
    stop: int
    kernel: LandmarkKernel
    mean: Array
    directions: Array


def make_landmark_kernel(landmarks: Array, curvature: float) -> LandmarkKernel:
    """Create the kernel for some landmark rows."""
    centre = landmarks.mean(axis=0, dtype=float).astype(np.float32)
    centred = landmarks - centre
    radius = (float(np.einsum("ij,ij", centred, centred, dtype=float)) / len(landmarks)) ** 0.5 or 1.0
    return LandmarkKernel(centre=centre, radius=radius, landmarks=centred / radius, curvature=curvature)


def kernel_values(kernel: LandmarkKernel, rows: Array | None = None) -> Array:
    """Return the kernel minus 1, for precision, as `(rows, landmarks)`. By default the rows are the landmarks."""
    landmarks = kernel["landmarks"]
    points = landmarks if rows is None else (rows - kernel["centre"]) / kernel["radius"]
    values: Array = (points @ landmarks.T).astype(float)
    if kernel["curvature"]:
        half_squared_norms = np.vecdot(landmarks, landmarks).astype(float) / 2
        values -= np.vecdot(points, points).astype(float)[:, None] / 2
        for block in row_blocks(values, SMALL_BLOCK_VALUES):
            block -= half_squared_norms
            block *= kernel["curvature"]
            cv2.exp(block, block)  # As exact as numpy's, and several times as fast.
            block -= 1
    return values


def kernel_mean_and_covariances(
    kernel: LandmarkKernel, blocks: Iterable[Array], class_indices: Array
) -> tuple[Array, Array, Array]:
    """Return the mean of the rows' kernel values, their total covariance, and their within-class covariance."""
    class_sizes, n_landmarks = np.bincount(class_indices), len(kernel["landmarks"])
    class_sums, scatter, start = np.zeros((len(class_sizes), n_landmarks)), np.zeros((n_landmarks, n_landmarks)), 0
    for block in blocks:
        values = kernel_values(kernel, block)
        class_sums += sum_rows_by_class(values, class_indices[start : start + len(values)], len(class_sizes))
        scatter += values.T @ values
        start += len(values)
    mean = class_sums.sum(axis=0) / len(class_indices)
    return (
        mean,
        scatter / len(class_indices) - np.outer(mean, mean),
        (scatter - (class_sums.T / class_sizes) @ class_sums) / len(class_indices),
    )


def blocks_of_columns(features: Rows | Array, columns: slice) -> Iterable[Array]:
    """Yield some columns in blocks that are tall enough for fast products, however many other columns there are."""
    rows_per_block = max(min(2 * LARGE_BLOCK_VALUES // (columns.stop - columns.start), MAX_BLOCK_ROWS), 1)
    for top in range(0, len(features), rows_per_block):
        pieces = row_blocks(features[top : top + rows_per_block], 4 * SMALL_BLOCK_VALUES)
        yield np.concatenate([piece[:, columns].astype(np.float32) for piece in pieces])


def whiten_part(part: FittedPart, features: Array) -> Array:
    """Whiten one part of the features, and scale each row of it to unit length."""
    values = kernel_values(part["kernel"], features[:, part["start"] : part["stop"]])
    values -= part["mean"]
    return normalise_rows(values @ part["directions"])


@dataclass(kw_only=True)
class Whiten(UsesScipy):
    """Give the rows of each class the same variance in every direction, and then scale each row to unit length.

    parts: the number of equal slices that the features are cut into; each is whitened and scaled separately
    components: the number of directions to keep in each part; those that vary most after whitening are kept
    ridge: the regularisation of the within-class covariance; it is divided by the square root of the number of rows
    curvature: 0 is linear; a larger value lets the map differ between distant groups of rows, such as camera views
    landmarks: the number of training rows that the directions are built from
    """

    parts: Annotated[int, Meta(ge=1, le=64)] = 1
    components: Annotated[int, Meta(ge=1, le=1024)] = 128
    ridge: Annotated[float, Meta(ge=1e-4, le=1e4)] = 0.01
    curvature: Annotated[float, Meta(ge=0, le=10)] = 0.0
    landmarks: Annotated[int, Meta(ge=2, le=4096)] = 1024

    def fit(self, features: Rows | Array, labels: Array, *, parallel_map: Callable[..., Iterable[Any]] = map) -> Self:
        class_indices = np.unique(labels, return_inverse=True)[1]
        column_groups = np.array_split(np.arange(features.shape[1]), min(self.parts, features.shape[1]))
        columns = [slice(int(group[0]), int(group[-1]) + 1) for group in column_groups]
        self.parts_: list[FittedPart] = list(parallel_map(partial(self.fit_part, features, class_indices), columns))
        return self

    def fit_part(self, features: Rows | Array, class_indices: Array, columns: slice) -> FittedPart:
        """Solve total v = lambda (within + r gram) v for the leading v, where v' gram v is v's squared length."""
        from scipy.linalg import eigh

        landmark_rows = np.sort(np.random.default_rng(0).permutation(len(features))[: self.landmarks])
        kernel = make_landmark_kernel(
            np.concatenate(list(blocks_of_columns(features[landmark_rows], columns))), self.curvature
        )
        mean, total, within = kernel_mean_and_covariances(kernel, blocks_of_columns(features, columns), class_indices)
        gram, n_landmarks = 1 + kernel_values(kernel), len(mean)
        variance = max(gram.diagonal().mean() - gram.mean(), JITTER)
        within += self.ridge * variance / np.sqrt(len(class_indices)) * (gram + JITTER * variance * np.eye(n_landmarks))
        rank = n_landmarks - 1 if self.curvature else min(n_landmarks - 1, columns.stop - columns.start)
        n_components = max(min(self.components, rank), 1)
        directions = eigh(total, within, subset_by_index=(n_landmarks - n_components, n_landmarks - 1))[1][
            :, ::-1
        ].copy()
        return FittedPart(start=columns.start, stop=columns.stop, kernel=kernel, mean=mean, directions=directions)

    def transform(self, features: Array) -> Array:
        features = np.asarray(features, np.float32)
        whitened = np.hstack([whiten_part(part, features) for part in self.parts_])
        return np.asarray(whitened / np.sqrt(len(self.parts_)), np.float32)


@benchbox.hookimpl
def benchbox_transforms() -> list[benchbox.Transform]:
    return [
        benchbox.Transform(
            "whiten", Whiten, blocks=True, nogil=True, developed_on=["weizmann", "casia-a", *CASIA_B_TRAINING]
        )
    ]
