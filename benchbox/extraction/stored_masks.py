"""A window's masks as rows of the feature table, for a descriptor that learns from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchbox.core.arrays import Array, Masks
from benchbox.extraction.rows import Rows


def encode(masks: Masks) -> Array:
    """The shape `(T, H, W, 0)`, then each run of pixels as (frame, row, left, right). They need a margin."""
    frames, rows, columns = np.nonzero(masks[..., 1:] != masks[..., :-1])
    runs = np.column_stack([frames[::2], rows[::2], columns[::2] + 1, columns[1::2] + 1])
    return np.vstack([(*masks.shape, 0), runs])


def decode(code: Array) -> Masks:
    (length, height, width, _), (frames, rows, left, right) = code[0].astype(int), code[1:].T.astype(int)
    ends = np.zeros((length, height, width), bool)
    ends[frames, rows, left] = ends[frames, rows, right] = True
    return np.logical_xor.accumulate(ends, axis=2)


@dataclass(frozen=True)
class StoredMasks(Sequence[Masks]):
    """A list of windows' masks, each read from disk when it is asked for."""

    rows: Rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice) or np.ndim(index):
            return StoredMasks(self.rows[index])
        return decode(self.rows[np.array([index])].read_steps())
