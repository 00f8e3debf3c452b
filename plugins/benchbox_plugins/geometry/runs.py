"""Run-length codes: silhouettes as runs of pixels along their rows, so that work follows the outline, not the area."""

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

    def centroids(self) -> Array:
        """The mean row and column of each frame's pixels, as `(T, 2)`."""
        lengths, middles = self.right - self.left, (self.left + self.right - 1) / 2
        sums = np.column_stack([self.total(lengths * self.y), self.total(lengths * middles)])
        return np.asarray(sums / self.total(lengths)[:, None])

    def boxes(self) -> Array:
        """Each frame's `(top, bottom, left, right)`, with its pixels in `mask[top:bottom, left:right]`."""
        first, last = self.starts[:-1], self.starts[1:] - 1
        left, right = np.minimum.reduceat(self.left, first), np.maximum.reduceat(self.right, first)
        return np.column_stack([self.y[first], self.y[last] + 1, left, right])

    def select(self, kept: Array) -> "Runs":
        """The runs for which `kept` is true. Every frame must keep one."""
        return Runs(self.y[kept], self.left[kept], self.right[kept], np.flatnonzero(kept).searchsorted(self.starts))

    def shape(self) -> tuple[int, int]:
        """The height and width of an image that holds any frame, with background below it and to its right."""
        return int(self.y.max()) + 2, int(self.right.max()) + 1

    def cropped(self, margin: int = 2) -> "Runs":
        """Each frame moved so that its box starts at `(margin, margin)`."""
        top, _, left, _ = self.boxes().T
        down, right = self.each(margin - top), self.each(margin - left)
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
    flips: Array = octets ^ (octets >> 1)
    flips[1:] ^= octets[:-1] * np.uint8(128)  # An octet's first pixel follows the last of the one before.
    busy = np.flatnonzero(flips != 0)
    bits = np.flatnonzero(np.unpackbits(flips[busy]).view(bool))
    return np.asarray(8 * busy[bits >> 3] + (bits & 7))
