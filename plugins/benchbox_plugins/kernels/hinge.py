"""A linear support vector machine with the squared hinge loss, by coordinate descent on its dual."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

TOLERANCE = 1e-4
"""The largest slope of the dual that counts as level; the margin is 1."""


@compiled
def descend(rows: Array, signs: Array, cost: float, passes: int, weights: Array) -> bool:
    """Move `weights`, the last being the intercept, from zero to the least |w|^2 / 2 + cost sum(max(1 - y w.x, 0)^2).

    False if the work of `passes` passes over all the rows was not enough.
    """
    count, width = rows.shape
    duals, curvatures, order = np.zeros(count), np.zeros(count), np.arange(count)
    for i in range(count):
        for k in range(width):
            curvatures[i] += rows[i, k] * rows[i, k]
    active, visits, steepest, random = count, 0, np.inf, 1
    while visits < passes * count:
        visits += active
        done, complete, bound, steepest = 0, active == count, steepest, 0.0
        while done < active:
            random = random * 48271 % 2147483647  # A new order in each pass converges much sooner.
            drawn = done + random % (active - done)
            i, order[drawn] = order[drawn], order[done]
            row, score = rows[i], weights[width]
            for k in range(width):
                score += weights[k] * row[k]
            slope = signs[i] * score - 1 + duals[i] / (2 * cost)
            if duals[i] == 0 and slope > bound:  # Well outside the margin, so set aside until the last passes.
                active -= 1
                order[done], order[active] = order[active], i
                continue
            order[done] = i
            done += 1
            if duals[i] > 0 or slope < 0:
                steepest = max(steepest, abs(slope))
                step = max(-slope / (curvatures[i] + 1 + 1 / (2 * cost)), -duals[i])
                duals[i] += step
                step *= signs[i]
                weights[width] += step
                for k in range(width):
                    weights[k] += step * row[k]
        if steepest < TOLERANCE:
            if complete:
                return True
            active = count
    return False
