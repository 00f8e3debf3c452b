"""Reranking by diffusion on the graph of nearest neighbours."""

from typing import Annotated

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array

FAINTEST = 300
"""The least affinity is e to the minus this, which keeps every product clear of underflow."""


def diffusion(
    distances: Array,
    *,
    neighbours: Annotated[int, Meta(ge=2)] = 8,
    steps: Annotated[int, Meta(ge=1, le=1000)] = 30,
    width: Annotated[float, Meta(gt=0)] = 0.67,
    power: Annotated[float, Meta(gt=0, le=10)] = 3.0,
    scale_neighbours: Annotated[int, Meta(ge=2)] = 31,
) -> Array:
    """Locally constrained diffusion (LCDP): two shapes are near if random walks from them end near each other.

    neighbours: how many of a shape's nearest, itself included, a step may lead to
    steps: the length of the walks
    width: the distance at which affinity falls to 1/e, in units of the two shapes' local scales
    power: of the distance in the affinity's exponent; 2 is a Gaussian
    scale_neighbours: a shape's scale is its mean distance to this many, or to a quarter of a small set
    """
    from scipy import sparse

    count = len(distances)
    distances = (distances + distances.T) / 2
    np.fill_diagonal(distances, 0)
    nearest = np.argsort(distances, axis=1, kind="stable")
    scales = np.take_along_axis(distances, nearest[:, : min(scale_neighbours, max(count // 4, 2))], 1).mean(axis=1)
    scales = np.maximum(scales, 1e-6 * distances.mean() or 1)  # Duplicates have no scale of their own.
    affinities = np.exp(-np.minimum((distances / (width * np.sqrt(np.outer(scales, scales)))) ** power, FAINTEST))
    graph = np.zeros((count, count))
    np.put_along_axis(graph, nearest[:, :neighbours], 1, axis=1)
    graph *= affinities
    transitions = sparse.csr_array(graph / graph.sum(axis=1, keepdims=True))
    for _ in ("rows", "columns"):
        for _ in range(steps):
            affinities = transitions @ affinities
        affinities = np.ascontiguousarray(affinities.T)
    diffused: Array = np.abs(np.log(affinities))
    np.fill_diagonal(diffused, 0)
    return diffused


@benchbox.hookimpl
def benchbox_rerankers() -> list[benchbox.Reranker]:
    return [benchbox.Reranker("diffusion", diffusion, developed_on=["mpeg7", "kimia-99", "kimia-216", "articulated"])]
