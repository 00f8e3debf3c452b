"""The work of `polar-histogram`, with OpenCV's `cartToPolar` and one `bincount` for each kind of grid in a clip."""

import cv2
import numpy as np


def histograms(x, y, counts, radius, rings=3, sectors=8):
    """The grid of each group of points. Groups follow one another, and have `counts` points."""
    starts = counts.cumsum() - counts
    right, down = (along - np.float32(np.add.reduceat(along, starts) / counts).repeat(counts) for along in (x, y))
    distances, angles = (values.ravel() for values in cv2.cartToPolar(right, -down))
    ring = np.minimum(distances * np.float32(rings / radius), rings - 1).astype(np.int32)
    sector = np.minimum(angles * np.float32(sectors / 2 / np.pi), sectors - 1).astype(np.int32)
    cells = (np.arange(len(counts)) * rings * sectors).repeat(counts) + (ring * sectors + sector)
    return np.bincount(cells, minlength=len(counts) * rings * sectors).reshape(len(counts), -1) / counts[:, None]


def describe(masks, spans):
    _, height, width = masks.shape
    places = np.flatnonzero(masks).astype(np.int32)
    lines = places // width
    x, y = np.float32(places - lines * width), np.float32(lines - lines // height * height)
    tops = np.arange(len(masks) + 1, dtype=np.int32) * height
    starts = lines.searchsorted(tops)
    areas, radius = np.diff(starts), (y[starts[1:] - 1] - y[starts[:-1]] + 1).max() / 2
    upper = lines.searchsorted(tops[:-1] + np.int32(np.add.reduceat(y, starts[:-1]) / areas), "right") - starts[:-1]
    halves = histograms(x, y, np.column_stack([upper, areas - upper]).ravel(), radius / 2)
    frames = np.hstack([histograms(x, y, areas, radius), halves.reshape(len(masks), -1)])
    return [frames[start:stop] for start, stop in spans]
