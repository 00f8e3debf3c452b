"""Shape context (Belongie, Malik and Puzicha 2002), and the same by the inner distance (Ling and Jacobs 2007)."""

from typing import Annotated

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins import references
from benchbox_plugins.descriptors.contour_defaults import contour_descriptor
from benchbox_plugins.descriptors.panels import over_time
from benchbox_plugins.geometry.contours import Points, Start, drawn, holes_of, landmarks, outline, perimeter
from benchbox_plugins.geometry.point_features import pack, unpack

NEAREST, FARTHEST = 1 / 8, 2
"""The middles of the first and last rings, in mean distances between the points."""
MOST_HOLES = 16
"""Finding the paths takes time as the cube of the number of corners, and a noisy mask may have thousands of holes."""


def shape_context(
    mask: Masks,
    *,
    inner: bool = False,
    points: Points = 100,
    rings: Annotated[int, Meta(ge=1, le=16)] = 4,
    sectors: Annotated[int, Meta(ge=2, le=36, multiple_of=2)] = 12,
    start: Start = "farthest",
) -> Array:
    """For each point of the contour, a log-polar histogram of where the other points lie.

    inner: measure along the shortest paths inside the shape, whose lengths stay the same when a limb bends
    points: how many points to sample
    rings: bins of log distance
    sectors: bins of the angle from the point's normal; an even number
    start: where the contour begins: farthest from its centre, which ignores rotation, or at its top
    """
    from benchbox_plugins.kernels.log_polar import histograms

    loop = outline(mask)
    positions, normals = landmarks(loop, points, start)
    if inner:
        paths = inner_paths(positions, hole_polygons(mask, spacing=perimeter(loop) / points))
    else:
        paths = positions - positions[:, None]
    counts = histograms(turns(paths, normals), radii(paths), sectors, rings)
    # With the second half's rings backward, reversing a point's bins mirrors them.
    counts[:, sectors // 2 :] = counts[:, sectors // 2 :, ::-1]
    # With roots, a crowded bin does not drown the rest. Rows that sum to a half are at most 1 apart, like chi-square.
    roots = np.sqrt(counts.reshape(points, -1))
    return pack(roots / (2 * roots.sum(axis=1, keepdims=True)))


def hole_polygons(mask: Masks, spacing: float) -> list[Array]:
    """The largest holes that have room for three points, about as far apart as the outline's."""
    holes = sorted(holes_of(mask), key=perimeter, reverse=True)[:MOST_HOLES]
    counts = [round(perimeter(hole) / spacing) for hole in holes]
    return [landmarks(hole, count, "farthest")[0] for hole, count in zip(holes, counts, strict=True) if count >= 3]


def inner_paths(polygon: Array, holes: list[Array]) -> Array:
    """From each corner to each other, a vector as long as the shortest path inside, and along its first leg."""
    from benchbox_plugins.kernels.inner_distance import shortest_paths

    sizes = np.array([len(ring) for ring in (polygon, *holes)])
    following = np.arange(sizes.sum()) + 1
    following[sizes.cumsum() - 1] -= sizes
    return shortest_paths(np.concatenate([polygon, *holes]), following)[: len(polygon), : len(polygon)]


def turns(paths: Array, normals: Array) -> Array:
    """Each path's angle from the outward normal at its start, from 0 to 1."""
    return np.asarray(np.angle(paths * normals.conj()[:, None]) / (2 * np.pi) + 0.5)


def radii(paths: Array) -> Array:
    """Each path's log length, from 0 at `NEAREST` to 1 at `FARTHEST`."""
    lengths = np.abs(paths)
    relative = np.clip(lengths / (lengths.mean() or 1), NEAREST, FARTHEST)
    return np.asarray(np.log(relative / NEAREST) / np.log(FARTHEST / NEAREST))


def pictures(masks: Masks, *, inner: bool, points: int, rings: int, sectors: int, start: Start) -> list[Picture]:
    samples, bins = {}, {}
    for title, mask in over_time(masks).items():
        samples[title] = drawn(mask, landmarks(outline(mask), points, start)[0])
        features = shape_context(mask, inner=inner, points=points, rings=rings, sectors=sectors, start=start)
        bins[title] = unpack(features).T
    return [Picture("Points, from red to yellow", samples), Picture("Histograms, with a column for each point", bins)]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    coarse = {"points": 24, "rings": 2, "sectors": 6}
    papers = references.BELONGIE_2002 + references.LING_2007
    return [contour_descriptor("shape-context", shape_context, pictures, for_people=coarse, reference=papers)]
