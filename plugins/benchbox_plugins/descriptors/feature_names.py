"""Building the names of features that lie on a grid."""

import itertools
from collections.abc import Iterable


def numbered_names(prefix: str, count: int) -> list[str]:
    """Return `count` names that are numbered from 1, such as `row1`, `row2` and `row3`."""
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def combine_names(*axes: Iterable[str]) -> list[str]:
    """Join one name from each axis in every possible way. The last axis changes fastest, as in `numpy.ravel`."""
    return ["_".join(parts) for parts in itertools.product(*axes)]
