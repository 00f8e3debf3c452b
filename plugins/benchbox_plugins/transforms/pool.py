"""Pooling a sequence or a set into one vector."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Rows

NUMBERS = 2**16
"""As many as stay in the processor's cache."""
STATISTICS: dict[str, Callable[[Array], Array]] = {
    "mean": lambda steps: steps.mean(axis=0, dtype=float),
    "max": lambda steps: steps.max(axis=0),
    "std": lambda steps: steps.std(axis=0, dtype=float),
}


def pyramid(sequence: Array, levels: int) -> list[Array]:
    """The whole, its halves, its quarters and so on. A step that straddles parts is in each, so none is empty."""
    length = len(sequence)
    return [
        sequence[length * part // parts : -(-length * (part + 1) // parts)]
        for parts in (2**level for level in range(levels))
        for part in range(parts)
    ]


@dataclass(kw_only=True)
class Pool:
    """Sum up a sequence or a set by each feature's mean, maximum or standard deviation.

    statistics: which of them to join
    levels: of a pyramid in time: 2 adds the halves, and 3 the quarters too
    over: with frames, features that are already a vector a window pass unchanged; with any, a clip's windows are pooled
    """

    statistics: Literal["mean", "max", "std", "mean-max", "mean-std", "max-std", "mean-max-std"] = "mean"
    levels: Annotated[int, Meta(ge=1, le=6)] = 1
    over: Literal["any", "frames"] = "any"

    def fit(self, sequences: Rows | Sequence[Array], labels: Array | None = None) -> Self:
        return self

    def transform(self, sequences: Sequence[Array]) -> Array:
        """Neighbours of one length are pooled at once, since a call to numpy costs more than a short sequence."""
        found = []
        for _, group in itertools.groupby(sequences, len):
            equal = list(group)
            together = max(NUMBERS // equal[0].size, 1)
            found += [self.pooled(np.stack(equal[n : n + together], axis=1)) for n in range(0, len(equal), together)]
        return np.concatenate(found)

    def pooled(self, steps: Array) -> Array:
        """From `(T, N, D)` to a row for each of the N."""
        parts, names = pyramid(steps, self.levels), self.statistics.split("-")
        return np.hstack([STATISTICS[name](part) for part in parts for name in names], dtype=np.float32)


@benchbox.hookimpl
def benchbox_transforms() -> list[benchbox.Transform]:
    pool = benchbox.Transform(
        "pool",
        Pool,
        sequences=True,
        sets=lambda levels, **_: levels == 1,
        within_windows=lambda over, **_: over == "frames",
        blocks=True,  # The training sequences stay on disk; it learns nothing from them.
        nogil=True,
    )
    return [pool]
