"""Rows of features, with the clip that each belongs to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from benchbox.core.arrays import Array, Form
from benchbox.extraction.rows import Rows

JOINED_STEPS = 24
"""What sequences of differing lengths are resampled to. It is fixed, so that it does not depend on the probes."""


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """The features of clips: a row per window, and the position of each row's clip. A clip's rows lie together."""

    rows: Rows
    owners: Array
    form: Form

    def of(self, clips: Iterable[int]) -> "FeatureTable":
        kept = rows_of_clips(self.owners, clips)
        return FeatureTable(self.rows[kept], self.owners[kept], self.form)

    def joined(self, length: int) -> "FeatureTable":
        """With sequences resampled to this many steps wherever they are read as vectors."""
        return replace(self, rows=replace(self.rows, length=length)) if self.form == "sequence" else self

    def as_lists(self) -> "FeatureTable":
        """For what takes sequences or sets. Vectors become one sequence a clip, of its windows in order."""
        if self.form != "vector":
            return self
        firsts = first_rows(self.owners)
        windows = np.diff(firsts, append=len(self.owners))
        rows = replace(self.rows, starts=self.rows.starts[firsts], steps=windows, length=JOINED_STEPS)
        return FeatureTable(rows, self.owners[firsts], "sequence")


def first_rows(owners: Array) -> Array:
    """The first row of each clip."""
    return np.flatnonzero(np.diff(owners, prepend=-1))


def rows_of_clips(owners: Array, clips: Iterable[int]) -> Array:
    """The rows that belong to some clips."""
    wanted = np.bincount(np.fromiter(clips, int), minlength=owners.max(initial=0) + 1) > 0
    return np.flatnonzero(wanted[owners])


def common_sequence_length(tables: Iterable[FeatureTable]) -> int:
    lengths = {int(steps) for table in tables for steps in np.unique(table.rows.steps)}
    return lengths.pop() if len(lengths) == 1 else JOINED_STEPS
