"""The parts of a clip between its long gaps. After one, the person may well be going the other way."""

from collections.abc import Sequence

import numpy as np

from benchbox.core.arrays import Array, Masks
from benchbox.core.clips import LONG_GAP


def split_at_long_gaps(masks: Masks, breaks: Sequence[int] = ()) -> list[Array]:
    """The positions of the frames that are not blank, for each stretch. `breaks` are as in `Clip`."""
    usable = np.flatnonzero(masks.any(axis=(1, 2)))
    after_blanks = np.flatnonzero(np.diff(usable) > LONG_GAP + 1) + 1
    cuts = sorted({*after_blanks, *np.searchsorted(usable, breaks)})
    return [stretch for stretch in np.split(usable, cuts) if len(stretch)]
