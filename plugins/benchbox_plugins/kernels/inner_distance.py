"""The shortest paths that stay inside a polygon, between each pair of its vertices. Points are x + iy."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

COLLINEAR_TOLERANCE = 1e-7
"""Three points that span less than this area count as lying on one line."""


@compiled
def shortest_inner_paths(vertices: Array, next_vertex: Array) -> Array:
    """Return each shortest path as a complex number, with the path's length and the direction of its first segment.

    An edge leads from each vertex to its `next_vertex`, with the inside on its left. Where there is no path, it is 0.
    """
    count = len(vertices)
    lengths, first_hops = visibility_graph(vertices, next_vertex), np.empty((count, count), np.int32)
    for i in range(count):
        for j in range(count):
            first_hops[i, j] = j
    for k in range(count):  # The Floyd-Warshall algorithm
        lengths_from_k = lengths[k].copy()
        for i in range(count):
            length_to_k, hop_to_k, lengths_from_i, hops_from_i = (
                lengths[i, k],
                first_hops[i, k],
                lengths[i],
                first_hops[i],
            )
            for j in range(count):
                is_shorter = length_to_k + lengths_from_k[j] < lengths_from_i[j]
                hops_from_i[j] = hop_to_k if is_shorter else hops_from_i[j]
                lengths_from_i[j] = length_to_k + lengths_from_k[j] if is_shorter else lengths_from_i[j]
    paths = np.zeros((count, count), np.complex128)
    for i in range(count):
        for j in range(count):
            first_segment = vertices[first_hops[i, j]] - vertices[i]
            if first_segment != 0 and lengths[i, j] < np.inf:
                paths[i, j] = first_segment * (lengths[i, j] / vector_length(first_segment))
    return paths


@compiled
def visibility_graph(vertices: Array, next_vertex: Array) -> Array:
    """Return the distance between vertices that share an edge or see each other inside, and infinity for the others.

    A line that touches a third vertex counts as blocked, because the path through that vertex is just as short.
    """
    count = len(vertices)
    lengths, outgoing_edges = np.full((count, count), np.inf, np.float32), vertices[next_vertex] - vertices
    incoming_edges = np.empty_like(outgoing_edges)
    for i in range(count):
        incoming_edges[next_vertex[i]] = outgoing_edges[i]
    for i in range(count):
        lengths[i, i] = 0
        for j in range(i):
            line = vertices[j] - vertices[i]
            if (
                next_vertex[i] == j
                or next_vertex[j] == i
                or (
                    points_into_polygon(line, incoming_edges[i], outgoing_edges[i])
                    and points_into_polygon(-line, incoming_edges[j], outgoing_edges[j])
                    and not crosses_an_edge(i, j, vertices, next_vertex)
                )
            ):
                lengths[i, j] = lengths[j, i] = vector_length(line)
    return lengths


@compiled
def points_into_polygon(direction: complex, incoming_edge: complex, outgoing_edge: complex) -> bool:
    """Whether a direction points into the polygon, from the vertex where two edges meet."""
    left_of_incoming, left_of_outgoing = (
        cross_product(incoming_edge, direction) > COLLINEAR_TOLERANCE,
        cross_product(outgoing_edge, direction) > COLLINEAR_TOLERANCE,
    )
    if cross_product(incoming_edge, outgoing_edge) > 0:
        return left_of_incoming and left_of_outgoing
    return left_of_incoming or left_of_outgoing


@compiled
def crosses_an_edge(i: int, j: int, vertices: Array, next_vertex: Array) -> bool:
    """Whether the line between vertices `i` and `j` meets an edge that ends at neither of them."""
    a, b = vertices[i], vertices[j]
    for k, after in enumerate(next_vertex):
        c, d = vertices[k], vertices[np.uint64(after)]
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
def on_opposite_sides(first_signed_area: float, second_signed_area: float) -> bool:
    """Whether two points lie on opposite sides of a line or touch it, given the signed area that each spans with it."""
    return (
        min(first_signed_area, second_signed_area) <= COLLINEAR_TOLERANCE
        and max(first_signed_area, second_signed_area) >= -COLLINEAR_TOLERANCE
    )


@compiled
def cross_product(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@compiled
def vector_length(vector: complex) -> float:
    """Return `abs(vector)`, without its slow guard against overflow."""
    return float(np.sqrt(vector.real**2 + vector.imag**2))
