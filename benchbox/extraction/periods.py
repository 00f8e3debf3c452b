"""The period of a motion, from the self-similarity of its silhouettes."""

import numpy as np

from benchbox.core.arrays import Array, Masks, box

SIDE = 32
MIN_DEPTH = 0.25
"""A period must undo this share of the dissimilarity that has built up at shorter lags."""
NEARLY = 0.75
"""The shortest lag with this share of the greatest depth wins, so that multiples of the period do not."""


def thumbnails(masks: Masks) -> Array:
    """Each frame about its centroid, at one scale for the clip, as a row."""
    import cv2

    shapes = [np.ascontiguousarray(mask[box(mask)]).view(np.uint8) for mask in masks]
    scale = 2 * SIDE / (1.3 * max(max(shape.shape) for shape in shapes))
    rows = []
    for shape in shapes:
        moments = cv2.moments(shape)
        x, y = (SIDE - scale * moments[name] / moments["m00"] for name in ("m10", "m01"))
        large = cv2.warpAffine(shape.astype(np.float32), np.array([[scale, 0, x], [0, scale, y]]), (2 * SIDE, 2 * SIDE))
        rows.append(cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA).ravel())
    return np.array(rows)


def period(masks: Masks, shortest: int, longest: int) -> int | None:
    """The lag, in frames, at which the silhouettes come back to themselves; None if they do not."""
    frames = thumbnails(masks)
    lags = range(1, min(longest + 1, 3 * len(frames) // 4) + 1)
    unlike = np.array([0, *(np.abs(frames[lag:] - frames[:-lag]).mean() for lag in lags)])
    depth = 1 - unlike / np.maximum(np.maximum.accumulate(unlike), 1e-9)
    dips = [lag for lag in lags[:-1] if lag >= shortest and unlike[lag - 1] > unlike[lag] <= unlike[lag + 1]]
    enough = max(MIN_DEPTH, NEARLY * depth[dips].max(initial=0))
    return next((lag for lag in dips if depth[lag] >= enough), None)
