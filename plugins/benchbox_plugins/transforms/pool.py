"""Pooling a sequence or a set into one vector."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Rows

VALUES_PER_BATCH = 2**16
"""Sequences are pooled in batches that are small enough to stay in the processor's cache."""


def split_in_time(sequence: Array, n_parts: int) -> list[Array]:
    """Cut a sequence into equal parts. A step on the border of two parts is in both, so that no part is empty."""
    length = len(sequence)
    return [sequence[length * part // n_parts : -(-length * (part + 1) // n_parts)] for part in range(n_parts)]


def temporal_pyramid(sequence: Array, levels: int) -> list[Array]:
    """The whole sequence, then its halves, then its quarters, and so on."""
    return [part for level in range(levels) for part in split_in_time(sequence, 2**level)]


def trend(steps: Array) -> Array:
    """The mean of the later half of the steps minus the mean of the earlier half."""
    earlier, later = split_in_time(steps, 2)
    return np.asarray(later.mean(axis=0, dtype=float) - earlier.mean(axis=0, dtype=float))


STATISTICS: dict[str, Callable[[Array], Array]] = {
    "mean": lambda steps: steps.mean(axis=0, dtype=float),
    "max": lambda steps: steps.max(axis=0),
    "std": lambda steps: steps.std(axis=0, dtype=float),
    "trend": trend,
}


@dataclass(kw_only=True)
class Pool:
    """Summarize a sequence or a set by each feature's mean, maximum, standard deviation or trend.

    statistics: which statistics to join; the trend is the mean of the later half minus the mean of the earlier half
    levels: the levels of a temporal pyramid; 2 also pools each half, and 3 also pools each quarter
    over: with frames, features that are one vector per window pass unchanged; with any, a clip's windows are pooled
    """

    statistics: Literal[
        "mean", "max", "std", "mean-max", "mean-std", "max-std", "mean-max-std", "mean-trend", "mean-std-trend"
    ] = "mean"
    levels: Annotated[int, Meta(ge=1, le=6)] = 1
    over: Literal["any", "frames"] = "any"

    def fit(self, sequences: Rows | Sequence[Array], labels: Array | None = None) -> Self:
        return self

    def transform(self, sequences: Sequence[Array]) -> Array:
        """Pool each sequence into one row."""
        # A call to numpy costs more than pooling a short sequence, so neighbours of equal length go together.
        pooled_batches = []
        for _, group in itertools.groupby(sequences, len):
            same_length = list(group)
            batch_size = max(VALUES_PER_BATCH // same_length[0].size, 1)
            for start in range(0, len(same_length), batch_size):
                pooled_batches.append(self.pool_batch(np.stack(same_length[start : start + batch_size], axis=1)))
        return np.concatenate(pooled_batches)

    def pool_batch(self, steps: Array) -> Array:
        """Pool N sequences of equal length, stacked as `(T, N, D)`, into N rows."""
        parts = temporal_pyramid(steps, self.levels)
        names = self.statistics.split("-")
        return np.hstack([STATISTICS[name](part) for part in parts for name in names], dtype=np.float32)


def ignores_order(*, statistics: str, levels: int, **_: Any) -> bool:
    """Whether pooling with these parameters gives the same vector for any order of the steps."""
    return levels == 1 and "trend" not in statistics


@benchbox.hookimpl
def benchbox_transforms() -> list[benchbox.Transform]:
    pool = benchbox.Transform(
        "pool",
        Pool,
        sequences=True,
        sets=ignores_order,
        within_windows=lambda over, **_: over == "frames",
        blocks=True,  # It learns nothing from the training sequences, so they can stay on disk.
        nogil=True,
    )
    return [pool]
