"""Features on disk, read a block at a time so that memory does not grow with the dataset."""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError

BLOCK_BYTES = 32 * 2**20


@dataclass(frozen=True, eq=False)
class Rows:
    """A read-only float32 matrix on disk, with a row for each window.

    A transform with ``blocks=True`` is fitted on one. Indexing selects rows without reading them, `blocks` reads them
    a part at a time, and ``np.asarray(rows)`` reads all of them.

    Examples
    --------
    >>> def mean_row(rows):
    ...     return sum(block.sum(axis=0) for block in rows.blocks()) / len(rows)
    """

    path: Path
    starts: Array
    """For each window, the position in the file of its first step."""
    steps: Array
    """For each window, its number of steps. A vector is one step."""
    width: int
    """The number of features in a step."""
    length: int
    """The number of steps that are joined into a row. A window with another number is resampled."""

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns."""
        return len(self), self.length * self.width

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: slice | Array) -> "Rows":
        """Select rows without reading them."""
        return replace(self, starts=self.starts[index], steps=self.steps[index])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if (self.steps == self.length).all():
            matrix = self.read_steps()
        else:
            matrix = np.stack([resample(self[row : row + 1].read_steps(), self.length) for row in range(len(self))])
        return np.asarray(matrix.reshape(self.shape), dtype)

    def slices(self, max_rows: int = 2048) -> list[slice]:
        """Divide the rows into equal parts of at most 32 MiB and `max_rows`."""
        longest = max(self.length, int(self.steps.max(initial=0)))
        size = max(1, min(BLOCK_BYTES // (4 * longest * self.width), max_rows))
        bounds = np.linspace(0, len(self), -(-len(self) // size) + 1).round().astype(int).tolist()
        return list(map(slice, bounds, bounds[1:]))

    def blocks(self) -> Iterator[Array]:
        """Read the matrix in the parts that `slices` gives."""
        return (np.asarray(self[part]) for part in self.slices())

    def sequences(self) -> list[Array]:
        """Read each window as a `(T, D)` array."""
        return np.split(self.read_steps(), np.cumsum(self.steps)[:-1]) if len(self) else []

    def stacked(self) -> "Rows":
        """Return the same data with a row for each step."""
        starts = np.repeat(self.starts - np.cumsum(self.steps) + self.steps, self.steps) + np.arange(self.steps.sum())
        return Rows(self.path, starts, np.ones_like(starts), self.width, 1)

    def read_steps(self) -> Array:
        """Read the steps of all the windows as one `(steps, width)` matrix."""
        offsets = np.concatenate([[0], np.cumsum(self.steps)])
        matrix = np.empty((offsets[-1], self.width), np.float32)
        if not len(self):
            return matrix
        # Each run of consecutive windows is one read. The pages of a memory map would count as the process's memory.
        run_starts = [0, *np.flatnonzero(self.starts[1:] != (self.starts + self.steps)[:-1]) + 1]
        step_bytes, buffer = 4 * self.width, matrix.data.cast("B")
        file_positions = (self.starts[run_starts] * step_bytes).tolist()
        buffer_bounds = (offsets[[*run_starts, -1]] * step_bytes).tolist()
        with self.path.open("rb", buffering=0) as file:
            for file_position, (filled, stop) in zip(file_positions, pairwise(buffer_bounds), strict=True):
                file.seek(file_position)
                while filled < stop:
                    byte_count = file.readinto(buffer[filled:stop])
                    if not byte_count:
                        raise InputError(f"{self.path} was cut short during the run")
                    filled += byte_count
        return matrix


def resample(sequence: Array, length: int) -> Array:
    """Stretch `(T, D)` to `(length, D)` by linear interpolation."""
    times = np.linspace(0, len(sequence) - 1, length)
    fraction = (times % 1).astype(np.float32)[:, None]
    return np.asarray(sequence[times.astype(int)] * (1 - fraction) + sequence[np.ceil(times).astype(int)] * fraction)


def write_rows(folder: Path, windows: Iterable[Array]) -> Rows:
    """Write the features of windows, each a vector or `(T, D)` with the same `D`, to a new file in a folder."""
    path = folder / f"{uuid.uuid4().hex}.rows"
    lengths, width = [], 1
    try:
        with path.open("wb", buffering=2**18) as file:
            for window in windows:
                width = window.shape[-1]
                lengths.append(window.size // width)
                file.write(np.ascontiguousarray(window, np.float32).data)
    except OSError as error:
        raise InputError(f"cannot write features to {folder}: {error.strerror}") from None
    steps = np.array(lengths, int)
    return Rows(path, np.cumsum(steps) - steps, steps, width, max(lengths, default=1))
