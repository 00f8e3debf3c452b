"""Finding the columns of supplied features that give the answer away: row numbers, labels and subjects.

Files are usually sorted by class, so a column of row numbers alone can score 100%.
"""

from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Literal

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.clips import ClipInfo
from benchbox.core.grouping import group_by

MIN_COUNTER_LENGTH = 8
"""Among fewer rows, a measurement can look like a counter by chance."""
MIN_SORTED_LENGTH = 12
MIN_DENSE_LENGTH = 40
"""So many whole measurements almost surely repeat a value, if they fill a third of their range."""
MIN_REPEATS = 3
"""A column that marks only some classes must repeat its marks this often. Sparse features do so less by chance."""


def find_row_number_columns(
    matrices: Sequence[Array], labels: Sequence[str]
) -> Iterator[tuple[int, Literal["certain", "possible"]]]:
    """Find the columns that number the rows or the clips, given each clip's `(T, D)` features in the file's order."""
    head = np.concatenate([matrix[:MIN_DENSE_LENGTH] for matrix in matrices[:MIN_DENSE_LENGTH]])
    steps = np.diff(head[:MIN_DENSE_LENGTH].astype(float), axis=0)
    is_monotonic = (steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)
    is_whole = (head == head.round()).all(axis=0)
    candidates = np.flatnonzero((is_whole | is_monotonic) & (head != head[0]).any(axis=0))
    lengths = [len(matrix) for matrix in matrices]
    first_rows = np.cumsum([0, *lengths[:-1]])
    candidate_values = np.concatenate([matrix[:, candidates] for matrix in matrices])
    for column, values in zip(candidates.tolist(), candidate_values.T, strict=True):
        if np.array_equal(np.repeat(values[first_rows], lengths), values):  # It has one value for each clip.
            values, row_labels = values[first_rows], np.asarray(labels)
        else:
            row_labels = np.repeat(labels, lengths)
        if len(values) < MIN_COUNTER_LENGTH or len(np.unique(values)) < len(values):
            continue
        if is_counter(values.astype(float)):
            yield column, "certain"
        elif may_be_identifier(values.astype(float), row_labels):
            yield column, "possible"


def is_counter(values: Array) -> bool:
    """Whether distinct values are evenly spaced, or are whole numbers with only a few gaps, in any order."""
    gaps = np.diff(np.sort(values))
    if np.allclose(gaps, gaps[0], rtol=1e-3, atol=0):
        return True
    return bool(len(values) >= MIN_DENSE_LENGTH and (values == values.round()).all() and gaps.mean() < 3)


def may_be_identifier(values: Array, labels: Array) -> bool:
    """Whether distinct values follow the file's order, or are whole numbers that sort the classes perfectly."""
    if len(values) < MIN_SORTED_LENGTH:
        return False
    steps = np.diff(values)
    if (steps > 0).all() or (steps < 0).all():
        return True
    sorted_labels = labels[np.argsort(values)]
    run_count = 1 + np.count_nonzero(sorted_labels[1:] != sorted_labels[:-1])
    class_count = len(np.unique(labels))
    return bool((values == values.round()).all() and run_count == class_count and 3 <= class_count <= len(values) / 2)


def find_columns_that_encode(
    fact: Literal["label", "subject"], matrices: Mapping[str, Array], clips: Sequence[ClipInfo]
) -> list[int]:
    """Find the columns that are constant within each class or subject and differ between them, as one-hot labels do."""
    groups = list(group_by(clips, attrgetter(fact)).values())
    groups = [group for group in groups if len(group) > 1]  # Any measurement is constant within one clip.
    if len(groups) < 2:
        return []
    group_values = np.array([matrices[group[0].name][0] for group in groups])
    is_code = (group_values != group_values[0]).any(axis=0)
    for group, first_row in zip(groups, group_values, strict=True):
        for clip in group:
            is_code &= (matrices[clip.name] == first_row).all(axis=0)
            if not is_code.any():
                return []
    columns: list[int] = np.flatnonzero(is_code).tolist()
    if len(np.unique(group_values[:, columns], axis=0)) == len(groups):
        return columns
    if fact == "subject":  # What several people share, such as their sex, may be a feature.
        return []
    repeats = np.array([len(group) - 1 for group in groups])
    return [column for column in columns if count_marked(group_values[:, column], repeats) >= MIN_REPEATS]


def count_marked(values: Array, weights: Array) -> int:
    """The total weight of all the values but the most common one."""
    totals = np.bincount(np.unique(values, return_inverse=True)[1], weights)
    return int(totals.sum() - totals.max())
