"""The work of `zernike`, with mahotas."""

import mahotas
import numpy as np


def zernike(mask, degree=12):
    """One frame's features."""
    y, x = np.nonzero(mask)
    tight = mask[y.min() : y.max() + 1, x.min() : x.max() + 1]
    centre = y.mean(), x.mean()
    radius = np.hypot(y - centre[0], x - centre[1]).max() + 0.5
    return mahotas.features.zernike_moments(tight, radius, degree, (centre[0] - y.min(), centre[1] - x.min()))[2:]


def describe(masks, spans):
    frames = np.array([zernike(mask) for mask in masks[: spans[-1][1]]])
    return [frames[start:stop] for start, stop in spans]
