"""The contours of a silhouette, and points at equal distances along them. A loop is x + iy with y up."""

from typing import Annotated, Literal, TypeAlias

import cv2
import numpy as np
from msgspec import Meta

from benchbox import Array, Masks

PointCount: TypeAlias = Annotated[int, Meta(ge=4, le=256)]
StartingPoint: TypeAlias = Literal["farthest", "top"]

BINOMIAL = np.array([1, 4, 6, 4, 1]) / 16
"""Smooths away the steps between pixels, which would make a slanted edge longer than a level one."""


def external_contours(mask: Masks) -> list[Array]:
    """Each part's boundary pixels in order, as `(N, 2)` of x and y. Holes are ignored."""
    parts, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [points[:, 0] for points in parts]


def outline(mask: Masks) -> Array:
    """The loop round the largest part, anticlockwise from the left end of its top row."""
    return to_complex_points(max(external_contours(mask), key=contour_area_and_length))


def hole_contours(mask: Masks) -> list[Array]:
    """The loops round the largest part's holes, clockwise."""
    parts, [links] = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    parents = links[:, 3]
    largest = max(np.flatnonzero(parents < 0).tolist(), key=lambda number: contour_area_and_length(parts[number]))
    return [to_complex_points(part[:, 0]) for part, parent in zip(parts, parents, strict=True) if parent == largest]


def contour_area_and_length(pixels: Array) -> tuple[float, int]:
    return cv2.contourArea(pixels), len(pixels)


def to_complex_points(pixels: Array) -> Array:
    return np.asarray(pixels[:, 0] - 1j * pixels[:, 1])


def perimeter(loop: Array) -> float:
    return float(np.abs(loop - np.roll(loop, 1)).sum())


def sample(loop: Array, count: int) -> Array:
    """Points at equal distances along a loop, from its start."""
    closed = np.concatenate([loop, loop[:1]])
    travelled = np.zeros(len(closed))
    np.abs(closed[1:] - closed[:-1]).cumsum(out=travelled[1:])
    return np.asarray(np.interp(np.arange(count) / count * travelled[-1], travelled, closed))


def sample_points_and_normals(loop: Array, count: int, start: StartingPoint) -> tuple[Array, Array]:
    """The middles of equal arcs of the smoothed loop, and their inward unit normals; 0 where an arc's ends meet.

    The first arc begins at the point farthest from the loop's centre, or in the middle of its top. So the mirror image
    has the same landmarks in the opposite order.
    """
    smooth = np.convolve(loop.take(np.arange(-2, len(loop) + 2), mode="wrap"), BINOMIAL, "valid")
    if start == "farthest":
        first = np.abs(smooth - smooth.mean()).argmax()
    else:
        top = np.flatnonzero(loop.imag == loop.imag.max())
        first = top[np.abs(loop.real[top] - loop.real[top].mean()).argmin()]
    points = sample(np.concatenate([smooth[first:], smooth[:first]]), 2 * count)
    chords = np.concatenate([points[2::2], points[:1]]) - points[::2]
    return points[1::2], 1j * chords / np.maximum(np.abs(chords), 1e-6)


def draw_contour_points(mask: Masks, points: Array) -> Array:
    """A colour image of the silhouette with points on it, the first in red and the last in yellow."""
    image = np.dstack([mask * np.uint8(96)] * 3)
    for point, green in zip(points, np.linspace(0, 255, len(points)), strict=True):
        cv2.circle(image, (round(point.real), round(-point.imag)), max(mask.shape) // 120, (255, green, 0), cv2.FILLED)
    return image
