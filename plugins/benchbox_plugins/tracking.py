"""Following a person with the frame."""

import functools

import numpy as np

from benchbox import Array, Masks
from benchbox_plugins.aligning import measured


def steady(masks: Masks, degree: int) -> Masks:
    """Take out the travel, to the nearest pixel: a polynomial fit of the centroid's track. The margin is kept."""
    _, boxes, track = measured(masks)
    basis = polynomials(len(masks), degree)
    fit = basis @ (basis.T @ (track - track[0]))
    # Rounding twice keeps the fit's last digits from deciding a shift of exactly half a pixel.
    moved = boxes - fit.round(6).round().astype(int).repeat(2, axis=1)
    moved -= moved[:, ::2].min(axis=0).repeat(2) - 2
    out = np.zeros((len(masks), *moved[:, 1::2].max(axis=0) + 2), bool)
    for t, (top, bottom, left, right, y0, y1, x0, x1) in enumerate(np.hstack([boxes, moved]).tolist()):
        out[t, y0:y1, x0:x1] = masks[t, top:bottom, left:right]
    return out


@functools.lru_cache(maxsize=8)
def polynomials(length: int, degree: int) -> Array:
    """An orthonormal basis, in columns, of the polynomials on `length` steps."""
    return np.linalg.qr(np.vander(np.linspace(-1, 1, length), degree + 1)).Q
