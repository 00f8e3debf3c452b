"""Fourier descriptors of the contour. Equations are those of the thesis named in docs/methods/fourier.md."""

from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks
from benchbox_plugins.contour import contours

SAMPLES = 256


def boundary(mask: Masks) -> Array:
    """The largest part's contour as x + iy about its centroid, anticlockwise with y up, at equal steps along it."""
    points = max(contours(mask), key=lambda points: (cv2.contourArea(points), len(points)))
    closed = np.concatenate([points, points[:1]]) @ [1, -1j]
    travelled = np.concatenate([[0], np.abs(closed[1:] - closed[:-1]).cumsum()])
    samples = np.interp(np.arange(SAMPLES) * (travelled[-1] / SAMPLES), travelled, closed)
    return np.asarray(samples - samples.mean())


def fourier(
    mask: Masks,
    *,
    signature: Literal["complex", "distance"] = "complex",
    harmonics: Annotated[int, Meta(ge=1, le=64)] = 16,
) -> Array:
    """Magnitudes of the contour's Fourier coefficients, which do not depend on position, size or rotation.

    signature: the contour as complex coordinates, or as its distance from the centroid
    harmonics: the highest frequency kept, in cycles per turn of the contour
    """
    points = boundary(mask)
    if signature == "complex":
        spectrum = np.abs(np.fft.fft(points))  # Eq. 2-6
        kept, size = np.concatenate([spectrum[-harmonics:], spectrum[2 : harmonics + 1]]), spectrum[1]
    else:
        spectrum = np.abs(np.fft.rfft(np.abs(points)))  # The root of eq. 2-7
        kept, size = spectrum[1 : harmonics + 1], spectrum[0]
    return np.asarray(kept / (size or 1))


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    gait = benchbox.Defaults(classifier="hmm:emission=gaussian")
    return [
        benchbox.Descriptor.per_frame("fourier", fourier, gait=gait, cache=True, developed_on=["weizmann", "casia-b"])
    ]
