"""A row of features for each point of a contour, as one flat vector that states its own layout.

The rows are in order along the contour, and the magnitudes in a row sum to 1 at most. Reversing both the rows and the
columns gives the features of the mirror image.
"""

import numpy as np

from benchbox import Array, InputError

MARK = -(2.0**-24)
"""The vector ends with its numbers of rows and columns times this: exact in float32, and too small to sway a cosine."""


def pack(rows: Array) -> Array:
    return np.concatenate([rows.ravel(), MARK * np.array(rows.shape)], dtype=np.float32)


def unpack(vectors: Array) -> Array:
    """From `(..., D)` to `(..., points, features)`."""
    layouts = vectors.reshape(-1, vectors.shape[-1])[:, -2:].astype(float) / MARK
    layout = layouts[0].round()
    if layout.min() < 1 or layout.prod() != vectors.shape[-1] - 2 or (layouts != layout).any():
        raise InputError(
            "these are not the features of a contour's points; "
            "use height-functions or shape-context with --transform none, or another classifier"
        )
    return vectors[..., :-2].reshape(*vectors.shape[:-1], *layout.astype(int))
