"""Hsieh, Huang and Tang, "Human Action Recognition Using Silhouette Histogram"."""

from collections.abc import Sequence
from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins import references
from benchbox_plugins.geometry.runs import Runs, runs_of

PARTS = ("whole body", "upper body", "lower body")
ORANGE = (230, 100, 25)


def polar_histogram(
    masks: Masks,
    spans: Sequence[Span],
    *,
    rings: Annotated[int, Meta(ge=1, le=32)] = 3,
    sectors: Annotated[int, Meta(ge=1, le=72)] = 8,
    circles: Literal[1, 3] = 3,
) -> list[Array]:
    """Each frame's pixels, counted in polar grids on the whole, upper and lower body.

    rings: radial bins in a grid
    sectors: angular bins in a grid
    circles: how many grids; 1 keeps only the whole body's
    """
    from benchbox_plugins.kernels.polar import histograms

    shares = []
    for part, radius in body_parts(runs_of(masks))[:circles]:
        counts = np.zeros((len(masks), rings, sectors))
        histograms(*part, part.centroids(), radius, counts)
        shares.append(counts.reshape(len(masks), -1) / part.areas()[:, None])
    frames = np.hstack(shares)
    return [frames[start:stop] for start, stop in spans]


def body_parts(runs: Runs) -> list[tuple[Runs, float]]:
    """The paper's C1, C2 and C3, each with its grid's radius. A row through the centroid belongs to both halves.

    The radius is half the greatest height, so that the grid stays as it is while the person bends or reaches.
    """
    top, bottom, _, _ = runs.boxes().T
    radius, middle = float((bottom - top).max() / 2), runs.each(runs.centroids()[:, 0])
    return [(runs, radius), (runs.select(runs.y <= middle), radius / 2), (runs.select(runs.y >= middle), radius / 2)]


def pictures(masks: Masks, *, rings: int, sectors: int, circles: Literal[1, 3]) -> list[Picture]:
    t, grids = len(masks) // 2, []
    [counts] = polar_histogram(masks, [(t, t + 1)], rings=rings, sectors=sectors, circles=circles)
    for part, radius in body_parts(runs_of(masks))[:circles]:
        top, bottom, _, _ = part.boxes()[t]
        offsets = np.argwhere(masks[t, top:bottom]) + np.array([top, 0]) - part.centroids()[t]
        grids.append(under_grid(offsets, radius, rings, sectors))
    return [
        Picture(f"Polar grids at step {t}", dict(zip(PARTS[:circles], grids, strict=True))),
        Picture("Histograms", dict(zip(PARTS[:circles], counts.reshape(circles, -1), strict=True))),
    ]


def under_grid(offsets: Array, reach: float, rings: int, sectors: int, radius: int = 120) -> Array:
    """Pixels, as (y, x) from the centre, in grey under a grid in colour, in a square a quarter wider than it."""
    centre, zoom = radius * 5 // 4, radius / reach
    picture = np.zeros((2 * centre, 2 * centre, 3), np.uint8)
    for corner in (offsets[:, ::-1] - 0.5) * zoom + centre:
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
            steps=pictures,
            reference=references.HSIEH_2011,
            developed_on=["weizmann", "casia-a"],
        )
    ]
