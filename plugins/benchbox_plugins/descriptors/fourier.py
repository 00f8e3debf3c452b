"""Fourier descriptors of the contour. Equations are those of Nair's thesis, 2.2.1."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks
from benchbox_plugins import references
from benchbox_plugins.geometry.contours import outline, sample

SAMPLES = 256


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
    points = sample(outline(mask), SAMPLES)
    points -= points.mean()
    if signature == "complex":
        spectrum = np.abs(np.fft.fft(points))  # Eq. 2-6
        size, kept = spectrum[1], np.append(spectrum[-harmonics:], spectrum[2 : harmonics + 1])
    else:
        spectrum = np.abs(np.fft.rfft(np.abs(points)))  # The root of eq. 2-7
        size, kept = spectrum[0], spectrum[1 : harmonics + 1]
    return np.asarray(kept / (size or 1))


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    gait = benchbox.Defaults(classifier="hmm:emission=gaussian")
    return [
        benchbox.Descriptor.per_frame(
            "fourier",
            fourier,
            gait=gait,
            cache=True,
            reference=references.NAIR_2010,
            developed_on=["weizmann", "casia-b"],
        )
    ]
