"""The array types that plugins exchange, and where in the frame their silhouettes are."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
"""A NumPy array of any type."""
Masks: TypeAlias = NDArray[np.bool_]
"""One silhouette `(H, W)`, or silhouettes over time `(T, H, W)`."""
Span: TypeAlias = tuple[int, int]
"""The frames of a window, as in `masks[start:stop]`."""
Form: TypeAlias = Literal["vector", "sequence", "set"]
"""What a window's features are: `(D,)`, `(T, D)` in order of time, or `(N, D)` in no order."""

MARGIN = 2
"""The number of background pixels around the masks that a descriptor gets."""
MIN_TRAVEL_SPEED = 0.005
"""The speed, in body heights per frame, below which a person counts as staying in place."""


def box(masks: Masks) -> tuple[slice, slice]:
    """Find the bounding box of a silhouette, or of all the silhouettes of a clip.

    Parameters
    ----------
    masks : ndarray of bool, of shape (H, W) or (T, H, W)

    Returns
    -------
    rows, columns : slice
        They are empty if there is no silhouette.

    Examples
    --------
    >>> benchbox.box(np.array([[False, False], [False, True]]))
    (slice(1, 2, None), slice(1, 2, None))
    """
    union: Any = masks.any(axis=0) if masks.ndim == 3 else masks
    rows, columns = union.any(axis=1).nonzero()[0], union.any(axis=0).nonzero()[0]
    if not len(rows):
        return slice(0, 0), slice(0, 0)
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)


def crop(masks: Masks, margin: int = MARGIN) -> Masks:
    """Crop masks to their common bounding box, and surround it with background.

    Parameters
    ----------
    masks : ndarray of bool, of shape (H, W) or (T, H, W)
    margin : int, default 2
        The number of background pixels on each side. They are added even where a silhouette touches the frame.

    Returns
    -------
    ndarray of bool
        A read-only copy.

    Examples
    --------
    >>> benchbox.crop(np.ones((3, 5), bool)).shape
    (7, 9)
    """
    inside = masks[(..., *box(masks))]
    *frames, height, width = inside.shape
    cropped = np.zeros((*frames, height + 2 * margin, width + 2 * margin), bool)
    cropped[..., margin : margin + height, margin : margin + width] = inside
    cropped.flags.writeable = False
    return cropped


def heading(masks: Masks) -> int:
    """Find the direction in which a person travels across the frame.

    Parameters
    ----------
    masks : ndarray of bool, of shape (T, H, W)
        No frame may be blank.

    Returns
    -------
    int
        -1 for left, 1 for right, and 0 for a person who stays in place.

    Examples
    --------
    >>> benchbox.heading(np.eye(5, dtype=bool).reshape(5, 1, 5))
    1
    """
    if len(masks) < 2:
        return 0
    inside = masks[(slice(None), *box(masks))]
    column_sums = inside.sum(axis=1, dtype=np.uint16)
    centres = column_sums @ np.arange(column_sums.shape[1], dtype=float) / column_sums.sum(axis=1)
    lag = len(masks) // 2
    speed = np.median(centres[lag:] - centres[:-lag]) / lag
    if abs(speed) <= MIN_TRAVEL_SPEED or abs(speed) <= MIN_TRAVEL_SPEED * np.median(inside.any(axis=2).sum(axis=1)):
        return 0
    return 1 if speed > 0 else -1
