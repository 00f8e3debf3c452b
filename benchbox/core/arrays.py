"""The array types that plugins exchange, and where in the frame their silhouettes are."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Masks: TypeAlias = NDArray[np.bool_]
"""One silhouette `(H, W)`, or silhouettes over time `(T, H, W)`."""
Span: TypeAlias = tuple[int, int]
"""A window's frames, as `masks[start:stop]`."""
Form: TypeAlias = Literal["vector", "sequence", "set"]
"""What a window's features are: `(D,)`, `(T, D)` in order of time, or `(N, D)` in no order."""

MARGIN = 2
"""Pixels of background around the masks that a descriptor gets."""
TRAVEL = 0.005
"""The speed, in heights per frame, below which a person counts as staying in place."""


def box(masks: Masks) -> tuple[slice, slice]:
    """The rows and columns that hold any of the silhouettes; empty slices if there are none."""
    union: Any = masks.any(axis=0) if masks.ndim == 3 else masks
    rows, columns = union.any(axis=1).nonzero()[0], union.any(axis=0).nonzero()[0]
    if not len(rows):
        return slice(0, 0), slice(0, 0)
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)


def crop(masks: Masks, margin: int = MARGIN) -> Masks:
    """A read-only copy of the silhouettes' common box with a margin of background, also where they touch the frame."""
    inside = masks[(..., *box(masks))]
    *frames, height, width = inside.shape
    cropped = np.zeros((*frames, height + 2 * margin, width + 2 * margin), bool)
    cropped[..., margin : margin + height, margin : margin + width] = inside
    cropped.flags.writeable = False
    return cropped


def heading(masks: Masks) -> int:
    """-1 for a person who travels left, 1 for right, and 0 for one who stays in place. No frame may be blank."""
    if len(masks) < 2:
        return 0
    inside = masks[(slice(None), *box(masks))]
    columns = inside.sum(axis=1, dtype=np.uint16)
    centres = columns @ np.arange(columns.shape[1], dtype=float) / columns.sum(axis=1)
    lag = len(masks) // 2
    speed = np.median(centres[lag:] - centres[:-lag]) / lag
    if abs(speed) <= TRAVEL or abs(speed) <= TRAVEL * np.median(inside.any(axis=2).sum(axis=1)):
        return 0
    return 1 if speed > 0 else -1
