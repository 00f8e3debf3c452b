"""The product of a sparse matrix and a narrow dense one, without the allocation that scipy's makes each time."""

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled


@compiled
def multiply_sparse(indptr: Array, indices: Array, values: Array, dense: Array, product: Array) -> None:
    """Write into `product` the CSR matrix `(values, indices, indptr)` times `dense`.

    Four entries of a row are taken at a time, so that their reads from memory overlap.
    """
    for row in range(len(indptr) - 1):
        sums, start, stop = product[row], indptr[row], indptr[row + 1]
        sums[:] = 0
        remainder = stop - (stop - start) % 4
        for entry in range(start, remainder, 4):
            a, b = dense[indices[entry]], dense[indices[entry + 1]]
            c, d = dense[indices[entry + 2]], dense[indices[entry + 3]]
            u, v, w, x = values[entry], values[entry + 1], values[entry + 2], values[entry + 3]
            for column in range(len(sums)):
                sums[column] += u * a[column] + v * b[column] + w * c[column] + x * d[column]
        for entry in range(remainder, stop):
            a, u = dense[indices[entry]], values[entry]
            for column in range(len(sums)):
                sums[column] += u * a[column]
