"""Rows of features, with the clip that each belongs to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from benchbox.core.arrays import Array, Form
from benchbox.extraction.rows import Rows

RESAMPLED_SEQUENCE_LENGTH = 24
"""Sequences of differing lengths are resampled to this many steps. It is fixed, so the test clips cannot affect it."""


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """The features of clips, with a row for each window. The rows of a clip are consecutive."""

    rows: Rows
    owners: Array
    """For each row, the position of its clip in the dataset."""
    form: Form

    def select_clips(self, clip_positions: Iterable[int]) -> "FeatureTable":
        """Return the rows of some clips, in the table's order."""
        selected_rows = rows_of_clips(self.owners, clip_positions)
        return FeatureTable(self.rows[selected_rows], self.owners[selected_rows], self.form)

    def with_sequence_length(self, length: int) -> "FeatureTable":
        """Return the table with sequences resampled to this many steps whenever they are read as vectors."""
        return replace(self, rows=replace(self.rows, length=length)) if self.form == "sequence" else self

    def as_lists(self) -> "FeatureTable":
        """Return the table for a learner of sequences or sets. A clip's vectors become one sequence of its windows."""
        if self.form != "vector":
            return self
        clip_starts = first_row_of_each_clip(self.owners)
        window_counts = np.diff(clip_starts, append=len(self.owners))
        rows = replace(
            self.rows, starts=self.rows.starts[clip_starts], steps=window_counts, length=RESAMPLED_SEQUENCE_LENGTH
        )
        return FeatureTable(rows, self.owners[clip_starts], "sequence")


def first_row_of_each_clip(owners: Array) -> Array:
    """Return the index of each clip's first row, given the clip of every row."""
    return np.flatnonzero(np.diff(owners, prepend=-1))


def rows_of_clips(owners: Array, clip_positions: Iterable[int]) -> Array:
    """Return the indices of the rows that belong to some clips, given the clip of every row."""
    is_selected = np.bincount(np.fromiter(clip_positions, int), minlength=owners.max(initial=0) + 1) > 0
    return np.flatnonzero(is_selected[owners])


def common_sequence_length(tables: Iterable[FeatureTable]) -> int:
    """Return the number of steps that all the tables' sequences have or, if it varies, that they are resampled to."""
    lengths = {int(steps) for table in tables for steps in np.unique(table.rows.steps)}
    return lengths.pop() if len(lengths) == 1 else RESAMPLED_SEQUENCE_LENGTH
