"""Fourier descriptors of the contour. Equations are those of the thesis named in docs/methods/fourier.md."""

from collections.abc import Sequence
from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Span
from benchbox_plugins.contour import contours

SAMPLES = 256


def boundaries(masks: Masks) -> Array:
    """Each frame's largest contour as x + iy about its centroid, anticlockwise with y up, at equal steps along it."""
    loops = [max(parts, key=lambda points: (cv2.contourArea(points), len(points))) for parts in contours(masks)]
    # One path goes around every loop and on to the next, so that one interpolation serves them all.
    path = np.concatenate([piece for points in loops for piece in (points, points[:1])], dtype=float)
    path = path.view(complex).ravel().conj()
    travelled = np.abs(np.diff(path, prepend=path[0])).cumsum()
    counts = np.array([len(points) for points in loops])
    ends = (counts + 1).cumsum() - 1
    first, last = travelled[ends - counts, None], travelled[ends, None]
    samples = np.interp(first + (last - first) / SAMPLES * np.arange(SAMPLES), travelled, path)
    return np.asarray(samples - samples.mean(axis=1, keepdims=True))


def fourier(
    masks: Masks,
    spans: Sequence[Span],
    *,
    signature: Literal["complex", "distance"] = "complex",
    harmonics: Annotated[int, Meta(ge=1, le=64)] = 16,
) -> list[Array]:
    """Magnitudes of the contour's Fourier coefficients, which do not depend on position, size or rotation.

    signature: the contour as complex coordinates, or as its distance from the centroid
    harmonics: the highest frequency kept, in cycles per turn of the contour
    """
    points = boundaries(masks)
    if signature == "complex":
        spectra = np.abs(np.fft.fft(points)[:, np.r_[1, -harmonics:0, 2 : harmonics + 1]])  # Eq. 2-6
    else:
        spectra = np.abs(np.fft.rfft(np.abs(points))[:, : harmonics + 1])  # The root of eq. 2-7
    sizes = spectra[:, :1]
    frames = spectra[:, 1:] / np.where(sizes, sizes, 1)
    return [frames[start:stop] for start, stop in spans]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    gait = benchbox.Defaults(classifier="hmm:emission=gaussian")
    return [
        benchbox.Descriptor.per_clip(
            "fourier", fourier, sequence=True, gait=gait, cache=True, developed_on=["weizmann", "casia-b"]
        )
    ]
