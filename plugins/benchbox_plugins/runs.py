"""Silhouettes as runs of pixels along their rows, so that work on them follows the outline and not the area."""

from typing import NamedTuple

import numpy as np

from benchbox import Array, Masks


class Runs(NamedTuple):
    """Run `n` is `mask[y[n], left[n] : right[n]]`. Frame `t` has runs `starts[t]` to `starts[t + 1]`, top first."""

    y: Array
    left: Array
    right: Array
    starts: Array

    def total(self, values: Array) -> Array:
        """Each frame's sum of a value per run."""
        return np.add.reduceat(values, self.starts[:-1], axis=-1)

    def each(self, values: Array) -> Array:
        """A value per frame, repeated for each of its runs."""
        return values.repeat(np.diff(self.starts))

    def areas(self) -> Array:
        return self.total(self.right - self.left)

    def about_centroids(self) -> tuple[Array, Array]:
        """The x and y of each run's middle, from its frame's centroid."""
        lengths, areas, x = self.right - self.left, self.areas(), (self.left + self.right) / 2
        return x - self.each(self.total(lengths * x) / areas), self.y - self.each(self.total(lengths * self.y) / areas)

    def shape(self) -> tuple[int, int]:
        """The height and width of an image that holds any frame, with background below it and to its right."""
        return int(self.y.max()) + 2, int(self.right.max()) + 1

    def cropped(self, margin: int = 2) -> "Runs":
        """Each frame moved so that its box starts at `(margin, margin)`."""
        down, right = (margin - self.each(np.minimum.reduceat(at, self.starts[:-1])) for at in (self.y, self.left))
        return Runs(self.y + down, self.left + right, self.right + right, self.starts)


def runs_of(masks: Masks) -> Runs:
    """The masks need a margin of background, and none may be blank."""
    length, height, width = masks.shape
    ends = changes(masks)
    lines = ends[::2] // width
    starts = lines.searchsorted(np.arange(length + 1) * height)
    return Runs(lines - lines // height * height, ends[::2] - lines * width, ends[1::2] - lines * width, starts)


def changes(masks: Masks) -> Array:
    """The flat indices of the pixels that differ from the one before. Packed, they are searched eight at a time."""
    octets = np.packbits(masks)
    flips: Array = octets ^ octets >> 1
    flips[1:] ^= octets[:-1] * np.uint8(128)
    busy = np.flatnonzero(flips != 0)
    bits = np.flatnonzero(np.unpackbits(flips[busy]).view(bool))
    return np.asarray(8 * busy[bits >> 3] + (bits & 7))
