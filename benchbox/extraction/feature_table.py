"""Rows of features, with the clip that each belongs to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from benchbox.core.arrays import Array
from benchbox.extraction.rows import Rows

JOINED_STEPS = 24
"""What sequences of differing lengths are resampled to. It is fixed, so that it does not depend on the probes."""


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """The features of clips: a row per window, and the position of each row's clip."""

    rows: Rows
    owners: Array

    def of(self, clips: Iterable[int]) -> "FeatureTable":
        kept = among(self.owners, clips)
        return FeatureTable(self.rows[kept], self.owners[kept])

    def joined(self, length: int) -> "FeatureTable":
        return FeatureTable(replace(self.rows, length=length), self.owners)


def among(owners: Array, clips: Iterable[int]) -> Array:
    """The rows that belong to some clips."""
    wanted = np.bincount(np.fromiter(clips, int), minlength=owners.max(initial=0) + 1) > 0
    return np.flatnonzero(wanted[owners])


def joined_steps(tables: Iterable[FeatureTable]) -> int:
    lengths = {int(steps) for table in tables for steps in np.unique(table.rows.steps)}
    return lengths.pop() if len(lengths) == 1 else JOINED_STEPS
