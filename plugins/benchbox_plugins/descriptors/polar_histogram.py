"""Hsieh, Huang and Tang, "Human Action Recognition Using Silhouette Histogram"."""

from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins.runs import Runs, runs_of

PARTS = ("whole body", "upper body", "lower body")
ORANGE = (230, 100, 25)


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
    from benchbox_plugins.kernels.polar import histograms

    runs = runs_of(masks)
    frames = histograms(*runs, body_radius(runs), rings, sectors).reshape(len(masks), -1)
    return [frames[start:stop] for start, stop in spans]


def body_radius(runs: Runs) -> float:
    """Half the greatest height, so that the grid stays as it is while the person bends or reaches."""
    return float((runs.y[runs.starts[1:] - 1] - runs.y[runs.starts[:-1]] + 1).max() / 2)


def steps(masks: Masks, *, rings: int, sectors: int) -> list[Picture]:
    from benchbox_plugins.kernels.polar import parts

    t, runs = len(masks) // 2, runs_of(masks)
    [counts] = polar_histogram(masks, [(t, t + 1)], rings=rings, sectors=sectors)
    halves = parts(runs.y, runs.left, runs.right, *runs.starts[t : t + 2])
    grids = [
        drawn(masks[t, runs.y[first] : runs.y[stop - 1] + 1], body_radius(runs) * share, rings, sectors)
        for (first, stop), share in zip(halves, (1, 0.5, 0.5), strict=True)
    ]
    return [
        Picture(f"Polar grids at step {t}", dict(zip(PARTS, grids, strict=True))),
        Picture("Histograms", dict(zip(PARTS, counts.reshape(3, -1), strict=True))),
    ]


def drawn(part: Masks, reach: float, rings: int, sectors: int, radius: int = 120) -> Array:
    """A part in grey under its grid in colour, in a square a quarter wider than the grid."""
    centre, zoom, points = radius * 5 // 4, radius / reach, np.argwhere(part)[:, ::-1]
    picture = np.zeros((2 * centre, 2 * centre, 3), np.uint8)
    for corner in (points - points.mean(axis=0) - 0.5) * zoom + centre:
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
