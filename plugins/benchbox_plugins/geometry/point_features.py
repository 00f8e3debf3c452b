"""Storing a row of features for each point of a contour as one flat vector, which also records its own shape.

The rows are in order along the contour, and the magnitudes in a row sum to at most 1. Reversing both the rows and the
columns gives the features of the mirror image.
"""

import numpy as np

from benchbox import Array, InputError

SHAPE_SCALE = -(2.0**-24)
"""The vector ends with its numbers of rows and columns, multiplied by this.

The products are exact in float32, and too small to change a distance between two vectors.
"""
SHAPE_FEATURE_NAMES = ("encoded_point_count", "encoded_features_per_point")


def pack_point_features(point_features: Array) -> Array:
    """Flatten a `(points, features)` matrix, and append its shape."""
    return np.concatenate([point_features.ravel(), SHAPE_SCALE * np.array(point_features.shape)], dtype=np.float32)


def unpack_point_features(vectors: Array) -> Array:
    """Restore packed vectors `(..., D)` to `(..., points, features)`. Raise `InputError` for any other vectors."""
    shapes = vectors.reshape(-1, vectors.shape[-1])[:, -2:].astype(float) / SHAPE_SCALE
    shape = shapes[0].round()
    if shape.min() < 1 or shape.prod() != vectors.shape[-1] - 2 or (shapes != shape).any():
        raise InputError(
            "these are not the features of a contour's points; "
            "use height-functions or shape-context with --transform none, or another classifier"
        )
    return vectors[..., :-2].reshape(*vectors.shape[:-1], *shape.astype(int))
