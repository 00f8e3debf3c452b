"""Giving every feature the same mean and variance."""

from typing import Self

import numpy as np

import benchbox
from benchbox import Array, Rows
from benchbox_plugins.transforms.blocks import SMALL_BLOCK_VALUES, row_blocks


def apply_standardization(features: Array, mean: Array, scale: Array) -> Array:
    """Return `(features - mean) / scale` as float32. It is computed in float64, one block at a time."""
    scaled, start = np.empty(features.shape, np.float32), 0
    for block in row_blocks(features, SMALL_BLOCK_VALUES):
        scaled[start : start + len(block)] = (block - mean) / scale
        start += len(block)
    return scaled


class Standardize:
    """Give each feature a mean of 0 and a variance of 1 on the training data. A constant feature is only centred."""

    def fit(self, features: Rows | Array, labels: Array | None = None) -> Self:
        # Measuring from the first row avoids cancellation, and gives exactly zero for a constant feature.
        origin = np.asarray(features[:1], float)[0]
        mean_offset, mean_square = np.zeros((2, len(origin)))
        for block in row_blocks(features, SMALL_BLOCK_VALUES):
            offsets = block - origin
            mean_offset += offsets.sum(axis=0) / len(features)
            mean_square += np.einsum("ij,ij->j", offsets, offsets) / len(features)
        self.mean_, self.varies_ = origin + mean_offset, mean_square > mean_offset**2
        self.scale_ = np.sqrt(np.where(self.varies_, mean_square - mean_offset**2, 1))
        return self

    def transform(self, features: Array) -> Array:
        return apply_standardization(features, self.mean_, self.scale_)


@benchbox.hookimpl
def benchbox_transforms() -> list[benchbox.Transform]:
    return [benchbox.Transform("standardize", Standardize, blocks=True, nogil=True)]
