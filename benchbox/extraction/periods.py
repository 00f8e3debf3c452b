"""Estimating the period of a motion from the self-similarity of its silhouettes."""

import numpy as np

from benchbox.core.arrays import Array, Masks, box

THUMBNAIL_SIZE = 32
MIN_DIP_DEPTH = 0.25
"""At a period, the dissimilarity must fall by this fraction of its largest value at shorter lags."""
FRACTION_OF_DEEPEST_DIP = 0.75
"""The shortest lag whose dip is at least this fraction of the deepest is chosen, so that multiples of it are not."""


def estimate_period(masks: Masks, shortest: int, longest: int) -> int | None:
    """Return the lag in frames after which the silhouettes repeat, or None if they do not."""
    frames = centred_thumbnails(masks)
    lags = range(1, min(longest + 1, 3 * len(frames) // 4) + 1)
    dissimilarity = np.array([0, *(np.abs(frames[lag:] - frames[:-lag]).mean() for lag in lags)])
    dip_depth = 1 - dissimilarity / np.maximum(np.maximum.accumulate(dissimilarity), 1e-9)
    local_minima = [
        lag
        for lag in lags[:-1]
        if lag >= shortest and dissimilarity[lag - 1] > dissimilarity[lag] <= dissimilarity[lag + 1]
    ]
    required_depth = max(MIN_DIP_DEPTH, FRACTION_OF_DEEPEST_DIP * dip_depth[local_minima].max(initial=0))
    return next((lag for lag in local_minima if dip_depth[lag] >= required_depth), None)


def centred_thumbnails(masks: Masks) -> Array:
    """Return a row for each frame: a small image centred on its centroid, at one scale for the whole clip."""
    import cv2

    silhouettes = [np.ascontiguousarray(mask[box(mask)]).view(np.uint8) for mask in masks]
    size = THUMBNAIL_SIZE
    scale = 2 * size / (1.3 * max(max(silhouette.shape) for silhouette in silhouettes))
    rows = []
    for silhouette in silhouettes:
        moments = cv2.moments(silhouette)
        x, y = (size - scale * moments[name] / moments["m00"] for name in ("m10", "m01"))
        affine = np.array([[scale, 0, x], [0, scale, y]])
        double_size = cv2.warpAffine(silhouette.astype(np.float32), affine, (2 * size, 2 * size))
        rows.append(cv2.resize(double_size, (size, size), interpolation=cv2.INTER_AREA).ravel())
    return np.array(rows)
