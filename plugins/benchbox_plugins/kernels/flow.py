"""The linear system of combined local-global optical flow."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

RELAXATION = 1.85


@compiled
def relax(tensor: Array, smoothness: float, sweeps: int) -> Array:
    """Minimise the sum of (u, v, 1) J (u, v, 1)' + smoothness (|grad u|^2 + |grad v|^2) by over-relaxation.

    `tensor` is J's xx, xy, yy, xt and yt as `(5, H, W, T)`, and the flow is `(2, H, W, T)`. Frames come last because
    they are independent, so that the innermost loop vectorises.
    """
    _, height, width, length = tensor.shape
    flow = np.zeros((2, height + 2, width + 2, length), np.float32)
    alpha, omega = np.float32(smoothness), np.float32(RELAXATION)
    pull = np.empty(length, np.float32)
    for _ in range(sweeps):
        for y in range(height):
            for x in range(width):
                stiffness = alpha * np.float32((y > 0) + (y < height - 1) + (x > 0) + (x < width - 1))
                for axis in range(2):
                    own, other = flow[axis], flow[1 - axis, y + 1, x + 1]
                    up, down, left, right = own[y, x + 1], own[y + 2, x + 1], own[y + 1, x], own[y + 1, x + 2]
                    here, square = own[y + 1, x + 1], tensor[2 * axis, y, x]
                    cross, change = tensor[1, y, x], tensor[3 + axis, y, x]
                    for t in range(length):
                        pull[t] = alpha * (up[t] + down[t] + left[t] + right[t]) - cross[t] * other[t] - change[t]
                    for t in range(length):
                        here[t] += omega * (pull[t] / (stiffness + square[t]) - here[t])
    return flow[:, 1:-1, 1:-1]
