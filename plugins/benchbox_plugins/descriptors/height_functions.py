"""Height functions (Wang, Bai, You, Liu and Latecki, Pattern Recognition Letters 33, 2012)."""

from functools import cache
from typing import Annotated

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins import references
from benchbox_plugins.descriptors.contour_defaults import make_contour_descriptor
from benchbox_plugins.descriptors.feature_names import combine_names, numbered_names
from benchbox_plugins.descriptors.step_pictures import draw_contour_points, panels_over_time
from benchbox_plugins.geometry.contours import (
    PointCount,
    StartingPoint,
    largest_outer_contour,
    sample_points_and_normals,
)
from benchbox_plugins.geometry.point_features import SHAPE_FEATURE_NAMES, pack_point_features, unpack_point_features

MIN_HEIGHT = 1e-6
"""A height below this many pixels is only rounding error, and is not scaled up."""


def height_functions(
    mask: Masks,
    *,
    points: PointCount = 100,
    groups: Annotated[int, Meta(ge=2, le=256)] = 20,
    start: StartingPoint = "farthest",
) -> Array:
    """For each point of the contour, how far the rest of the contour lies from the tangent at that point.

    points: the number of points that are sampled along the contour
    groups: the number of equal arcs that each point's heights are averaged over
    start: where the contour begins: at the point farthest from its centre, which ignores rotation, or at its top
    """
    positions, normals = sample_points_and_normals(largest_outer_contour(mask), points, start)
    offsets = positions[circular_point_indices(points)] - positions[:, None]
    heights = (offsets * normals.conj()[:, None]).real
    smoothed = heights @ arc_averaging_matrix(points, groups)
    normalised = smoothed / np.abs(smoothed).max(axis=0, initial=MIN_HEIGHT)
    return pack_point_features(normalised * arc_weights(groups))


@cache
def circular_point_indices(n_points: int) -> Array:
    """Return a matrix whose row i lists the points from i, once around the contour, and back to i."""
    return np.add.outer(np.arange(n_points), np.arange(n_points + 1)) % n_points


@cache
def arc_averaging_matrix(n_points: int, n_arcs: int) -> Array:
    """Return the `(n_points + 1, n_arcs)` matrix that averages values over equal arcs, by the trapezoid rule."""
    arc_ends = np.linspace(0, n_points, n_arcs + 1)
    overlaps = np.diff(np.clip(arc_ends - np.arange(n_points)[:, None], 0, 1))
    padded = np.pad(overlaps, [(1, 1), (0, 0)])
    return np.asarray((padded[:-1] + padded[1:]) / 2 * n_arcs / n_points)


@cache
def arc_weights(n_arcs: int) -> Array:
    """Return weights that sum to 1, and are inversely proportional to each arc's distance along the contour."""
    middles = np.arange(n_arcs) + 0.5
    inverse_distances = 1 / np.minimum(middles, n_arcs - middles)
    return np.asarray(inverse_distances / inverse_distances.sum())


def name_features(*, points: int, groups: int, start: StartingPoint) -> list[str]:
    heights = combine_names(["height"], numbered_names("point", points), numbered_names("arc", groups))
    return [*heights, *SHAPE_FEATURE_NAMES]


def draw_steps(masks: Masks, *, points: int, groups: int, start: StartingPoint) -> list[Picture]:
    point_panels, height_panels = {}, {}
    for title, mask in panels_over_time(masks).items():
        positions, _ = sample_points_and_normals(largest_outer_contour(mask), points, start)
        point_panels[title] = draw_contour_points(mask, positions)
        weighted_heights = unpack_point_features(height_functions(mask, points=points, groups=groups, start=start))
        height_panels[title] = (weighted_heights / arc_weights(groups)).T
    return [
        Picture("The sampled points, from red to yellow", point_panels),
        Picture("The heights, with a column for each point", height_panels),
    ]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    return [
        make_contour_descriptor(
            "height-functions",
            height_functions,
            steps=draw_steps,
            feature_names=name_features,
            params_for_clips={"points": 32, "groups": 8},
            reference=references.WANG_2012,
        )
    ]
