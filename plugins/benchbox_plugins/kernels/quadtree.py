"""Nearest-neighbour search under L1 through quadtrees.

A tree is one row: the sums of a square histogram over its 1, 4, 16, ... blocks, each level in reading order.
"""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

BOUND_TOLERANCE = 1e-5
"""More than the error of a bound made of float32 sums, as a share of the two histograms' mass."""


@compiled
def trees(histograms: Array, side: int) -> Array:
    """The complete tree of each flat histogram."""
    out = np.empty((len(histograms), (4 * side * side - 1) // 3), np.float32)
    for n in range(len(out)):
        width = side
        fine = out[n, width * width // 3 :]
        for k in range(len(fine)):
            fine[k] = histograms[n, k]
        while width > 1:
            width //= 2
            coarse = out[n, width * width // 3 :]
            for y in range(width):
                upper, lower, sums = fine[4 * y * width :], fine[(4 * y + 2) * width :], coarse[y * width :]
                for x in range(width):
                    sums[x] = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
            fine = coarse
    return out


@compiled
def query_tree_nodes(mass: Array, side: int) -> tuple[Array, Array]:
    """The nodes of a query's own tree, which splits every block that has mass, and where each group of them ends.

    Each level gives two groups: its empty blocks, then the others.
    """
    nodes, ends, count, width, group = np.empty(len(mass), np.uint32), np.zeros(64, np.int64), 0, 1, 0
    while width <= side:
        first, half = width * width // 3, width // 2
        for occupied in (False, True):
            for y in range(width):
                for x in range(width):
                    node = first + y * width + x
                    if (mass[node] > 0) == occupied and (width == 1 or mass[first // 4 + y // 2 * half + x // 2] > 0):
                        nodes[count] = node
                        count += 1
            group += 1
            ends[group] = count
        width *= 2
    return nodes, ends[: group + 1]


@compiled
def nearest(query: Array, mass: Array, gallery: Array, side: int) -> tuple[int, int]:
    """The first of the gallery's trees nearest to the query's, and how many bins were compared to find it."""
    nodes, ends = query_tree_nodes(mass, side)
    values = np.empty(ends[-1], np.float32)
    for k in range(len(values)):
        values[k] = query[nodes[k]]
    winner, best, compared = 0, np.inf, 0
    for n in range(len(gallery)):
        # An entry within `best` of the query has at most that much more mass.
        entry, limit, empty = gallery[n], best + BOUND_TOLERANCE * (2 * mass[0] + best), 0.0
        for group in range(len(ends) - 1):
            first, stop = ends[group], ends[group + 1]
            own, at, distance = values[first:stop], nodes[first:stop], 0.0
            for k in range(len(at)):
                distance += abs(own[k] - entry[at[k]])
            compared += len(at)
            if limit < empty + distance < np.inf:
                break
            if group % 2 == 0:
                empty += distance
        else:
            # The bounds are rounded, so an entry that passes them all is judged as exhaustive search would judge it.
            own, bins, distance = query[side * side // 3 :], entry[side * side // 3 :], 0.0
            for k in range(len(bins)):
                distance += abs(np.float64(own[k]) - bins[k])
            compared += len(bins)
            if distance < best:
                winner, best = n, distance
    return winner, compared
