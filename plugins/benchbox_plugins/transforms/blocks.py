"""Training rows, on disk or in memory, a block at a time."""

from collections.abc import Iterator

from benchbox import Array, Rows

BLOCK = 2**23
"""Values in a block of a plain array."""


def blocks(rows: Rows | Array) -> Iterator[Array]:
    if isinstance(rows, Rows):
        return rows.blocks()
    size = max(BLOCK // rows.shape[1], 1)
    return (rows[start : start + size] for start in range(0, len(rows), size))
