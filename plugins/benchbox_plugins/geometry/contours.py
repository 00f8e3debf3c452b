"""The contours of a silhouette, and evenly spaced points along them.

Unless a function says otherwise, a contour is a closed sequence of complex numbers x + iy, with y pointing up.
"""

from typing import Annotated, Literal, TypeAlias

import cv2
import numpy as np
from msgspec import Meta

from benchbox import Array, Masks

PointCount: TypeAlias = Annotated[int, Meta(ge=4, le=256)]
StartingPoint: TypeAlias = Literal["farthest", "top"]

BINOMIAL_KERNEL = np.array([1, 4, 6, 4, 1]) / 16
"""It smooths away the steps between pixels, which would make a slanted edge longer than a horizontal one."""


def external_contours(mask: Masks) -> list[Array]:
    """Return the boundary pixels of each connected part in order, as `(N, 2)` arrays of x and y. Holes are ignored."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [pixels[:, 0] for pixels in contours]


def largest_outer_contour(mask: Masks) -> Array:
    """Return the outer contour of the largest part. It runs anticlockwise from the left end of its top row."""
    return to_complex_points(max(external_contours(mask), key=contour_area_and_length))


def hole_contours(mask: Masks) -> list[Array]:
    """Return the contours of the holes in the largest part. They run clockwise."""
    contours, [hierarchy] = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    parents = hierarchy[:, 3]
    outer_indices = np.flatnonzero(parents < 0).tolist()
    largest = max(outer_indices, key=lambda index: contour_area_and_length(contours[index]))
    return [to_complex_points(contours[index][:, 0]) for index in np.flatnonzero(parents == largest).tolist()]


def contour_area_and_length(pixels: Array) -> tuple[float, int]:
    """Return a key that sorts contours by size. The number of pixels decides between lines, which have no area."""
    return cv2.contourArea(pixels), len(pixels)


def to_complex_points(pixels: Array) -> Array:
    """Convert `(N, 2)` pixels, whose y points down, to x + iy with y pointing up."""
    return np.asarray(pixels[:, 0] - 1j * pixels[:, 1])


def perimeter(contour: Array) -> float:
    """Return the length of a closed contour."""
    return float(np.abs(contour - np.roll(contour, 1)).sum())


def resample_contour(contour: Array, n_points: int) -> Array:
    """Return points at equal distances along a closed contour, beginning at its first point."""
    closed = np.concatenate([contour, contour[:1]])
    arc_lengths = np.zeros(len(closed))
    np.abs(closed[1:] - closed[:-1]).cumsum(out=arc_lengths[1:])
    return np.asarray(np.interp(np.arange(n_points) / n_points * arc_lengths[-1], arc_lengths, closed))


def sample_points_and_normals(contour: Array, n_points: int, start: StartingPoint) -> tuple[Array, Array]:
    """Cut the smoothed contour into equal arcs, and return the middle and the inward unit normal of each.

    The first arc begins at the point farthest from the contour's centre, or in the middle of its top. So a mirror
    image has the same points in the opposite order. The normal is 0 where the two ends of an arc meet.
    """
    smoothed = np.convolve(contour.take(np.arange(-2, len(contour) + 2), mode="wrap"), BINOMIAL_KERNEL, "valid")
    if start == "farthest":
        first = np.abs(smoothed - smoothed.mean()).argmax()
    else:
        top = np.flatnonzero(contour.imag == contour.imag.max())
        first = top[np.abs(contour.real[top] - contour.real[top].mean()).argmin()]
    points = resample_contour(np.concatenate([smoothed[first:], smoothed[:first]]), 2 * n_points)
    arc_starts, arc_middles = points[::2], points[1::2]
    chords = np.concatenate([arc_starts[1:], arc_starts[:1]]) - arc_starts
    return arc_middles, 1j * chords / np.maximum(np.abs(chords), 1e-6)
