"""Drawing an outline, which is a closed polygon in any unit, as a mask."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from benchbox.core.arrays import Array, Masks
from benchbox.core.errors import InputError

DRAWN_DIAMETER = 256
"""The diameter in pixels of the circle around the outline's centroid that just holds the drawn outline."""
MARGIN = 4
"""The pixels of background around the drawn shape."""
SUBPIXEL_BITS = 8
EDGES_CHECKED = 8
MAX_CROSSINGS = 5
"""An edge of a traced outline may cross a few others. One that crosses more joins points that are out of order."""


def outline_to_mask(outline: ArrayLike, holes: Sequence[ArrayLike] = ()) -> Masks:
    """Fill an outline, scaled to a standard size.

    An outline may be in any unit, so it is scaled until its farthest point lies 128 pixels from its centroid. The size
    of the mask therefore says nothing about the size of the object.

    Parameters
    ----------
    outline : array_like of shape (N, 2)
        The x and y of each point, in order around the shape. The last point is joined to the first. As in an image, x
        is the column and y is the row.
    holes : sequence of array_like of shape (M, 2), optional
        Further outlines of the same shape. One inside `outline` is a hole, and one outside it is another part.

    Returns
    -------
    ndarray of bool, of shape (H, W)
        True inside the outline.

    Examples
    --------
    >>> outline_to_mask([(0, 0), (4, 0), (4, 3), (0, 3)]).shape
    (163, 214)
    """
    polygons = [validated_outline(points) for points in (outline, *holes)]
    all_points = np.concatenate(polygons)
    corner, extent = all_points.min(axis=0), np.ptp(all_points, axis=0).max()
    polygons = [(points - corner) / (extent or 1) for points in polygons]

    # The centroid of the area does not depend on how densely each part of the outline was sampled.
    largest = max((cv2.moments(points.astype(np.float32)) for points in polygons), key=lambda moments: moments["m00"])
    if largest["m00"] < 1e-6:
        raise InputError("the outline encloses no area; its points must go around the shape in order")
    centroid = np.array([largest["m10"], largest["m01"]]) / largest["m00"]
    radius = np.linalg.norm(np.concatenate(polygons) - centroid, axis=1).max()
    polygons = [points * (DRAWN_DIAMETER / 2 / radius) + MARGIN for points in polygons]

    width, height = np.concatenate(polygons).max(axis=0).round().astype(int) + MARGIN + 1
    mask = np.zeros((height, width), np.uint8)
    fixed_point = [(points * 2**SUBPIXEL_BITS).round().astype(np.int32) for points in polygons]
    cv2.fillPoly(mask, fixed_point, (1,), shift=SUBPIXEL_BITS)
    return mask.view(bool)


def validated_outline(outline: ArrayLike) -> Array:
    """Return the outline as an `(N, 2)` array of floats, or raise an `InputError` that says what is wrong with it."""
    points = np.asarray(outline, dtype=float)
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < 3:
        raise InputError(f"an outline must be at least 3 rows of x and y, but this one has the shape {points.shape}")
    if not np.isfinite(points).all():
        raise InputError("the outline has a coordinate that is missing (NaN) or infinite; remove that point")
    if count_crossings(points) > MAX_CROSSINGS:
        raise InputError("the outline crosses itself again and again; its points must go around the shape in order")
    return points


def count_crossings(points: Array) -> int:
    """Return the most edges that any one of a polygon's longest edges crosses. It is 0 for a simple polygon."""
    starts = points @ (1, 1j)
    edges = np.roll(starts, -1) - starts
    longest = np.argsort(np.abs(edges))[-EDGES_CHECKED:, np.newaxis]

    def straddles(start: Array, edge: Array, other_start: Array, other_edge: Array) -> Masks:
        """Whether the ends of the other edge lie on opposite sides of the edge's line, by more than rounding."""
        sides = ((other_start - start) * edge.conj()).imag * ((other_start + other_edge - start) * edge.conj()).imag
        return np.asarray(sides < -1e-12 * np.abs(edges).max() ** 4)

    crosses = straddles(starts[longest], edges[longest], starts, edges)
    crosses &= straddles(starts, edges, starts[longest], edges[longest])
    return int(crosses.sum(axis=1).max())
