"""Hsieh, Huang and Tang, "Human Action Recognition Using Silhouette Histogram"."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins.aligning import measured
from benchbox_plugins.tracking import pixels

PARTS = ("whole body", "upper body", "lower body")
ORANGE = (230, 100, 25)


class Circle(NamedTuple):
    """A part of the body: its pixels, and the centre and radius of its grid."""

    x: Array
    y: Array
    x0: float
    y0: float
    radius: float


def polar_histogram(
    masks: Masks,
    spans: Sequence[Span],
    *,
    rings: Annotated[int, Meta(ge=1, le=32)] = 3,
    sectors: Annotated[int, Meta(ge=1, le=72)] = 8,
) -> list[Array]:
    """Each frame's pixels, counted in polar grids on the whole, upper and lower body.

    rings: radial bins in a grid
    sectors: angular bins in a grid
    """
    radius = body_radius(masks)
    frames = np.array([histograms(mask, radius, rings, sectors).ravel() for mask in masks])
    return [frames[start:stop] for start, stop in spans]


def body_radius(masks: Masks) -> float:
    """Half the greatest height, so that the grid stays as it is while the person bends or reaches."""
    boxes = measured(masks)[1]
    return float((boxes[:, 1] - boxes[:, 0]).max() / 2)


def circles(mask: Masks, radius: float) -> list[Circle]:
    """C1, C2 and C3. A row through the very centroid belongs to both halves, so that neither is ever empty."""
    x, y = pixels(mask)
    middle = y.sum() / len(y)
    upper, lower = slice(y.searchsorted(middle, "right")), slice(y.searchsorted(middle), None)
    parts = (x, y, radius), (x[upper], y[upper], radius / 2), (x[lower], y[lower], radius / 2)
    return [Circle(x, y, x.sum() / len(x), y.sum() / len(y), radius) for x, y, radius in parts]


def histograms(mask: Masks, radius: float, rings: int, sectors: int) -> Array:
    """The share of each part's pixels in each of its cells, as `(3, rings * sectors)`."""
    from benchbox_plugins.kernels.polar import count

    return np.array([count(*circle, rings, sectors) / len(circle.x) for circle in circles(mask, radius)])


def steps(masks: Masks, *, rings: int, sectors: int) -> list[Picture]:
    mask, radius = masks[len(masks) // 2], body_radius(masks)
    grids = [drawn(circle, rings, sectors) for circle in circles(mask, radius)]
    return [
        Picture(f"Polar grids at t = {len(masks) // 2}", dict(zip(PARTS, grids, strict=True))),
        Picture("Histograms", dict(zip(PARTS, histograms(mask, radius, rings, sectors), strict=True))),
    ]


def drawn(circle: Circle, rings: int, sectors: int, radius: int = 120) -> Array:
    """A part in grey under its grid in colour, in a square a quarter wider than the grid."""
    centre, zoom = radius * 5 // 4, radius / circle.radius
    picture = np.zeros((2 * centre, 2 * centre, 3), np.uint8)
    for corner in (np.column_stack([circle.x - circle.x0, circle.y - circle.y0]) - 0.5) * zoom + centre:
        cv2.rectangle(picture, corner.astype(int), (corner + zoom).astype(int), (170, 170, 170), cv2.FILLED)
    for ring in range(1, rings + 1):
        cv2.circle(picture, (centre, centre), radius * ring // rings, ORANGE, 2)
    for spoke in radius * np.exp(-2j * np.pi * np.arange(sectors) / sectors) + centre * (1 + 1j):
        cv2.line(picture, (centre, centre), (round(spoke.real), round(spoke.imag)), ORANGE, 2)
    return picture / 255


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    action = benchbox.Defaults(filters=["face-right"])
    gait = benchbox.Defaults(filters=["face-right"], classifier="hmm:emission=gaussian")
    return [
        benchbox.Descriptor.per_clip(
            "polar-histogram",
            polar_histogram,
            sequence=True,
            action=action,
            gait=gait,
            cache=True,
            steps=steps,
            developed_on=["weizmann", "casia-a"],
        )
    ]
