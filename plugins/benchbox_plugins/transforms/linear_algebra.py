"""Linear algebra that several estimators share."""

import numpy as np

from benchbox import Array


class UsesScipy:
    """Loads scipy's BLAS when an estimator is created, because a run limits the threads of loaded libraries only."""

    def __post_init__(self) -> None:
        import scipy.linalg  # noqa: F401


def normalise_rows(rows: Array) -> Array:
    """Scale each row to unit length. A row of zeros stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=float))
    return np.asarray(rows / np.where(lengths, lengths, 1).astype(rows.dtype)[:, None])


def sum_rows_by_class(rows: Array, class_indices: Array, n_classes: int) -> Array:
    """Return the sum of the rows of each class."""
    from scipy.sparse import csc_array

    membership = csc_array(
        (np.ones(len(class_indices)), class_indices, np.arange(len(class_indices) + 1)),
        shape=(n_classes, len(class_indices)),
    )
    return np.asarray(membership @ rows)
