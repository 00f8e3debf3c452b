"""Counting pixels in the cells of a polar grid."""

import numpy as np

from benchbox import Array, Span
from benchbox_plugins.kernels.compiler import compiled

NUDGE = 1e-9
"""It puts a pixel that lies exactly on a spoke or a circle in the cell that starts there, on every machine."""


@compiled
def histograms(y: Array, left: Array, right: Array, starts: Array, radius: float, rings: int, sectors: int) -> Array:
    """For frames given as runs, the share of each part's pixels in each of its cells, as `(T, 3, rings, sectors)`."""
    slopes = 1 / np.tan(2 * np.pi * (np.arange(sectors + 1) / sectors - NUDGE))
    out = np.zeros((len(starts) - 1, 3, rings, sectors))
    for t in range(len(out)):
        for part, (first, stop) in enumerate(parts(y, left, right, starts[t], starts[t + 1])):
            reach = radius / 2 if part else radius
            count(y[first:stop], left[first:stop], right[first:stop], reach, slopes, out[t, part])
    return out


@compiled
def parts(y: Array, left: Array, right: Array, first: int, stop: int) -> tuple[Span, Span, Span]:
    """The runs of C1, C2 and C3. A row through the very centroid belongs to both halves, so that neither is empty."""
    middle = centroid(y[first:stop], left[first:stop], right[first:stop])[1]
    upper, lower = first, stop
    for run in range(first, stop):
        upper += y[run] <= middle
        lower -= y[run] >= middle
    return (first, stop), (first, upper), (lower, stop)


@compiled
def centroid(y: Array, left: Array, right: Array) -> tuple[float, float, int]:
    """Its x and y, and the area."""
    area = across = down = 0
    for run in range(len(y)):
        length = right[run] - left[run]
        area, across, down = area + length, across + length * (left[run] + right[run] - 1), down + length * y[run]
    return across / (2 * area), down / area, area


@compiled
def count(y: Array, left: Array, right: Array, radius: float, slopes: Array, out: Array) -> None:
    """Cut each run where it crosses the spokes and circles about the centroid. The last ring has no end.

    Sectors go anticlockwise from the right, so from left to right they fall above the centre and rise below it.
    """
    (x0, y0, area), (rings, sectors) = centroid(y, left, right), out.shape
    squares, share = (np.arange(1, rings + 1) * radius / rings) ** 2 * (1 - NUDGE), 1 / area
    for run in range(len(y)):
        up, start, sector = y0 - y[run], float(left[run]), sectors // 2
        while start < right[run]:
            spoke, stop = sector + (up < 0), float(right[run])
            if 0 < spoke < sectors:
                stop = min(stop, np.ceil(x0 + up * slopes[spoke]))
            if stop > start:
                counted, farthest = 0.0, max(x0 - start, stop - 1 - x0) ** 2 + up * up
                for ring in range(rings):
                    square = squares[ring]
                    if square > farthest or ring == rings - 1:
                        out[ring, sector] += (stop - start - counted) * share
                        break
                    if square > up * up:
                        half = np.sqrt(square - up * up)
                        within = max(min(stop, np.ceil(x0 + half)) - max(start, np.floor(x0 - half) + 1), 0.0)
                        out[ring, sector] += (within - counted) * share
                        counted = within
                start = stop
            sector += 1 if up < 0 else -1
