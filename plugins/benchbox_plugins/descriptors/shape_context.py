"""Shape context (Belongie, Malik and Puzicha 2002), and the same by the inner distance (Ling and Jacobs 2007)."""

from typing import Annotated, Any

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
    hole_contours,
    largest_outer_contour,
    perimeter,
    sample_points_and_normals,
)
from benchbox_plugins.geometry.point_features import SHAPE_FEATURE_NAMES, pack_point_features, unpack_point_features

INNER_RADIUS, OUTER_RADIUS = 1 / 8, 2
"""The radii at the middle of the first and last rings, in units of the mean distance between the points."""
MAX_HOLES = 16
"""The time to find the paths grows as the cube of the number of points, and a noisy mask may have many holes."""


def shape_context(
    mask: Masks,
    *,
    inner: bool = False,
    points: PointCount = 100,
    rings: Annotated[int, Meta(ge=1, le=16)] = 4,
    sectors: Annotated[int, Meta(ge=2, le=36, multiple_of=2)] = 12,
    start: StartingPoint = "farthest",
) -> Array:
    """For each point of the contour, a log-polar histogram of where the other points lie.

    inner: whether to measure along the shortest paths inside the shape, which keep their length when a limb bends
    points: the number of points that are sampled along the contour
    rings: the number of bins for the logarithm of the distance
    sectors: the number of bins for the angle from the point's normal; it must be even
    start: where the contour begins: at the point farthest from its centre, which ignores rotation, or at its top
    """
    from benchbox_plugins.kernels.log_polar import log_polar_histograms

    contour = largest_outer_contour(mask)
    positions, normals = sample_points_and_normals(contour, points, start)
    if inner:
        paths = inner_paths(positions, hole_polygons(mask, spacing=perimeter(contour) / points))
    else:
        paths = positions - positions[:, None]
    counts = log_polar_histograms(relative_angles(paths, normals), relative_log_lengths(paths), sectors, rings)
    # In the second half of the sectors the rings are stored backwards, so that reversing a point's bins mirrors them.
    counts[:, sectors // 2 :] = counts[:, sectors // 2 :, ::-1]
    # Square roots keep a crowded bin from dominating. Rows that sum to 1/2 are at most 1 apart, as with chi-square.
    roots = np.sqrt(counts.reshape(points, -1))
    return pack_point_features(roots / (2 * roots.sum(axis=1, keepdims=True)))


def hole_polygons(mask: Masks, spacing: float) -> list[Array]:
    """Sample the largest holes at points about `spacing` apart. A hole with under three points is left out."""
    polygons = []
    for hole in sorted(hole_contours(mask), key=perimeter, reverse=True)[:MAX_HOLES]:
        n_points = round(perimeter(hole) / spacing)
        if n_points >= 3:
            positions, _ = sample_points_and_normals(hole, n_points, "farthest")
            polygons.append(positions)
    return polygons


def inner_paths(polygon: Array, holes: list[Array]) -> Array:
    """Return the shortest path inside the polygon between each pair of its vertices.

    Each path is a complex number, with the length of the whole path and the direction of its first segment.
    """
    from benchbox_plugins.kernels.inner_distance import shortest_inner_paths

    vertex_counts = np.array([len(boundary) for boundary in (polygon, *holes)])
    next_vertex = np.arange(vertex_counts.sum()) + 1
    next_vertex[vertex_counts.cumsum() - 1] -= vertex_counts  # The last vertex of a boundary leads back to its first.
    paths = shortest_inner_paths(np.concatenate([polygon, *holes]), next_vertex)
    return paths[: len(polygon), : len(polygon)]


def relative_angles(paths: Array, normals: Array) -> Array:
    """Return each path's angle from the outward normal at its start, as a fraction of a full turn."""
    return np.asarray(np.angle(paths * normals.conj()[:, None]) / (2 * np.pi) + 0.5)


def relative_log_lengths(paths: Array) -> Array:
    """Return the logarithm of each path's length, scaled to run from 0 at `INNER_RADIUS` to 1 at `OUTER_RADIUS`."""
    lengths = np.abs(paths)
    relative_lengths = np.clip(lengths / (lengths.mean() or 1), INNER_RADIUS, OUTER_RADIUS)
    return np.asarray(np.log(relative_lengths / INNER_RADIUS) / np.log(OUTER_RADIUS / INNER_RADIUS))


def name_features(*, points: int, rings: int, sectors: int, **_: Any) -> list[str]:
    sector_names, ring_names = numbered_names("sector", sectors), numbered_names("ring", rings)
    bins = combine_names(sector_names[: sectors // 2], ring_names)
    bins += combine_names(sector_names[sectors // 2 :], ring_names[::-1])
    return [*combine_names(numbered_names("point", points), bins), *SHAPE_FEATURE_NAMES]


def draw_steps(masks: Masks, *, points: int, start: StartingPoint, **params: Any) -> list[Picture]:
    point_panels, histogram_panels = {}, {}
    for title, mask in panels_over_time(masks).items():
        positions, _ = sample_points_and_normals(largest_outer_contour(mask), points, start)
        point_panels[title] = draw_contour_points(mask, positions)
        histogram_panels[title] = unpack_point_features(shape_context(mask, points=points, start=start, **params)).T
    return [
        Picture("The sampled points, from red to yellow", point_panels),
        Picture("The histograms, with a column for each point", histogram_panels),
    ]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    return [
        make_contour_descriptor(
            "shape-context",
            shape_context,
            steps=draw_steps,
            feature_names=name_features,
            params_for_clips={"points": 24, "rings": 2, "sectors": 6},
            reference=references.BELONGIE_2002 + references.LING_2007,
        )
    ]
