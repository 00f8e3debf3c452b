"""The least warping distance from the first of some series to the others, by dtaidistance's C library."""

from dtaidistance import dtw_ndim


def in_one_call(series, band):
    block = (0, 1), (1, len(series))
    return min(dtw_ndim.distance_matrix_fast(series, window=band + 1, block=block, compact=True, parallel=False))


def abandoning(series, band):
    """Each warp stops once it cannot beat the best so far."""
    best = dtw_ndim.distance_fast(series[0], series[1], window=band + 1)
    for other in series[2:]:
        best = min(best, dtw_ndim.distance_fast(series[0], other, window=band + 1, max_dist=best))
    return best
