"""Height functions (Wang, Bai, You, Liu and Latecki, Pattern Recognition Letters 33, 2012)."""

from functools import cache
from typing import Annotated

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins import references
from benchbox_plugins.descriptors.contour_defaults import contour_descriptor
from benchbox_plugins.descriptors.panels import over_time
from benchbox_plugins.geometry.contours import Points, Start, drawn, landmarks, outline
from benchbox_plugins.geometry.point_features import pack, unpack

FLAT = 1e-6
"""A height in pixels that is only rounding error."""


def height_functions(
    mask: Masks,
    *,
    points: Points = 100,
    groups: Annotated[int, Meta(ge=2, le=256)] = 20,
    start: Start = "farthest",
) -> Array:
    """For each point of the contour, how far the rest of the contour lies from its tangent.

    points: how many points to sample
    groups: how many equal arcs the heights are averaged over
    start: where the contour begins: farthest from its centre, which ignores rotation, or at its top
    """
    positions, normals = landmarks(outline(mask), points, start)
    ahead = positions[laps(points)] - positions[:, None]
    heights = (ahead * normals.conj()[:, None]).real
    smoothed = heights @ averaging(points, groups)
    normalised = smoothed / np.abs(smoothed).max(axis=0, initial=FLAT)
    return pack(normalised * weights(groups))


@cache
def laps(points: int) -> Array:
    """Row i numbers the points from i once round the contour, and i again."""
    return np.add.outer(np.arange(points), np.arange(points + 1)) % points


@cache
def averaging(points: int, groups: int) -> Array:
    """The map `(points + 1, groups)` from values along a lap to their means over equal arcs, by the trapezoid rule."""
    ends = np.linspace(0, points, groups + 1)
    overlaps = np.diff(np.clip(ends - np.arange(points)[:, None], 0, 1))
    padded = np.pad(overlaps, [(1, 1), (0, 0)])
    return np.asarray((padded[:-1] + padded[1:]) / 2 * groups / points)


@cache
def weights(groups: int) -> Array:
    """Inversely as the distance along the contour to each arc's middle. They sum to 1."""
    middles = np.arange(groups) + 0.5
    nearness = 1 / np.minimum(middles, groups - middles)
    return np.asarray(nearness / nearness.sum())


def pictures(masks: Masks, *, points: int, groups: int, start: Start) -> list[Picture]:
    samples, heights = {}, {}
    for title, mask in over_time(masks).items():
        samples[title] = drawn(mask, landmarks(outline(mask), points, start)[0])
        weighted = unpack(height_functions(mask, points=points, groups=groups, start=start))
        heights[title] = (weighted / weights(groups)).T
    return [Picture("Points, from red to yellow", samples), Picture("Heights, with a column for each point", heights)]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    coarse = {"points": 32, "groups": 8}
    return [
        contour_descriptor(
            "height-functions", height_functions, pictures, for_people=coarse, reference=references.WANG_2012
        )
    ]
