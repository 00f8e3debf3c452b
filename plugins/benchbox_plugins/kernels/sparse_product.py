"""The product of a sparse matrix and a narrow dense one, several times as fast as scipy's."""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

COLUMNS = 32
"""The width of the dense matrices. It is fixed, so that a row's sums stay in SIMD registers."""


@compiled
def multiply_sparse(indptr: Array, indices: Array, values: Array, dense: Array, product: Array) -> None:
    """Write into `product` the CSR matrix `(values, indices, indptr)` times `dense`, which has `COLUMNS` columns."""
    sums = np.empty(COLUMNS)
    for row in range(len(indptr) - 1):
        for column in range(COLUMNS):
            sums[column] = 0
        for entry in range(indptr[row], indptr[row + 1]):
            value, source = values[np.uint64(entry)], np.uint64(indices[np.uint64(entry)])
            for column in range(COLUMNS):
                sums[column] += value * dense[source, column]
        for column in range(COLUMNS):
            product[row, column] = sums[column]
