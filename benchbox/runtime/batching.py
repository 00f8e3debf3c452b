"""Handing out items in batches of a good size, and collecting their results in order."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Out = TypeVar("Out")

BATCH_SECONDS = 0.025
"""Quicker items go several to a batch, or handing them over would cost as much as doing them."""
BATCH_ITEMS = 32
"""The most items in a batch, since slow or large ones may follow quick ones."""
AHEAD = 8
"""Batches per worker that may be under way or waiting to be collected, which bounds memory."""


def perform(function: Callable[[Item], Out], batch: list[Item]) -> tuple[list[Out], float]:
    # Once glibc has freed a block this large, it keeps smaller ones for reuse and spares their page faults.
    np.empty(2**25 - 2**16, np.uint8)  # Just within its limit of 32 MiB, which is also about a block of rows.
    start = time.perf_counter()
    return list(map(function, batch)), time.perf_counter() - start


def ordered(submit: Callable[[list[Item]], Any], items: Iterable[Item], held: int) -> Iterator[Any]:
    """Each item's result, given a way to `perform` a batch somewhere."""
    rest, size = iter(items), 1
    futures: deque[Any] = deque()
    while True:
        while len(futures) < held and (batch := list(itertools.islice(rest, size))):
            futures.append(submit(batch))
        if not futures:
            return
        results, seconds = futures.popleft().result()
        growth = BATCH_SECONDS / max(seconds, BATCH_SECONDS / 2)
        size = min(max(int(len(results) * growth), 1), BATCH_ITEMS)
        yield from results
