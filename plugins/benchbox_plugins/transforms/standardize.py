"""Giving every feature the same spread."""

from typing import Self

import numpy as np

import benchbox
from benchbox import Array, Rows
from benchbox_plugins.transforms.blocks import SMALL_BLOCK_VALUES, row_blocks


def standardized(features: Array, mean: Array, scale: Array) -> Array:
    """As float32, computed in float64."""
    scaled, done = np.empty(features.shape, np.float32), 0
    for block in row_blocks(features, SMALL_BLOCK_VALUES):
        scaled[done : done + len(block)] = (block - mean) / scale
        done += len(block)
    return scaled


class Standardize:
    """Give each feature mean 0 and variance 1 on the training rows; a constant one is only centred."""

    def fit(self, features: Rows | Array, labels: Array | None = None) -> Self:
        # Sums about the first row do not cancel, and are exactly zero for a constant feature.
        origin = np.asarray(features[:1], float)[0]
        shift, squares = np.zeros((2, len(origin)))
        for block in row_blocks(features, SMALL_BLOCK_VALUES):
            offsets = block - origin
            shift += offsets.sum(axis=0) / len(features)
            squares += np.einsum("ij,ij->j", offsets, offsets) / len(features)
        self.mean_, self.varies_ = origin + shift, squares > shift**2
        self.scale_ = np.sqrt(np.where(self.varies_, squares - shift**2, 1))
        return self

    def transform(self, features: Array) -> Array:
        return standardized(features, self.mean_, self.scale_)


@benchbox.hookimpl
def benchbox_transforms() -> list[benchbox.Transform]:
    return [benchbox.Transform("standardize", Standardize, blocks=True, nogil=True)]
