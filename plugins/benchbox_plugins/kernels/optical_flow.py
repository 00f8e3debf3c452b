"""The linear system of combined local-global optical flow."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled
from benchbox_plugins.kernels.simd_float32 import LANES, broadcast, load, multiply_add, store

RELAXATION = 1.85


def solve_flow_by_over_relaxation(tensor: Array, smoothness: float, sweeps: int) -> Array:
    """Minimise the sum of (u, v, 1) J (u, v, 1)' + smoothness (|grad u|^2 + |grad v|^2) by over-relaxation.

    `tensor` is J's xx, xy, yy, xt and yt as `(5, T, H, W)`, and the flow is `(2, T, H, W)`.
    """
    flow = np.empty((2, *tensor.shape[1:]), np.float32)
    solve_flow_in_simd_batches(tensor, np.float32(smoothness), sweeps, flow)
    return flow


@compiled
def solve_flow_in_simd_batches(tensor: Array, alpha: np.float32, sweeps: int, out: Array) -> None:
    """Frames are independent, so eight are solved at once."""
    _, length, height, width = tensor.shape
    factors = np.zeros((height, width, 2, 3, LANES), np.float32)
    for first in range(0, length, LANES):
        lanes = min(length - first, LANES)
        for y in range(height):
            for x in range(width):
                stiffness = alpha * np.float32((y > 0) + (y < height - 1) + (x > 0) + (x < width - 1))
                for axis in range(2):
                    for lane in range(lanes):
                        gain = np.float32(RELAXATION) / (stiffness + tensor[2 * axis, first + lane, y, x])
                        factors[y, x, axis, 0, lane] = gain * alpha
                        factors[y, x, axis, 1, lane] = -gain * tensor[1, first + lane, y, x]
                        factors[y, x, axis, 2, lane] = -gain * tensor[3 + axis, first + lane, y, x]
        flow = np.zeros((height + 2, width + 2, 2, LANES), np.float32)
        for _ in range(sweeps):
            over_relaxation_sweep(factors.reshape(-1, LANES), flow.reshape(-1, LANES), height, width)
        for axis in range(2):
            for lane in range(lanes):
                for y in range(height):
                    for x in range(width):
                        out[axis, first + lane, y, x] = flow[y + 1, x + 1, axis, lane]


@compiled
def over_relaxation_sweep(factors: Array, flow: Array, height: int, width: int) -> None:
    """Each cell's u and then its v have three factors: of the four neighbours, of the other component, and of 1."""
    row, one, keep = 2 * (width + 2), broadcast(1), broadcast(1 - RELAXATION)
    for y in range(height):
        for x in range(width):
            for axis in range(2):
                at, own = (y + 1) * row + 2 * (x + 1) + axis, 6 * (y * width + x) + 3 * axis
                near = load(factors, own)
                around = multiply_add(load(flow, at - row), one, load(flow, at + row))
                value = multiply_add(keep, load(flow, at), load(factors, own + 2))
                value = multiply_add(near, multiply_add(load(flow, at + 2), one, around), value)
                value = multiply_add(load(factors, own + 1), load(flow, at + 1 - 2 * axis), value)
                # The left neighbour comes last, since it has only just been found.
                store(flow, at, multiply_add(near, load(flow, at - 2), value))
