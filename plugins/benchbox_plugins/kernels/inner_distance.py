"""Shortest paths between the corners of a polygon that stay inside it. Points are x + iy."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

COLLINEAR_TOLERANCE = 1e-7
"""Three points that span less than this area are in line."""


@compiled
def shortest_inner_paths(corners: Array, following: Array) -> Array:
    """The path from each corner to each other, as a vector with its length and the direction of its first leg.

    An edge leads from each corner to its `following` one, with the inside on its left. No path gives 0.
    """
    count = len(corners)
    lengths, via = visibility_graph(corners, following), np.empty((count, count), np.int32)
    for i in range(count):
        for j in range(count):
            via[i, j] = j
    for k in range(count):  # Floyd and Warshall
        onward = lengths[k].copy()
        for i in range(count):
            so_far, first, row, firsts = lengths[i, k], via[i, k], lengths[i], via[i]
            for j in range(count):
                shorter = so_far + onward[j] < row[j]
                firsts[j] = first if shorter else firsts[j]
                row[j] = so_far + onward[j] if shorter else row[j]
    paths = np.zeros((count, count), np.complex128)
    for i in range(count):
        for j in range(count):
            leg = corners[via[i, j]] - corners[i]
            if leg != 0 and lengths[i, j] < np.inf:
                paths[i, j] = leg * (lengths[i, j] / vector_length(leg))
    return paths


@compiled
def visibility_graph(corners: Array, following: Array) -> Array:
    """The distance between corners that share an edge or see each other inside; infinity between the others.

    A line that grazes a third corner counts as blocked, since the path by way of that corner is as short.
    """
    count = len(corners)
    lengths, edges = np.full((count, count), np.inf, np.float32), corners[following] - corners
    arriving = np.empty_like(edges)
    for i in range(count):
        arriving[following[i]] = edges[i]
    for i in range(count):
        lengths[i, i] = 0
        for j in range(i):
            line = corners[j] - corners[i]
            if (
                following[i] == j
                or following[j] == i
                or (
                    points_into_polygon(line, arriving[i], edges[i])
                    and points_into_polygon(-line, arriving[j], edges[j])
                    and not crosses_an_edge(i, j, corners, following)
                )
            ):
                lengths[i, j] = lengths[j, i] = vector_length(line)
    return lengths


@compiled
def points_into_polygon(line: complex, arriving: complex, leaving: complex) -> bool:
    left_of_arriving, left_of_leaving = (
        cross_product(arriving, line) > COLLINEAR_TOLERANCE,
        cross_product(leaving, line) > COLLINEAR_TOLERANCE,
    )
    if cross_product(arriving, leaving) > 0:
        return left_of_arriving and left_of_leaving
    return left_of_arriving or left_of_leaving


@compiled
def crosses_an_edge(i: int, j: int, corners: Array, following: Array) -> bool:
    """Whether the line between two corners meets an edge that ends at neither."""
    a, b = corners[i], corners[j]
    for k, after in enumerate(following):
        c, d = corners[k], corners[np.uint64(after)]
        if (
            not on_opposite_sides(cross_product(b - a, c - a), cross_product(b - a, d - a))
            or k in (i, j)
            or after in (i, j)
        ):
            continue
        if on_opposite_sides(cross_product(d - c, a - c), cross_product(d - c, b - c)):
            return True
    return False


@compiled
def on_opposite_sides(first: float, second: float) -> bool:
    """Whether two points are not both clearly on one side of a line."""
    return min(first, second) <= COLLINEAR_TOLERANCE and max(first, second) >= -COLLINEAR_TOLERANCE


@compiled
def cross_product(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@compiled
def vector_length(vector: complex) -> float:
    """Like `abs`, without its slow guard against overflow."""
    return float(np.sqrt(vector.real**2 + vector.imag**2))
