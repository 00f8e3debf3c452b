"""Solving the Poisson equation on a list of voxels, and measuring the local shape of the solution."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

TOLERANCE = 1e-4
"""Iteration stops when the root mean square of the residual is below this."""
EIGENVALUE_TOLERANCE = 1e-6
"""Eigenvalues that differ by less than this fraction of the largest count as equal, and have no unique direction."""


@compiled
def solve_by_conjugate_gradients(neighbours: Array, time_weight: float) -> Array:
    """Solve -Laplacian(U) = 1 on N voxels, given the two neighbours of each along x, y and t as `(N, 6)`.

    Neighbour N stands for the outside, where U = 0. Second differences along t are multiplied by `time_weight`.
    """
    n_voxels, weight = len(neighbours), np.float32(time_weight)
    solution, laplacian = np.zeros(n_voxels, np.float32), np.zeros(n_voxels, np.float32)
    residual, direction = np.ones(n_voxels, np.float32), np.ones(n_voxels + 1, np.float32)
    direction[n_voxels] = 0
    squared_residual = float(n_voxels)
    while squared_residual > TOLERANCE**2 * n_voxels:
        for i in range(n_voxels):
            adjacent, twice = neighbours[i], direction[i] + direction[i]
            along_x = twice - (direction[adjacent[0]] + direction[adjacent[1]])
            along_y = twice - (direction[adjacent[2]] + direction[adjacent[3]])
            laplacian[i] = along_x + along_y + weight * (twice - (direction[adjacent[4]] + direction[adjacent[5]]))
        step = np.float32(squared_residual / dot_product(laplacian, direction))
        for i in range(n_voxels):
            solution[i] += step * direction[i]
            residual[i] -= step * laplacian[i]
        previous_squared_residual, squared_residual = squared_residual, dot_product(residual, residual)
        beta = np.float32(squared_residual / previous_squared_residual)
        for i in range(n_voxels):
            direction[i] = residual[i] + beta * direction[i]
    return solution


@compiled
def dot_product(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled
def squared_gradient_and_hessian(
    flat_volume: Array, voxels: Array, row_stride: int, frame_stride: int, time_step: float
) -> Array:
    """Return |grad U|^2 and the Hessian's entries xx, yy, tt, xy, xt and yt as `(7, N)`, by central differences."""
    derivatives = np.empty((7, len(voxels)))
    for i in range(len(voxels)):
        voxel = voxels[i]
        twice = 2 * flat_volume[voxel]
        left, right, up, down = (
            flat_volume[voxel - 1],
            flat_volume[voxel + 1],
            flat_volume[voxel - row_stride],
            flat_volume[voxel + row_stride],
        )
        before, after = flat_volume[voxel - frame_stride], flat_volume[voxel + frame_stride]
        derivatives[0, i] = ((right - left) ** 2 + (down - up) ** 2 + ((after - before) / time_step) ** 2) / 4
        derivatives[1, i], derivatives[2, i] = left + right - twice, up + down - twice
        derivatives[3, i] = (before + after - twice) / time_step**2
        derivatives[4, i] = mixed_derivative(flat_volume, voxel, 1, row_stride)
        derivatives[5, i], derivatives[6, i] = (
            mixed_derivative(flat_volume, voxel, 1, frame_stride) / time_step,
            mixed_derivative(flat_volume, voxel, row_stride, frame_stride) / time_step,
        )
    return derivatives


@compiled
def mixed_derivative(flat_volume: Array, voxel: int, first_stride: int, second_stride: int) -> float:
    """Return the second derivative along two different axes, by central differences."""
    ahead, behind = voxel + first_stride, voxel - first_stride
    difference_ahead = flat_volume[ahead + second_stride] - flat_volume[ahead - second_stride]
    difference_behind = flat_volume[behind + second_stride] - flat_volume[behind - second_stride]
    return float(difference_ahead - difference_behind) / 4


