"""The Poisson equation on a list of voxels, and the local shape of its solution."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

TOLERANCE = 1e-4
"""The root mean square of the Laplacian's error at which iteration stops."""
EIGENVALUE_TOLERANCE = 1e-6
"""Eigenvalues this close, as a share of the largest, have no direction of their own."""


@compiled
def solve_by_conjugate_gradients(neighbours: Array, coupling: float) -> Array:
    """Solve -Laplacian(U) = 1 on N voxels, given each one's neighbours along x, x, y, y, t and t as `(N, 6)`.

    Neighbour N is the outside, where U = 0. Second differences along t are multiplied by `coupling`.
    """
    count, weight = len(neighbours), np.float32(coupling)
    solution, image = np.zeros(count, np.float32), np.zeros(count, np.float32)
    residual, direction = np.ones(count, np.float32), np.ones(count + 1, np.float32)
    direction[count] = 0
    error = float(count)
    while error > TOLERANCE**2 * count:
        for i in range(count):
            near, twice = neighbours[i], direction[i] + direction[i]
            along_x = twice - (direction[near[0]] + direction[near[1]])
            along_y = twice - (direction[near[2]] + direction[near[3]])
            image[i] = along_x + along_y + weight * (twice - (direction[near[4]] + direction[near[5]]))
        step = np.float32(error / dot_product(image, direction))
        for i in range(count):
            solution[i] += step * direction[i]
            residual[i] -= step * image[i]
        before, error = error, dot_product(residual, residual)
        kept = np.float32(error / before)
        for i in range(count):
            direction[i] = residual[i] + kept * direction[i]
    return solution


@compiled
def dot_product(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled
def squared_gradient_and_hessian(u: Array, voxels: Array, row: int, frame: int, time_step: float) -> Array:
    """|grad U|^2 and the Hessian's xx, yy, tt, xy, xt and yt as `(7, N)`, by central differences in a flat volume."""
    out = np.empty((7, len(voxels)))
    for i in range(len(voxels)):
        at = voxels[i]
        twice = 2 * u[at]
        left, right, up, down = u[at - 1], u[at + 1], u[at - row], u[at + row]
        before, after = u[at - frame], u[at + frame]
        out[0, i] = ((right - left) ** 2 + (down - up) ** 2 + ((after - before) / time_step) ** 2) / 4
        out[1, i], out[2, i] = left + right - twice, up + down - twice
        out[3, i] = (before + after - twice) / time_step**2
        out[4, i] = mixed_derivative(u, at, 1, row)
        out[5, i], out[6, i] = (
            mixed_derivative(u, at, 1, frame) / time_step,
            mixed_derivative(u, at, row, frame) / time_step,
        )
    return out


@compiled
def mixed_derivative(u: Array, at: int, a: int, b: int) -> float:
    return float((u[at + a + b] - u[at + a - b]) - (u[at - a + b] - u[at - a - b])) / 4


@compiled
def plateness_and_stickness(hessians: Array, sharpness: float) -> Array:
    """Plateness and stickness, each times its direction's size along x, y and t, as `(6, N)`."""
    out = np.empty((6, hessians.shape[1]))
    for i in range(hessians.shape[1]):
        h = hessians[0, i], hessians[1, i], hessians[2, i], hessians[3, i], hessians[4, i], hessians[5, i]
        first, second, third = symmetric_eigenvalues(h)
        tie = EIGENVALUE_TOLERANCE * abs(first)
        plate = np.exp(-sharpness * abs(second / first))
        stick = (1 - plate) * np.exp(-sharpness * abs(third) / (abs(second) + tie))
        x, y, t = eigenvector_magnitudes(h, first, tie * abs(first))
        out[0, i], out[1, i], out[2, i] = plate * x, plate * y, plate * t
        x, y, t = eigenvector_magnitudes(h, third, tie * abs(first))
        out[3, i], out[4, i], out[5, i] = stick * x, stick * y, stick * t
    return out


@compiled
def symmetric_eigenvalues(h: tuple[float, ...]) -> tuple[float, float, float]:
    """By the trigonometric solution of the cubic, largest in size first."""
    xx, yy, tt, xy, xt, yt = h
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
def eigenvector_magnitudes(h: tuple[float, ...], eigenvalue: float, tie: float) -> tuple[float, float, float]:
    """The sizes of an eigenvector's entries, whose squares are in proportion to the principal minors of H - lambda."""
    xx, yy, tt, xy, xt, yt = h
    xx, yy, tt = xx - eigenvalue, yy - eigenvalue, tt - eigenvalue
    x, y, t = abs(yy * tt - yt * yt) + tie, abs(xx * tt - xt * xt) + tie, abs(xx * yy - xy * xy) + tie
    total = x + y + t
    return np.sqrt(x / total), np.sqrt(y / total), np.sqrt(t / total)


@compiled
def spatial_moments_by_frame(weights: Array, x: Array, y: Array, starts: Array, order: int) -> Array:
    """Each frame's part in the mean of w x^p y^q over a window, whose frames' voxels lie between `starts`.

    Coordinates are about the window's centroid, in units of its radius of gyration.
    """
    x, y = x[starts[0] : starts[-1]], y[starts[0] : starts[-1]]
    x0, y0, square = x.sum() / len(x), y.sum() / len(x), 1 / 6  # A pixel's own spread, so never zero.
    for i in range(len(x)):
        square += ((x[i] - x0) ** 2 + (y[i] - y0) ** 2) / len(x)
    scale, terms = 1 / np.sqrt(square), (order + 1) * (order + 2) // 2
    out = np.empty((len(starts) - 1, len(weights) * terms))
    for t in range(len(out)):
        first, stop, column = starts[t], starts[t + 1], 0
        xs, ys = x[first - starts[0] :], y[first - starts[0] :]
        power, term = np.full(stop - first, 1 / len(x)), np.empty(stop - first)
        for p in range(order + 1):
            for i in range(len(term)):
                term[i], power[i] = power[i], power[i] * (xs[i] - x0) * scale
            for _ in range(order + 1 - p):
                for w in range(len(weights)):
                    out[t, w * terms + column] = dot_product(term, weights[w, first:stop])
                for i in range(len(term)):
                    term[i] *= (ys[i] - y0) * scale
                column += 1
    return out
