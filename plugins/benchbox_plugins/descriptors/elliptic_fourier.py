"""Elliptic Fourier descriptors of the outer contour (Kuhl and Giardina 1982)."""

from typing import Annotated

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins import references
from benchbox_plugins.descriptors.step_pictures import draw_curves_on_silhouette
from benchbox_plugins.geometry.contours import largest_outer_contour


def elliptic_fourier(mask: Masks, *, harmonics: Annotated[int, Meta(ge=1, le=64)] = 10) -> Array:
    """The contour as a sum of ellipses, normalised for position, size, rotation and starting point.

    harmonics: the number of ellipses; each has four coefficients, and three of the first are constant and left out
    """
    coefficients = normalise_coefficients(elliptic_coefficients(largest_outer_contour(mask), harmonics))
    return coefficients.ravel()[3:]


def elliptic_coefficients(contour: Array, harmonics: int) -> Array:
    """The matrix `[[a, b], [c, d]]` of each harmonic, for a closed polygon whose corners are x + iy.

    The polygon is traced at constant speed. Harmonic n adds `a cos(nt) + b sin(nt)` to x and `c cos(nt) + d sin(nt)`
    to y, as t goes from 0 to 2 pi.
    """
    if len(contour) < 2:
        return np.zeros((harmonics, 2, 2))
    edges = np.roll(contour, -1) - contour
    arc_lengths = np.concatenate([[0], np.abs(edges).cumsum()])
    perimeter = arc_lengths[-1]
    orders = np.arange(1, harmonics + 1)[:, None]
    phase_changes = np.diff(np.exp(2j * np.pi * orders * arc_lengths / perimeter), axis=1)
    directions = np.column_stack([edges.real, edges.imag]) / np.abs(edges)[:, None]
    sums = perimeter / (2 * np.pi**2 * orders**2) * (phase_changes @ directions)
    return np.stack([sums.real, sums.imag], axis=2)


def normalise_coefficients(coefficients: Array) -> Array:
    """Start at an end of the first ellipse's major axis, turn that axis to +x, and give it a length of 1.

    The paper leaves open which of the two ends is meant. Here it is the one where the contour reaches farther out.
    """
    (a, b), (c, d) = coefficients[0]
    start_phase = np.arctan2(2 * (a * b + c * d), a**2 - b**2 + c**2 - d**2) / 2
    orders = np.arange(1, len(coefficients) + 1)
    shifted = coefficients @ rotation_matrices(orders * start_phase)
    major_x, major_y = shifted[0, :, 0]
    normalised = rotation_matrices(-np.arctan2(major_y, major_x)) @ shifted / (np.hypot(major_x, major_y) or 1)
    even_harmonics = normalised[1::2]
    if even_harmonics[:, 0, 0].sum() < 0:
        even_harmonics *= -1  # This is all that starting from the other end changes.
    return np.asarray(normalised)


def rotation_matrices(angles: Array) -> Array:
    """Return a 2 x 2 matrix for each angle, which turns anticlockwise by that many radians."""
    cosine, sine = np.cos(angles), np.sin(angles)
    return np.stack([cosine, -sine, sine, cosine], axis=-1).reshape(*np.shape(angles), 2, 2)


def draw_steps(masks: Masks, *, harmonics: int) -> list[Picture]:
    mask = masks[len(masks) // 2]
    contour = largest_outer_contour(mask)
    phases = np.outer(np.arange(1, harmonics + 1), np.linspace(0, 2 * np.pi, 200))
    ellipses = elliptic_coefficients(contour, harmonics) @ np.stack([np.cos(phases), np.sin(phases)], axis=1)
    panels = {}
    for count in np.unique(np.geomspace(1, harmonics, 5).round().astype(int)):
        x, y = ellipses[:count].sum(axis=0)
        curve = np.column_stack([contour.real.mean() + x, -contour.imag.mean() - y])
        panels[f"harmonics: {count}"] = draw_curves_on_silhouette(mask, [curve])
    return [Picture("The contour, rebuilt from its first harmonics", panels)]


def name_features(*, harmonics: int) -> list[str]:
    return [f"efd_{letter}{harmonic}" for harmonic in range(1, harmonics + 1) for letter in "abcd"][3:]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    return [
        benchbox.Descriptor.per_frame(
            "elliptic-fourier",
            elliptic_fourier,
            action=benchbox.Defaults(filters=["face-right"]),
            gait=benchbox.Defaults(filters=["face-right"], transforms=["pool:statistics=mean-std"]),
            cache=True,
            steps=draw_steps,
            feature_names=name_features,
            reference=references.KUHL_1982,
        )
    ]