@compiled
def plateness_and_stickness(hessians: Array, sharpness: float) -> Array:
    """Return plateness and stickness, each times the magnitudes of its direction along x, y and t, as `(6, N)`."""
    weights = np.empty((6, hessians.shape[1]))
    for i in range(hessians.shape[1]):
        hessian = hessians[0, i], hessians[1, i], hessians[2, i], hessians[3, i], hessians[4, i], hessians[5, i]
        first, second, third = symmetric_eigenvalues(hessian)
        tolerance = EIGENVALUE_TOLERANCE * abs(first)
        plateness = np.exp(-sharpness * abs(second / first))
        stickness = (1 - plateness) * np.exp(-sharpness * abs(third) / (abs(second) + tolerance))
        x, y, t = eigenvector_magnitudes(hessian, first, tolerance * abs(first))
        weights[0, i], weights[1, i], weights[2, i] = plateness * x, plateness * y, plateness * t
        x, y, t = eigenvector_magnitudes(hessian, third, tolerance * abs(first))
        weights[3, i], weights[4, i], weights[5, i] = stickness * x, stickness * y, stickness * t
    return weights


@compiled
def symmetric_eigenvalues(hessian: tuple[float, ...]) -> tuple[float, float, float]:
    """Return the eigenvalues of a symmetric 3 x 3 matrix, largest in magnitude first, by the trigonometric method."""
    xx, yy, tt, xy, xt, yt = hessian
    mean = (xx + yy + tt) / 3
    xx, yy, tt = xx - mean, yy - mean, tt - mean
    spread = np.sqrt((xx * xx + yy * yy + tt * tt + 2 * (xy * xy + xt * xt + yt * yt)) / 6)
    determinant = xx * yy * tt + 2 * xy * xt * yt - xx * yt * yt - yy * xt * xt - tt * xy * xy
    cosine = np.cos(np.arccos(min(max(determinant / (2 * spread**3 + 1e-300), -1), 1)) / 3)
    sine = np.sqrt(3 * (1 - cosine * cosine))
    a, b, c = mean - spread * (cosine + sine), mean - spread * (cosine - sine), mean + 2 * spread * cosine
    if abs(c) > abs(a):
        a, c = c, a
    return (a, b, c) if abs(b) > abs(c) else (a, c, b)


@compiled
def eigenvector_magnitudes(
    hessian: tuple[float, ...], eigenvalue: float, tolerance: float
) -> tuple[float, float, float]:
    """Return the magnitudes of an eigenvector's entries. Their squares are proportional to the minors of H - lambda."""
    xx, yy, tt, xy, xt, yt = hessian
    xx, yy, tt = xx - eigenvalue, yy - eigenvalue, tt - eigenvalue
    x, y, t = abs(yy * tt - yt * yt) + tolerance, abs(xx * tt - xt * xt) + tolerance, abs(xx * yy - xy * xy) + tolerance
    total = x + y + t
    return np.sqrt(x / total), np.sqrt(y / total), np.sqrt(t / total)


@compiled
def spatial_moments_by_frame(weights: Array, x: Array, y: Array, frame_starts: Array, order: int) -> Array:
    """Return each frame's contribution to a window's mean of w x^p y^q, for each weight w and each p + q <= `order`.

    Coordinates are measured from the window's centroid, in units of its radius of gyration.
    """
    x, y = x[frame_starts[0] : frame_starts[-1]], y[frame_starts[0] : frame_starts[-1]]
    mean_x, mean_y = x.sum() / len(x), y.sum() / len(x)
    variance = 1 / 6  # This is the variance within one pixel, so the total is never zero.
    for i in range(len(x)):
        variance += ((x[i] - mean_x) ** 2 + (y[i] - mean_y) ** 2) / len(x)
    scale, n_terms = 1 / np.sqrt(variance), (order + 1) * (order + 2) // 2
    moments = np.empty((len(frame_starts) - 1, len(weights) * n_terms))
    for frame in range(len(moments)):
        first, stop, column = frame_starts[frame], frame_starts[frame + 1], 0
        frame_x, frame_y = x[first - frame_starts[0] :], y[first - frame_starts[0] :]
        x_power, monomial = np.full(stop - first, 1 / len(x)), np.empty(stop - first)
        for p in range(order + 1):
            for i in range(len(monomial)):
                monomial[i], x_power[i] = x_power[i], x_power[i] * (frame_x[i] - mean_x) * scale
            for _ in range(order + 1 - p):
                for weight in range(len(weights)):
                    moments[frame, weight * n_terms + column] = dot_product(monomial, weights[weight, first:stop])
                for i in range(len(monomial)):
                    monomial[i] *= (frame_y[i] - mean_y) * scale
                column += 1
    return moments
