"""Reranking by diffusion on the graph of nearest neighbours."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, NeighbourGraph

MAX_EXPONENT = 300
"""The least affinity is e to the minus this, which keeps the product of two clear of underflow."""


def diffusion(
    graph: NeighbourGraph,
    *,
    neighbours: Annotated[int, Meta(ge=2)] = 8,
    steps: Annotated[int, Meta(ge=1, le=1000)] = 30,
    width: Annotated[float, Meta(gt=0)] = 0.67,
    power: Annotated[float, Meta(gt=0, le=10)] = 3.0,
    scale_neighbours: Annotated[int, Meta(ge=2)] = 31,
) -> Callable[[Array, Array], Array]:
    """Locally constrained diffusion (LCDP): two shapes are near if random walks from them end near each other.

    neighbours: how many of a shape's nearest, itself included, a step may lead to
    steps: the length of the walks
    width: the distance at which affinity falls to 1/e, in units of the two shapes' local scales
    power: the power of the distance in the affinity's exponent; 2 gives a Gaussian
    scale_neighbours: a shape's scale is its mean distance to this many, or to a quarter of a small set
    """
    shape_count, graph_width = graph.neighbours.shape
    if graph_width < min(max(neighbours, scale_neighbours), shape_count):
        raise benchbox.InputError(
            f"among {shape_count:,} images each keeps its {graph_width} nearest; "
            f"make neighbours and scale_neighbours at most {graph_width}"
        )
    distances = symmetrized_distances(graph)
    nearest_first = np.argsort(distances, axis=1, kind="stable")
    scale_count = min(scale_neighbours, max(shape_count // 4, 2))
    scales = local_scales(np.take_along_axis(distances, nearest_first[:, :scale_count], axis=1))
    scales = np.maximum(scales, 1e-6 * distances.mean(where=np.isfinite(distances)) or 1)  # Duplicates have no scale.
    scaled_distances = distances / (width * np.sqrt(scales[:, None] * scales[graph.neighbours]))
    affinities = np.exp(-np.minimum(scaled_distances**power, MAX_EXPONENT))

    step_columns = nearest_first[:, :neighbours]
    step_weights = np.take_along_axis(affinities, step_columns, axis=1)
    step_targets = np.take_along_axis(graph.neighbours, step_columns, axis=1)
    transitions = sparse_from_rows(step_weights / step_weights.sum(axis=1, keepdims=True), step_targets)
    affinity_matrix = sparse_from_rows(affinities, graph.neighbours)
    affinity_matrix = affinity_matrix.maximum(affinity_matrix.T)
    # The diffused affinities are P^t A (P^T)^t. These factors are applied from the right, to a few queries at a time.
    return partial(diffused_distances, [transitions.T.tocsr()] * steps + [affinity_matrix] + [transitions] * steps)


def sparse_from_rows(values: Array, columns: Array) -> Any:
    """Make a square CSR matrix from the same number of entries in each row."""
    from scipy.sparse import csr_array

    row_starts = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
    return csr_array((values.ravel(), columns.ravel(), row_starts), shape=(len(values), len(values)))


def symmetrized_distances(graph: NeighbourGraph) -> Array:
    """Average each of the graph's distances with that of the opposite direction, where the graph has that too."""
    rows = np.arange(len(graph.neighbours), dtype=np.int32).repeat(graph.neighbours.shape[1])
    transposed = sparse_from_rows(graph.distances, graph.neighbours).T.tocsr()
    opposite = transposed[rows, graph.neighbours.ravel()].reshape(graph.distances.shape)
    return np.where(opposite == 0, graph.distances, (graph.distances + opposite) / 2)


def local_scales(nearest_distances: Array) -> Array:
    """Return the mean of each row's finite distances."""
    return np.asarray(nearest_distances.mean(axis=1, where=np.isfinite(nearest_distances)))


def diffused_distances(factors: list[Any], queries: Array, excluded: Array) -> Array:
    """Return minus the logarithm of the diffused affinities from some queries to all the shapes.

    No walk of a query passes through a shape that `excluded` marks for it.
    """
    from benchbox_plugins.kernels.sparse_product import multiply_sparse

    mass, next_mass = np.zeros((2, excluded.shape[1], len(queries)))
    mass[queries, np.arange(len(queries))] = 1
    blocked_cells = np.nonzero(excluded.T)
    for factor in factors:
        multiply_sparse(factor.indptr, factor.indices, factor.data, mass, next_mass)
        mass, next_mass = next_mass, mass
        mass[blocked_cells] = 0
    return np.asarray(np.abs(np.log(np.maximum(mass, np.exp(-MAX_EXPONENT)))).T)


@benchbox.hookimpl
def benchbox_rerankers() -> list[benchbox.Reranker]:
    tuned_on = ["mpeg7", "kimia-99", "kimia-216", "articulated"]
    return [benchbox.Reranker("diffusion", diffusion, sparse=True, developed_on=tuned_on)]
