"""Reading a matrix one block of rows at a time, from disk or from memory."""

from collections.abc import Iterator

import numpy as np

from benchbox import Array, Rows

LARGE_BLOCK_VALUES = 2**22
"""A block of this many values is large enough for matrix products to run at full speed."""
SMALL_BLOCK_VALUES = 2**17
"""A block of this many values stays in the processor's cache from one elementwise step to the next."""


def row_blocks(rows: Rows | Array, max_values: int = LARGE_BLOCK_VALUES) -> Iterator[Array]:
    """Yield consecutive blocks of rows. Each holds at most `max_values` values, or else one row."""
    rows_per_block = max(max_values // rows.shape[1], 1)
    return (np.asarray(rows[start : start + rows_per_block]) for start in range(0, len(rows), rows_per_block))
