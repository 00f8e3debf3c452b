"""Counting pixels in the cells of a polar grid."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

BOUNDARY_TOLERANCE = 1e-9
"""It puts a pixel that lies exactly on a spoke or a circle into the cell that starts there, on every machine."""


@compiled
def fill_polar_histograms(
    run_rows: Array,
    run_starts: Array,
    run_stops: Array,
    frame_starts: Array,
    centres: Array,
    radius: float,
    counts: Array,
) -> None:
    """Count each frame's pixels in a polar grid around its centre, and add them to `counts` `(T, rings, sectors)`."""
    sectors = counts.shape[2]
    spoke_slopes = 1 / np.tan(2 * np.pi * (np.arange(sectors + 1) / sectors - BOUNDARY_TOLERANCE))
    for frame in range(len(counts)):
        first, stop = frame_starts[frame], frame_starts[frame + 1]
        count_runs_in_polar_grid(
            run_rows[first:stop],
            run_starts[first:stop],
            run_stops[first:stop],
            centres[frame],
            radius,
            spoke_slopes,
            counts[frame],
        )


@compiled
def count_runs_in_polar_grid(
    run_rows: Array,
    run_starts: Array,
    run_stops: Array,
    centre: Array,
    radius: float,
    spoke_slopes: Array,
    counts: Array,
) -> None:
    """Count one frame's pixels by cutting each run where it crosses a spoke or a circle. The last ring is unbounded.

    Sectors are numbered anticlockwise from the right. So, from left to right, their numbers fall above the centre and
    rise below it.
    """
    (centre_y, centre_x), (rings, sectors) = centre, counts.shape
    squared_radii = (np.arange(1, rings + 1) * radius / rings) ** 2 * (1 - BOUNDARY_TOLERANCE)
    for run in range(len(run_rows)):
        dy, start, sector = centre_y - run_rows[run], float(run_starts[run]), sectors // 2
        while start < run_stops[run]:
            spoke, stop = sector + (dy < 0), float(run_stops[run])
            if 0 < spoke < sectors:
                stop = min(stop, np.ceil(centre_x + dy * spoke_slopes[spoke]))
            if stop > start:
                counted, max_squared_distance = 0.0, max(centre_x - start, stop - 1 - centre_x) ** 2 + dy * dy
                for ring in range(rings):
                    squared_radius = squared_radii[ring]
                    if squared_radius > max_squared_distance or ring == rings - 1:
                        counts[ring, sector] += stop - start - counted
                        break
                    if squared_radius > dy * dy:
                        half_chord = np.sqrt(squared_radius - dy * dy)
                        within = max(
                            min(stop, np.ceil(centre_x + half_chord)) - max(start, np.floor(centre_x - half_chord) + 1),
                            0.0,
                        )
                        counts[ring, sector] += within - counted
                        counted = within
                start = stop
            sector += 1 if dy < 0 else -1
