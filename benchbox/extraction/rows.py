"""Features on disk, read a block at a time so that memory does not follow the dataset."""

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
    """A read-only float32 matrix on disk, with a row per window. `np.asarray(rows)` reads all of it.

    A window is stored as `steps` vectors of `width`; its row is those joined, resampled to `length` steps if need be.
    """

    path: Path
    starts: Array
    steps: Array
    width: int
    length: int

    @property
    def shape(self) -> tuple[int, int]:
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

    def slices(self, most: int = 2048) -> list[slice]:
        """Equal parts that each fit in a block of memory."""
        longest = max(self.length, int(self.steps.max(initial=0)))
        size = max(1, min(BLOCK_BYTES // (4 * longest * self.width), most))
        bounds = np.linspace(0, len(self), -(-len(self) // size) + 1).round().astype(int).tolist()
        return list(map(slice, bounds, bounds[1:]))

    def blocks(self) -> Iterator[Array]:
        """Read the matrix in the parts that `slices` gives."""
        return (np.asarray(self[part]) for part in self.slices())

    def sequences(self) -> list[Array]:
        """Read each window as `(T, D)`."""
        return np.split(self.read_steps(), np.cumsum(self.steps)[:-1]) if len(self) else []

    def stacked(self) -> "Rows":
        """The same data with a row per step."""
        starts = np.repeat(self.starts - np.cumsum(self.steps) + self.steps, self.steps) + np.arange(self.steps.sum())
        return Rows(self.path, starts, np.ones_like(starts), self.width, 1)

    def read_steps(self) -> Array:
        # Plain reads, not a memory map: mapped pages would count as the process's memory.
        offsets = np.concatenate([[0], np.cumsum(self.steps)])
        out = np.empty((offsets[-1], self.width), np.float32)
        breaks = np.flatnonzero(self.starts[1:] != (self.starts + self.steps)[:-1]) + 1
        if not len(self):
            return out
        size, memory = 4 * self.width, out.data.cast("B")
        sources, bounds = (self.starts[[0, *breaks]] * size).tolist(), (offsets[[0, *breaks, -1]] * size).tolist()
        with self.path.open("rb", buffering=0) as file:
            for source, (done, stop) in zip(sources, pairwise(bounds), strict=True):
                file.seek(source)
                while done < stop:
                    if not (count := file.readinto(memory[done:stop])):
                        raise InputError(f"{self.path} was cut short during the run")
                    done += count
        return out


def resample(sequence: Array, length: int) -> Array:
    """Stretch `(T, D)` to `(length, D)` by linear interpolation."""
    at = np.linspace(0, len(sequence) - 1, length)
    part = (at % 1).astype(np.float32)[:, None]
    return np.asarray(sequence[at.astype(int)] * (1 - part) + sequence[np.ceil(at).astype(int)] * part)


def write_rows(folder: Path, windows: Iterable[Array]) -> Rows:
    """Stream windows, each a vector or `(T, D)` with one `D`, into a new file."""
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
