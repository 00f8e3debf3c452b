"""Nearest-neighbour search by L1 distance, with lower bounds from quadtrees.

A tree is stored as one row: the sums of a square histogram over its 1, 4, 16, ... blocks, each level row by row.
"""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

BOUND_TOLERANCE = 1e-5
"""An upper limit on the rounding error of a lower bound, as a fraction of the two histograms' total mass."""


@compiled
def build_quadtrees(histograms: Array, side: int) -> Array:
    """Return the complete quadtree of each flattened `side` x `side` histogram."""
    quadtrees = np.empty((len(histograms), (4 * side * side - 1) // 3), np.float32)
    for row in range(len(quadtrees)):
        width = side
        fine = quadtrees[row, width * width // 3 :]
        for index in range(len(fine)):
            fine[index] = histograms[row, index]
        while width > 1:
            width //= 2
            coarse = quadtrees[row, width * width // 3 :]
            for y in range(width):
                upper, lower, sums = fine[4 * y * width :], fine[(4 * y + 2) * width :], coarse[y * width :]
                for x in range(width):
                    sums[x] = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
            fine = coarse
    return quadtrees


@compiled
def query_tree_nodes(mass_tree: Array, side: int) -> tuple[Array, Array]:
    """List the nodes of the query's own quadtree, in which only the blocks that have mass are split.

    Each level gives two groups of nodes: its empty blocks, and then the others. Returns the nodes and the groups' ends.
    """
    nodes, group_ends, count, width, group = np.empty(len(mass_tree), np.uint32), np.zeros(64, np.int64), 0, 1, 0
    while width <= side:
        level_start, half = width * width // 3, width // 2
        for occupied in (False, True):
            for y in range(width):
                for x in range(width):
                    node = level_start + y * width + x
                    if (mass_tree[node] > 0) == occupied and (
                        width == 1 or mass_tree[level_start // 4 + y // 2 * half + x // 2] > 0
                    ):
                        nodes[count] = node
                        count += 1
            group += 1
            group_ends[group] = count
        width *= 2
    return nodes, group_ends[: group + 1]


@compiled
def find_nearest_tree(query_tree: Array, mass_tree: Array, gallery_trees: Array, side: int) -> tuple[int, int]:
    """Return the index of the first gallery tree that is nearest to the query, and the number of bins compared."""
    nodes, group_ends = query_tree_nodes(mass_tree, side)
    query_values = np.empty(group_ends[-1], np.float32)
    for k in range(len(query_values)):
        query_values[k] = query_tree[nodes[k]]
    best_index, best_distance, comparisons = 0, np.inf, 0
    for index in range(len(gallery_trees)):
        # An entry within `best_distance` of the query has at most that much more mass than the query.
        entry, limit, empty_distance = (
            gallery_trees[index],
            best_distance + BOUND_TOLERANCE * (2 * mass_tree[0] + best_distance),
            0.0,
        )
        for group in range(len(group_ends) - 1):
            first, stop = group_ends[group], group_ends[group + 1]
            query_bins, group_nodes, distance = query_values[first:stop], nodes[first:stop], 0.0
            for k in range(len(group_nodes)):
                distance += abs(query_bins[k] - entry[group_nodes[k]])
            comparisons += len(group_nodes)
            if limit < empty_distance + distance < np.inf:
                break
            if group % 2 == 0:
                empty_distance += distance
        else:
            # The bounds are rounded, so an entry that passes them all gets the distance of an exhaustive search.
            query_bins, entry_bins, distance = query_tree[side * side // 3 :], entry[side * side // 3 :], 0.0
            for k in range(len(entry_bins)):
                distance += abs(np.float64(query_bins[k]) - entry_bins[k])
            comparisons += len(entry_bins)
            if distance < best_distance:
                best_index, best_distance = index, distance
    return best_index, comparisons
