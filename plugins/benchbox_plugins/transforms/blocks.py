"""Rows, on disk or in memory, a block at a time."""

from collections.abc import Iterator

import numpy as np

from benchbox import Array, Rows

LARGE_BLOCK_VALUES = 2**22
"""Values in a block that is large enough for matrix products to run at full speed."""
SMALL_BLOCK_VALUES = 2**17
"""Values in a block that stays in the processor's cache from one elementwise step to the next."""


def row_blocks(rows: Rows | Array, values: int = LARGE_BLOCK_VALUES) -> Iterator[Array]:
    size = max(values // rows.shape[1], 1)
    return (np.asarray(rows[start : start + size]) for start in range(0, len(rows), size))
