"""The work of `poisson`, with scipy's conjugate gradients and numpy's `eigh`."""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg


def scaled_down(masks, size=70):
    factor = size / np.quantile([max(cv2.boundingRect(mask)[2:]) for mask in masks.view(np.uint8)], 0.75)
    if factor * 1.3 >= 1:
        return masks
    small = [cv2.resize(mask * np.uint8(255), None, None, factor, factor, cv2.INTER_AREA) for mask in masks]
    return np.array(small) >= 128


def steadied(masks):
    """The voxels' (t, y, x), less a quadratic fit of the centroid's track, with room for a margin."""
    t, y, x = np.unravel_index(np.flatnonzero(masks), masks.shape)
    times, areas, moved = np.arange(len(masks)), np.bincount(t), []
    for along in (y, x):
        track = np.bincount(t, along) / areas
        fit = np.polyval(np.polyfit(times, track - track[0], min(2, len(masks) - 1)), times)
        along = along - fit.round(6).round().astype(int)[t]
        moved.append(along - along.min() + 1)
    return t, *moved


def local_features(t, y, x, time_step, sharpness):
    count, height, width = len(t), y.max() + 2, x.max() + 2
    numbers = np.full((t[-1] + 3, height, width), count, np.int32)
    numbers[t + 1, y, x] = np.arange(count)
    numbers[0], numbers[-1] = numbers[1], numbers[-2]
    numbers, at = numbers.ravel(), ((t + 1) * height + y) * width + x
    strides, spacings = (1, width, width * height), (1, 1, time_step)

    columns = np.stack([numbers[at + step] for step in (0, *strides, *np.negative(strides))], axis=1)
    stencil = np.float32([4 + 2 / time_step**2, *[-1, -1, -1 / time_step**2] * 2])
    inside = columns < count
    starts = np.r_[0, inside.sum(axis=1).cumsum()].astype(np.int32)
    matrix = sparse.csr_array((np.broadcast_to(stencil, columns.shape)[inside], columns[inside], starts))
    u = np.append(cg(matrix, np.ones(count, np.float32), rtol=1e-4)[0], np.float32(0))[numbers]

    hessian, slope = np.zeros((count, 3, 3), np.float32), 0
    for i, (a, h) in enumerate(zip(strides, spacings, strict=True)):
        ahead, behind = u[at + a], u[at - a]
        slope = slope + ((ahead - behind) / (2 * h)) ** 2
        hessian[:, i, i] = (ahead + behind - 2 * u[at]) / h**2
        for j, (b, k) in enumerate(zip(strides[:i], spacings, strict=False)):
            hessian[:, i, j] = (u[at + a + b] - u[at + a - b] - u[at - a + b] + u[at - a - b]) / (4 * h * k)
    values, vectors = np.linalg.eigh(hessian)
    rows, order = np.arange(count), np.argsort(-np.abs(values), axis=1)
    first, second, third = np.abs(np.take_along_axis(values, order, axis=1)).T
    plate = np.exp(-sharpness * second / first)
    stick = (1 - plate) * np.exp(-sharpness * third / (second + 1e-12))
    phi = np.log1p(u[at] + 1.5 * slope)
    normal, axis = np.abs(vectors[rows, :, order[:, 0]]).T, np.abs(vectors[rows, :, order[:, 2]]).T
    return np.vstack([1 - phi / phi.max(), plate * normal, stick * axis])


def powers(values, order):
    out = [np.ones_like(values)]
    for _ in range(order):
        out.append(out[-1] * values)
    return out


def describe(masks, spans, time_step=3.0, sharpness=3.0, space_order=3, time_order=2):
    t, y, x = steadied(scaled_down(masks))
    weights, features = local_features(t, y, x, time_step, sharpness), []
    for start, stop in spans:
        part = slice(*np.searchsorted(t, (start, stop)))
        ts, ys, xs = (np.float32(along[part] - along[part].mean()) for along in (t, y, x))
        radius = np.sqrt(np.mean(xs * xs + ys * ys) + 1 / 6)
        across, down = powers(xs / radius, space_order), powers(ys / radius, space_order)
        space = np.array([across[p] * down[q] for p in range(space_order + 1) for q in range(space_order + 1 - p)])
        timed = np.concatenate([weights[:, part] * power for power in powers(ts / (stop - start), time_order)])
        features.append((timed @ space.T).ravel() / len(ts))
    return features
