"""Zernike moments of each frame (Nair's thesis, eq. 2-8 to 2-10)."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins import references
from benchbox_plugins.descriptors.step_pictures import draw_curves_on_silhouette, unit_circle
from benchbox_plugins.geometry.moments import (
    name_zernike_moments,
    zernike_magnitudes,
    zernike_monomial_coefficients,
    zernike_orders,
)
from benchbox_plugins.geometry.run_lengths import encode_run_lengths


def zernike(masks: Masks, spans: Sequence[Span], *, degree: Annotated[int, Meta(ge=2, le=64)] = 12) -> list[Array]:
    """Magnitudes of each frame's Zernike moments, which do not depend on position, size or rotation.

    degree: the highest degree of the Zernike polynomials
    """
    features = zernike_magnitudes(encode_run_lengths(masks), degree)
    return [features[start:stop] for start, stop in spans]


def draw_steps(masks: Masks, *, degree: int) -> list[Picture]:
    mask = masks[len(masks) // 2]
    centroid = np.argwhere(mask).mean(axis=0)
    y, x = np.indices(mask.shape) - centroid[:, None, None]
    radius = np.hypot(x, y)[mask].max() + 0.5
    panels = {"unit disc": draw_curves_on_silhouette(mask, [centroid[::-1] + radius * unit_circle()])}
    drawn_degree = min(degree, 4)
    real_coefficients = zernike_monomial_coefficients(drawn_degree)[:, ::2].T
    for (n, repetition), coefficients in zip(zernike_orders(drawn_degree), real_coefficients, strict=True):
        table = coefficients.reshape(drawn_degree + 1, -1)
        panels[f"n = {n}, l = {repetition}"] = np.polynomial.polynomial.polyval2d(y / radius, x / radius, table) * mask
    return [
        Picture("Each moment is the mean of a Zernike polynomial over the silhouette; these are real parts", panels)
    ]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    gait = benchbox.Defaults(classifier="hmm:emission=gaussian")
    return [
        benchbox.Descriptor.per_clip(
            "zernike",
            zernike,
            sequence=True,
            gait=gait,
            cache=True,
            steps=draw_steps,
            feature_names=name_zernike_moments,
            reference=references.KHOTANZAD_1990,
            developed_on=["weizmann", "casia-a"],
        )
    ]
