"""Splitting a clip at its long gaps. After such a gap, the person may be walking the other way."""

from collections.abc import Sequence

import numpy as np

from benchbox.core.arrays import Array, Masks
from benchbox.core.clips import LONG_GAP


def split_at_long_gaps(masks: Masks, breaks: Sequence[int] = ()) -> list[Array]:
    """Return the numbers of the non-blank frames in each segment between long gaps. `breaks` are as in `Clip`."""
    usable_frames = np.flatnonzero(masks.any(axis=(1, 2)))
    if not len(breaks) and len(usable_frames) == len(masks) > 0:
        return [usable_frames]
    after_blank_gaps = np.flatnonzero(np.diff(usable_frames) > LONG_GAP + 1) + 1
    cuts = sorted({*after_blank_gaps, *np.searchsorted(usable_frames, breaks)})
    return [segment for segment in np.split(usable_frames, cuts) if len(segment)]
