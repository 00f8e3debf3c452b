"""Cross-view gait with numpy, OpenCV and scikit-learn alone: `python gait.py meh|oriented-energy FOLDER`.

FOLDER holds CASIA-B as OpenGait's pickles, `001/nm-01/090/090.pkl`. They are unpickled as they are, so use your own.
"""

import pickle
import sys
from pathlib import Path

import cv2
import numpy as np
from joblib import Parallel, delayed
from scipy.linalg import eigh
from sklearn.kernel_approximation import Nystroem
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

STRIPS, DIRECTIONS, CHORDS, LAGS = 8, 16, 12, 32


def aligned(path, height, width, *, on_mass):
    """The frames `(T, 64, width)`, each scaled to `height`."""
    frames = []
    for mask in (pickle.loads(path.read_bytes()) > 127).view(np.uint8):
        moments = cv2.moments(mask)
        if moments["m00"]:
            _, top, _, tall = cv2.boundingRect(mask)
            x, scale = moments["m10"] / moments["m00"], height / tall
            y = moments["m01"] / moments["m00"] if on_mass else top + (tall - 1) / 2
            move = np.array([[scale, 0, (width - 1) / 2 - scale * x], [0, scale, 31.5 - scale * y]])
            frames.append(cv2.warpAffine(mask.astype(np.float32), move, (width, 64)))
    return np.array(frames or np.zeros((1, 64, width), np.float32))


def meh(path):
    energy = aligned(path, 150 / 4, 64, on_mass=True).sum(axis=0).ravel()
    return energy / (energy.sum() or 1)


def histogram(cells, places, weights, count, bins):
    """`(count, bins)`, with each weight shared between the two bins nearest its place."""
    low = places.astype(int)
    upper = weights * (places - low)
    below = np.bincount(cells * bins + low % bins, weights - upper, count * bins)
    return (below + np.bincount(cells * bins + (low + 1) % bins, upper, count * bins)).reshape(count, bins)


def tents(size, cells, margin):
    at = np.clip((np.arange(size) + 0.5 - margin) * cells / (size - 2 * margin) - 0.5, 0, cells - 1)
    return np.maximum(1 - abs(at - np.arange(cells)[:, None]), 0)


def pooled(maps, rows):
    cells = tents(64, rows, 2) @ (tents(48, 4, 4) @ maps.reshape(64, 48, -1)).reshape(64, -1)
    return np.sqrt(cells / 60).reshape(STRIPS, -1)


def chords(frames, weights):
    flat = frames.ravel()
    ends = np.flatnonzero(np.diff(flat > 0.5)) + 1
    exact = ends - (flat[ends] - 0.5) / (flat[ends] - flat[ends - 1])
    lines = ends // 48
    same = lines[1:] == lines[:-1]
    places = np.clip((np.sqrt(np.diff(exact)[same]) - 1) / (30**0.5 - 1), 0, 1) * (CHORDS - 1)
    lines, gaps = lines[1:][same], flat[ends[1:][same]] > 0.5
    counts = histogram(lines % 64 * 2 + gaps, places, weights[lines // 64], 128, CHORDS)
    return np.sqrt(tents(64, 32, 2) @ counts.reshape(64, -1) / 60).reshape(STRIPS, -1)


def rhythm(trace, weights):
    signals = trace.reshape(len(weights), STRIPS, -1).transpose(1, 0, 2)
    signals = (signals - (weights @ signals)[:, None]) * (weights > 0)[:, None]
    gram = signals @ signals.transpose(0, 2, 1)
    lagged = np.column_stack([gram.trace(lag, 1, 2) / max(len(weights) - lag, 1) for lag in range(LAGS + 1)])
    return np.clip(lagged[:, 1:] / (lagged[:, :1] + 0.01), -1, 1) / 8


def oriented_energy(path):
    frames = aligned(path, 60, 48, on_mass=False)
    frames[:, [0, -1]] = frames[:, :, [0, -1]] = 0
    squares = np.square(frames - frames.mean(axis=0)).sum(axis=(1, 2))
    weights = squares <= 1.8 * np.median(squares) + 1
    weights = weights / weights.sum()
    dx, dy = (cv2.Sobel(frames.reshape(-1, 48), -1, *order, ksize=1) for order in ((1, 0), (0, 1)))
    sizes, angles = (values.ravel() for values in cv2.cartToPolar(dx, dy))
    at = np.flatnonzero(sizes > 0.02)
    sizes, places, (t, pixels) = sizes[at], angles[at] * (DIRECTIONS / 2 / np.pi), np.divmod(at, 64 * 48)
    held = np.concatenate([frames[:1], frames, frames[-1:]]).ravel()
    change, weighted = held[at + 2 * 64 * 48] - held[at], sizes * weights[t]
    edges = histogram(pixels, places, weighted, 64 * 48, DIRECTIONS)
    motion = histogram(2 * pixels + (change < 0), places, weighted * abs(change), 2 * 64 * 48, DIRECTIONS)
    trace = histogram(at // (8 * 48) * 2 + (at % 48 >= 24), places, sizes, len(frames) * STRIPS * 2, DIRECTIONS)
    strips = [pooled(edges, 32), pooled(motion, 16), chords(frames, weights), rhythm(trace, weights)]
    return np.hstack(strips).astype(np.float32).ravel()


def whitened(features, people, fit):
    """The rows outside `fit`, whitened within people in a Gaussian kernel's space."""
    known, count = features[fit], fit.sum()
    space = Nystroem(gamma=0.15 / known.var(axis=0).sum(), n_components=min(1024, count), random_state=0)
    points = space.fit_transform(known).astype(float)
    mean = points.mean(axis=0)
    points -= mean
    _, codes, sizes = np.unique(people[fit], return_inverse=True, return_counts=True)
    sums = np.eye(len(sizes))[codes].T @ points
    total, size = points.T @ points / count, len(mean)
    within = total - (sums.T / sizes) @ sums / count + 0.003 * total.trace() / count**0.5 * np.eye(size)
    directions = eigh(total, within, subset_by_index=(max(size - 96, 0), size - 1))[1]
    return normalize((space.transform(features[~fit]) - mean) @ directions).astype(np.float32)


def main(method, folder):
    paths = sorted(Path(folder).rglob("*.pkl"))
    people, takes, views = np.array([path.parts[-4:-1] for path in paths]).T
    fit = people <= "074"
    if method == "meh":
        features = np.array(Parallel(-1)(delayed(meh)(path) for path, f in zip(paths, fit, strict=True) if not f))
    else:
        features = np.array(Parallel(-1)(delayed(oriented_energy)(path) for path in paths))
        features = np.hstack([whitened(strip, people, fit) for strip in np.split(features, STRIPS, axis=1)])
    people, takes, views = people[~fit], takes[~fit], views[~fit]
    gallery, right = np.isin(takes, ["nm-01", "nm-02", "nm-03", "nm-04"]), []
    for view in np.unique(views):
        known, asked = gallery & (views == view), ~gallery & (views != view)
        nearest = KNeighborsClassifier(1, metric="manhattan" if method == "meh" else "cosine", n_jobs=-1)
        right.extend(nearest.fit(features[known], people[known]).predict(features[asked]) == people[asked])
    print(f"{sum(right)} of {len(right)} probes")


if __name__ == "__main__":
    main(*sys.argv[1:])
