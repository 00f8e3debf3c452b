"""Run-length encoding of silhouettes. Work on runs grows with the length of the outline, and not with the area."""

from typing import NamedTuple

import numpy as np

from benchbox import Array, Masks


class RunLengths(NamedTuple):
    """The horizontal runs of pixels in a clip's silhouettes.

    Run `n` is `mask[y[n], left[n] : right[n]]`. Frame `t` has the runs from `frame_starts[t]` up to
    `frame_starts[t + 1]`, from top to bottom.
    """

    y: Array
    left: Array
    right: Array
    frame_starts: Array

    def sum_per_frame(self, run_values: Array) -> Array:
        """Sum one value for each run into one value for each frame."""
        return np.add.reduceat(run_values, self.frame_starts[:-1], axis=-1)

    def repeat_per_run(self, frame_values: Array) -> Array:
        """Repeat one value for each frame into one value for each run."""
        return frame_values.repeat(np.diff(self.frame_starts))

    def areas(self) -> Array:
        """Return the number of pixels in each frame."""
        return self.sum_per_frame(self.right - self.left)

    def centroids(self) -> Array:
        """Return the mean row and column of each frame's pixels, as `(T, 2)`."""
        lengths = self.right - self.left
        middles = (self.left + self.right - 1) / 2
        sums = np.column_stack([self.sum_per_frame(lengths * self.y), self.sum_per_frame(lengths * middles)])
        return np.asarray(sums / self.sum_per_frame(lengths)[:, None])

    def boxes(self) -> Array:
        """Return each frame's bounding box `(top, bottom, left, right)`, as in `mask[top:bottom, left:right]`."""
        first_runs, last_runs = self.frame_starts[:-1], self.frame_starts[1:] - 1
        left, right = np.minimum.reduceat(self.left, first_runs), np.maximum.reduceat(self.right, first_runs)
        return np.column_stack([self.y[first_runs], self.y[last_runs] + 1, left, right])

    def select(self, is_kept: Array) -> "RunLengths":
        """Return the runs for which `is_kept` is true. Every frame must keep at least one."""
        frame_starts = np.flatnonzero(is_kept).searchsorted(self.frame_starts)
        return RunLengths(self.y[is_kept], self.left[is_kept], self.right[is_kept], frame_starts)

    def image_shape(self) -> tuple[int, int]:
        """Return the height and width of an image that holds any frame, with background below it and to its right."""
        return int(self.y.max()) + 2, int(self.right.max()) + 1

    def moved_to_corner(self, margin: int = 2) -> "RunLengths":
        """Move each frame so that its bounding box starts at row `margin` and column `margin`."""
        top, _, left, _ = self.boxes().T
        y_shift, x_shift = self.repeat_per_run(margin - top), self.repeat_per_run(margin - left)
        return RunLengths(self.y + y_shift, self.left + x_shift, self.right + x_shift, self.frame_starts)


def encode_run_lengths(masks: Masks) -> RunLengths:
    """Find the runs in `(T, H, W)` masks. Each mask needs a margin of background, and none may be blank."""
    frame_count, height, width = masks.shape
    changes = value_change_indices(masks)
    run_starts, run_stops = changes[::2], changes[1::2]
    stacked_rows = run_starts // width  # These count on through all the frames.
    frame_starts = stacked_rows.searchsorted(np.arange(frame_count + 1) * height)
    y = stacked_rows - stacked_rows // height * height
    return RunLengths(y, run_starts - stacked_rows * width, run_stops - stacked_rows * width, frame_starts)


def value_change_indices(masks: Masks) -> Array:
    """Return the flat indices of the pixels that differ from the pixel before them."""
    packed = np.packbits(masks)  # This lets the search skip eight pixels at a time.
    changes: Array = packed ^ (packed >> 1)
    changes[1:] ^= packed[:-1] * np.uint8(128)  # The first pixel of a byte follows the last pixel of the byte before.
    changed_bytes = np.flatnonzero(changes != 0)
    changed_bits = np.flatnonzero(np.unpackbits(changes[changed_bytes]).view(bool))
    return np.asarray(8 * changed_bytes[changed_bits >> 3] + (changed_bits & 7))
