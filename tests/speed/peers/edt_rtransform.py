"""`edt-rtransform` on Weizmann with numpy and scipy alone: `python edt_rtransform.py MASKS.mat` prints its accuracy.

The Radon transform is one sparse matrix product per window, which is far quicker than `skimage.transform.radon`.
"""

import argparse
import os
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import io, ndimage, sparse

LENGTH, LEVELS, ANGLES = 12, 8, 180
ROWS, COLUMNS, BINS = 128, 224, 264  # A canvas about the first centroid that holds any Weizmann window.


def radon_matrix():
    """A row per canvas pixel, which is shared between its two nearest bins at each angle."""
    turn = np.linspace(0, np.pi, ANGLES, endpoint=False, dtype=np.float32)
    y, x = np.divmod(np.arange(ROWS * COLUMNS, dtype=np.float32), COLUMNS)
    share, cell = np.modf(np.outer(x - COLUMNS // 2, np.cos(turn)) + np.outer(y - ROWS // 2, np.sin(turn)) + BINS // 2)
    cell = cell.astype(np.int32) + np.arange(0, ANGLES * BINS, BINS, dtype=np.int32)
    weights, cells = np.dstack([1 - share, share]).ravel(), np.dstack([cell, cell + 1]).ravel()
    return sparse.csr_matrix((weights, cells, np.arange(0, len(cells) + 1, 2 * ANGLES)), (len(x), ANGLES * BINS))


def describe(window, matrix):
    [area] = ndimage.find_objects(window.any(axis=0).view(np.uint8))
    shape = ndimage.maximum_filter(np.pad(window[:, *area], [(0, 0), (4, 4), (4, 4)]), (1, 3, 3))
    u = ndimage.distance_transform_edt(shape, (20, 1, 1)).astype(np.float32)
    phi = u.copy()
    for axis in range(3):
        phi += np.gradient(np.gradient(u, axis=axis), axis=axis)
    logs = np.log1p(phi[phi > 1e-4])
    thresholds = np.expm1(logs.min() + np.arange(LEVELS, dtype=np.float32) * logs.std() / 4 - 1e-6)
    y, x = np.nonzero((phi >= thresholds[0]).any(axis=0))
    nested = (phi[:, y, x].T[..., None] >= thresholds).reshape(len(y), -1).astype(np.float32)
    top, left = np.argwhere(shape[0]).mean(axis=0).round().astype(int)
    pixels = (y - top + ROWS // 2) * COLUMNS + x - left + COLUMNS // 2
    t = (matrix[pixels].T @ nested).reshape(ANGLES, BINS, -1)
    r_set = np.einsum("asn,asn->na", t, t)
    profile = np.einsum("asn,asn->ns", t[:, 1:, ::LEVELS], t[:, 1:, ::LEVELS])
    even = profile + np.flip(profile, axis=1)
    return np.append(r_set / r_set.mean(), 140 * even / even.sum(axis=1)[:, None])


def main(path):
    names, windows = [], []
    for name, frames in io.loadmat(path, simplify_cells=True)["original_masks"].items():
        frames = frames.transpose(2, 0, 1) > 0
        for stop in range(LENGTH, len(frames) + 1, LENGTH // 2):
            names.append(re.fullmatch(r"(\w+)_(wave\d|\D+)\d?", name).groups())
            windows.append(frames[stop - LENGTH : stop])
    matrix = radon_matrix()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        features = np.stack(list(pool.map(describe, windows, [matrix] * len(windows))))
    features -= features.mean(axis=0)
    products = features @ features.T
    people, actions = np.transpose(names)
    nearest = np.where(people[:, None] == people, np.inf, products.diagonal() - 2 * products).argmin(axis=1)
    print(f"{np.mean(actions[nearest] == actions):.1%} of {len(windows)} windows, leave-subject-out")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="Weizmann's .mat file")
    main(parser.parse_args().data)
