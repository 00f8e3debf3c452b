"""Counting pixels in the cells of a polar grid."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

BOUNDARY_TOLERANCE = 1e-9
"""It puts a pixel that lies exactly on a spoke or a circle in the cell that starts there, on every machine."""


@compiled
def fill_polar_histograms(
    y: Array, left: Array, right: Array, starts: Array, centres: Array, radius: float, out: Array
) -> None:
    """Add the number of each frame's pixels in each cell of a grid about its centre to `(T, rings, sectors)`."""
    sectors = out.shape[2]
    slopes = 1 / np.tan(2 * np.pi * (np.arange(sectors + 1) / sectors - BOUNDARY_TOLERANCE))
    for t in range(len(out)):
        first, stop = starts[t], starts[t + 1]
        count_runs_in_polar_grid(y[first:stop], left[first:stop], right[first:stop], centres[t], radius, slopes, out[t])


@compiled
def count_runs_in_polar_grid(
    y: Array, left: Array, right: Array, centre: Array, radius: float, slopes: Array, out: Array
) -> None:
    """Cut each run where it crosses the spokes and circles about the centre. The last ring has no end.

    Sectors go anticlockwise from the right, so from left to right they fall above the centre and rise below it.
    """
    (y0, x0), (rings, sectors) = centre, out.shape
    squares = (np.arange(1, rings + 1) * radius / rings) ** 2 * (1 - BOUNDARY_TOLERANCE)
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
                        out[ring, sector] += stop - start - counted
                        break
                    if square > up * up:
                        half = np.sqrt(square - up * up)
                        within = max(min(stop, np.ceil(x0 + half)) - max(start, np.floor(x0 - half) + 1), 0.0)
                        out[ring, sector] += within - counted
                        counted = within
                start = stop
            sector += 1 if up < 0 else -1
