"""Hsieh, Huang and Tang, "Human Action Recognition Using Silhouette Histogram"."""

from collections.abc import Sequence
from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins import references
from benchbox_plugins.descriptors.feature_names import combine_names, numbered_names
from benchbox_plugins.descriptors.step_pictures import GREY, ORANGE
from benchbox_plugins.geometry.run_lengths import RunLengths, encode_run_lengths

PART_NAMES = ("whole body", "upper body", "lower body")
DRAWN_RADIUS = 120
"""The radius of a grid in a picture, in pixels."""


def polar_histogram(
    masks: Masks,
    spans: Sequence[Span],
    *,
    rings: Annotated[int, Meta(ge=1, le=32)] = 3,
    sectors: Annotated[int, Meta(ge=1, le=72)] = 8,
    circles: Literal[1, 3] = 3,
) -> list[Array]:
    """Each frame's pixels, counted in polar grids over the whole body, the upper body and the lower body.

    rings: the number of radial bins in each grid
    sectors: the number of angular bins in each grid
    circles: the number of grids; 1 keeps only the grid over the whole body
    """
    from benchbox_plugins.kernels.polar import fill_polar_histograms

    histograms = []
    for part, radius in body_parts_and_radii(encode_run_lengths(masks))[:circles]:
        counts = np.zeros((len(masks), rings, sectors))
        fill_polar_histograms(*part, part.centroids(), radius, counts)
        histograms.append(counts.reshape(len(masks), -1) / part.areas()[:, None])
    features = np.hstack(histograms)
    return [features[start:stop] for start, stop in spans]


def body_parts_and_radii(runs: RunLengths) -> list[tuple[RunLengths, float]]:
    """Return the whole, upper and lower body (the paper's C1, C2 and C3), each with the radius of its grid.

    A row through the centroid belongs to both halves. The large radius is half of the greatest height in the clip, so
    that the grid does not change while the person bends or reaches.
    """
    top, bottom, _, _ = runs.boxes().T
    radius = float((bottom - top).max() / 2)
    centroid_rows = runs.repeat_per_run(runs.centroids()[:, 0])
    upper_body = runs.select(runs.y <= centroid_rows)
    lower_body = runs.select(runs.y >= centroid_rows)
    return [(runs, radius), (upper_body, radius / 2), (lower_body, radius / 2)]


def name_features(*, rings: int, sectors: int, circles: int) -> list[str]:
    parts = [name.replace(" ", "_") for name in PART_NAMES[:circles]]
    return combine_names(parts, numbered_names("ring", rings), numbered_names("sector", sectors))


def draw_steps(masks: Masks, *, rings: int, sectors: int, circles: Literal[1, 3]) -> list[Picture]:
    middle = len(masks) // 2
    [features] = polar_histogram(masks, [(middle, middle + 1)], rings=rings, sectors=sectors, circles=circles)
    grids = []
    for part, radius in body_parts_and_radii(encode_run_lengths(masks))[:circles]:
        top, bottom, _, _ = part.boxes()[middle]
        pixel_offsets = np.argwhere(masks[middle, top:bottom]) + np.array([top, 0]) - part.centroids()[middle]
        grids.append(draw_polar_grid(pixel_offsets, radius, rings, sectors))
    return [
        Picture(f"Polar grids at step {middle}", dict(zip(PART_NAMES[:circles], grids, strict=True))),
        Picture("Histograms", dict(zip(PART_NAMES[:circles], features.reshape(circles, -1), strict=True))),
    ]


def draw_polar_grid(pixel_offsets: Array, radius: float, rings: int, sectors: int) -> Array:
    """Draw pixels in grey under a polar grid in colour. The pixels are given as (y, x) from the grid's centre."""
    centre, zoom = DRAWN_RADIUS * 5 // 4, DRAWN_RADIUS / radius
    image = np.zeros((2 * centre, 2 * centre, 3), np.uint8)
    for corner in (pixel_offsets[:, ::-1] - 0.5) * zoom + centre:
        cv2.rectangle(image, corner.astype(int), (corner + zoom).astype(int), GREY, cv2.FILLED)
    for ring in range(1, rings + 1):
        cv2.circle(image, (centre, centre), DRAWN_RADIUS * ring // rings, ORANGE, 2)
    for spoke_end in DRAWN_RADIUS * np.exp(-2j * np.pi * np.arange(sectors) / sectors) + centre * (1 + 1j):
        cv2.line(image, (centre, centre), (round(spoke_end.real), round(spoke_end.imag)), ORANGE, 2)
    return image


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
            steps=draw_steps,
            feature_names=name_features,
            reference=references.HSIEH_2011,
            developed_on=["weizmann", "casia-a"],
        )
    ]
