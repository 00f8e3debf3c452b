"""Solving the linear system of combined local-global optical flow."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled
from benchbox_plugins.kernels.simd_float32 import LANES, broadcast, load, multiply_add, store

RELAXATION = 1.85
"""The factor of successive over-relaxation."""


def solve_flow_by_over_relaxation(motion_tensor: Array, smoothness: float, sweeps: int) -> Array:
    """Return the flow `(2, T, H, W)` that minimises (u, v, 1) J (u, v, 1)' + smoothness (|grad u|^2 + |grad v|^2).

    `motion_tensor` holds the entries xx, xy, yy, xt and yt of J, as `(5, T, H, W)`.
    """
    flow = np.empty((2, *motion_tensor.shape[1:]), np.float32)
    solve_flow_in_simd_batches(motion_tensor, np.float32(smoothness), sweeps, flow)
    return flow


@compiled
def solve_flow_in_simd_batches(motion_tensor: Array, smoothness: np.float32, sweeps: int, flow: Array) -> None:
    """Write each frame's flow. Frames are independent, so eight are solved at once, one in each SIMD lane."""
    _, frame_count, height, width = motion_tensor.shape
    coefficients = np.zeros((height, width, 2, 3, LANES), np.float32)
    for first in range(0, frame_count, LANES):
        batch_size = min(frame_count - first, LANES)
        for y in range(height):
            for x in range(width):
                stiffness = smoothness * np.float32((y > 0) + (y < height - 1) + (x > 0) + (x < width - 1))
                for axis in range(2):
                    for lane in range(batch_size):
                        gain = np.float32(RELAXATION) / (stiffness + motion_tensor[2 * axis, first + lane, y, x])
                        coefficients[y, x, axis, 0, lane] = gain * smoothness
                        coefficients[y, x, axis, 1, lane] = -gain * motion_tensor[1, first + lane, y, x]
                        coefficients[y, x, axis, 2, lane] = -gain * motion_tensor[3 + axis, first + lane, y, x]
        batch_flow = np.zeros((height + 2, width + 2, 2, LANES), np.float32)
        for _ in range(sweeps):
            over_relaxation_sweep(coefficients.reshape(-1, LANES), batch_flow.reshape(-1, LANES), height, width)
        for axis in range(2):
            for lane in range(batch_size):
                for y in range(height):
                    for x in range(width):
                        flow[axis, first + lane, y, x] = batch_flow[y + 1, x + 1, axis, lane]


@compiled
def over_relaxation_sweep(coefficients: Array, flow: Array, height: int, width: int) -> None:
    """Update u and then v in each cell once. The flow has a border of zeros.

    Each component has three coefficients: that of its four neighbours, that of the other component, and a constant.
    """
    row_stride, ones, old_value_weight = 2 * (width + 2), broadcast(1), broadcast(1 - RELAXATION)
    for y in range(height):
        for x in range(width):
            for axis in range(2):
                index = (y + 1) * row_stride + 2 * (x + 1) + axis
                first_coefficient = 6 * (y * width + x) + 3 * axis
                neighbour_weight = load(coefficients, first_coefficient)
                above_and_below = multiply_add(load(flow, index - row_stride), ones, load(flow, index + row_stride))
                value = multiply_add(old_value_weight, load(flow, index), load(coefficients, first_coefficient + 2))
                value = multiply_add(
                    neighbour_weight, multiply_add(load(flow, index + 2), ones, above_and_below), value
                )
                value = multiply_add(load(coefficients, first_coefficient + 1), load(flow, index + 1 - 2 * axis), value)
                # The left neighbour is added last, because it has only just been computed.
                store(flow, index, multiply_add(neighbour_weight, load(flow, index - 2), value))
