"""Fourier descriptors of the outer contour. The equation numbers are those of Nair's thesis, section 2.2.1."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins import references
from benchbox_plugins.descriptors.step_pictures import draw_curves_on_silhouette
from benchbox_plugins.geometry.contours import largest_outer_contour, resample_contour

CONTOUR_POINTS = 256


def fourier(
    mask: Masks,
    *,
    signature: Literal["complex", "distance"] = "complex",
    harmonics: Annotated[int, Meta(ge=1, le=64)] = 16,
) -> Array:
    """Magnitudes of the contour's Fourier coefficients, which do not depend on position, size or rotation.

    signature: what is transformed: each contour point as a complex number, or its distance from the centroid
    harmonics: the highest frequency that is kept, in cycles per trip around the contour
    """
    points = centred_contour_points(mask)
    if signature == "complex":
        spectrum = np.abs(np.fft.fft(points))  # Eq. 2-6
        scale = spectrum[1]
        magnitudes = np.append(spectrum[-harmonics:], spectrum[2 : harmonics + 1])
    else:
        spectrum = np.abs(np.fft.rfft(np.abs(points)))  # The square root of eq. 2-7
        scale = spectrum[0]
        magnitudes = spectrum[1 : harmonics + 1]
    return np.asarray(magnitudes / (scale or 1))


def centred_contour_points(mask: Masks) -> Array:
    """Return evenly spaced points of the outer contour as x + iy, measured from their mean."""
    points = resample_contour(largest_outer_contour(mask), CONTOUR_POINTS)
    return np.asarray(points - points.mean())


def name_features(*, signature: str, harmonics: int) -> list[str]:
    positive_frequencies = [f"fourier_{frequency}" for frequency in range(1, harmonics + 1)]
    if signature == "distance":
        return positive_frequencies
    negative_frequencies = [f"fourier_minus_{frequency}" for frequency in range(harmonics, 0, -1)]
    return negative_frequencies + positive_frequencies[1:]


def draw_steps(masks: Masks, *, signature: str, harmonics: int) -> list[Picture]:
    mask = masks[len(masks) // 2]
    points = centred_contour_points(mask)
    if signature == "distance":
        return [Picture("The signature along the contour", {"distance from the centroid": np.abs(points)})]
    spectrum = np.fft.fft(resample_contour(largest_outer_contour(mask), CONTOUR_POINTS))
    frequencies = np.fft.fftfreq(CONTOUR_POINTS, 1 / CONTOUR_POINTS)
    panels = {}
    for highest in np.unique(np.geomspace(1, harmonics, 5).round().astype(int)):
        curve = np.fft.ifft(spectrum * (np.abs(frequencies) <= highest))
        panels[f"harmonics: {highest}"] = draw_curves_on_silhouette(mask, [np.column_stack([curve.real, -curve.imag])])
    return [
        Picture("The contour, rebuilt from its first harmonics", panels),
        Picture("The signature along the contour", {"x": points.real, "y": points.imag}),
    ]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    gait = benchbox.Defaults(classifier="hmm:emission=gaussian")
    return [
        benchbox.Descriptor.per_frame(
            "fourier",
            fourier,
            gait=gait,
            cache=True,
            steps=draw_steps,
            feature_names=name_features,
            reference=references.NAIR_2010,
            developed_on=["weizmann", "casia-b"],
        )
    ]
