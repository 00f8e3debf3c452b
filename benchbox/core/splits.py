"""The splits that a protocol makes of a dataset's clips."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, cast

import numpy as np
from msgspec import Struct

from benchbox.core.arrays import Array
from benchbox.core.clips import ClipInfo

Unit: TypeAlias = Literal["subject", "label", "recording"]


class Split(Struct, frozen=True):
    """One division of a dataset into training and test clips, given by their positions in the list of clips.

    Parameters
    ----------
    name : str
        The name under which results list the split.
    fit : tuple of int
        The clips on which transforms and trained descriptors are fitted.
    gallery : tuple of int
        The clips on which the classifier is trained.
    probe : tuple of int
        The test clips.

    Examples
    --------
    >>> benchbox.Split("first", fit=(0, 1), gallery=(0, 1), probe=(2,)).probe
    (2,)
    """

    name: str
    fit: tuple[int, ...]
    gallery: tuple[int, ...]
    probe: tuple[int, ...]

    @classmethod
    def apart(
        cls, clips: Sequence[ClipInfo], name: str, fit: Iterable[int], gallery: Iterable[int], probe: Sequence[int]
    ) -> "Split":
        """Make a split, and remove from `fit` and `gallery` every clip that shares a recording with a probe.

        Parameters
        ----------
        clips : sequence of ClipInfo
            All the clips of the dataset.
        name : str
            The name of the split.
        fit, gallery, probe : iterable of int
            Positions in `clips`.

        Returns
        -------
        Split
            A split that has no recording on both sides.
        """
        probe_recordings = {clips[position].recording for position in probe}
        fit = tuple(position for position in fit if clips[position].recording not in probe_recordings)
        gallery = tuple(position for position in gallery if clips[position].recording not in probe_recordings)
        return cls(name, fit, gallery, tuple(probe))

    @classmethod
    def leaving_out(cls, name: str, clip_count: int, excluded: Iterable[int], probe: Sequence[int]) -> "Split":
        """Make a split that trains on all the clips except the excluded ones, without listing those clips."""
        training = cast(tuple[int, ...], AllClipsExcept(clip_count, tuple(sorted(excluded))))
        return cls(name, training, training, tuple(probe))

    def within(self, positions: Sequence[int]) -> "Split":
        """Translate a split of some selected clips into a split of all the clips, given the selection's positions."""
        positions = tuple(positions)
        fit, gallery, probe = (
            tuple(positions[index] for index in part) for part in (self.fit, self.gallery, self.probe)
        )
        return Split(self.name, fit, gallery, probe)

    def with_tuples(self) -> "Split":
        """Return the same split with every position listed as a plain integer."""
        fit = tuple(map(int, self.fit))
        gallery = fit if self.gallery is self.fit else tuple(map(int, self.gallery))
        return Split(str(self.name), fit, gallery, tuple(map(int, self.probe)))


@dataclass(frozen=True)
class AllClipsExcept(Sequence[int]):
    """The positions from 0 to `clip_count - 1`, without the `excluded` ones, which are in rising order.

    It stands in for a tuple. Leaving out each of n clips in turn would otherwise list n x n positions.
    """

    clip_count: int
    excluded: tuple[int, ...]

    def __len__(self) -> int:
        return self.clip_count - len(self.excluded)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.delete(np.arange(self.clip_count, dtype=dtype), np.array(self.excluded, int))

    def __iter__(self) -> Iterator[int]:
        return itertools.filterfalse(set(self.excluded).__contains__, range(self.clip_count))

    def __contains__(self, position: object) -> bool:
        return position in range(self.clip_count) and position not in self.excluded

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index].tolist()

    def __add__(self, other: Sequence[int]) -> tuple[int, ...]:
        return (*self, *other)

    def __radd__(self, other: Sequence[int]) -> tuple[int, ...]:
        return (*other, *self)


def positions_in_any(position_lists: Iterable[Sequence[int]]) -> set[int]:
    """Return the union of several lists of clip positions, such as the galleries of all the splits."""
    listed: set[int] = set()
    complements = []
    for positions in position_lists:
        if isinstance(positions, AllClipsExcept):
            complements.append(positions)
        else:
            listed.update(positions)
    if complements:
        always_excluded = set(complements[0].excluded).intersection(*(other.excluded for other in complements[1:]))
        listed.update(set(range(complements[0].clip_count)) - always_excluded)
    return listed
