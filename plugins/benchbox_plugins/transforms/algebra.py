"""Linear algebra that several estimators share."""

import numpy as np

from benchbox import Array


class UsesScipy:
    """Loads scipy's BLAS when an estimator is made, since the harness limits the threads of loaded libraries only."""

    def __post_init__(self) -> None:
        import scipy.linalg  # noqa: F401


def unit(rows: Array) -> Array:
    """Rows scaled to length 1. Rows of zeros stay so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=float))
    return np.asarray(rows / np.where(lengths, lengths, 1).astype(rows.dtype)[:, None])


def sum_rows_by_class(rows: Array, codes: Array, count: int) -> Array:
    """The sum of the rows of each of `count` classes."""
    from scipy.sparse import csc_array

    members = csc_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), shape=(count, len(codes)))
    return np.asarray(members @ rows)
