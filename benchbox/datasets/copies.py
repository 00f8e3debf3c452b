"""Finding clips that are copies of each other, also if mirrored, shifted, padded or trimmed."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

from benchbox.core.arrays import Array, Masks
from benchbox.core.grouping import linked

SHARED_POSES = 4
"""How many different poses two clips must share to be copies. Fewer may be a pose at rest."""
SMALLEST_POSE = 32
"""Pixels. Smaller patches recur by chance."""
SCRAMBLED = np.frombuffer(bytes(8) + hashlib.shake_128().digest(8 * 255), np.uint64)
"""An arbitrary number for each count of pixels, and 0 for none."""


def poses(masks: Masks) -> bytes:
    """A 64-bit hash of each different pose in a clip that is cropped to its box and has no blank frame.

    A clip of too few poses has hashes of the whole instead, which only a whole copy shares.
    """
    pixels = masks.view(np.uint8)
    columns, rows = np.einsum("tyx->tx", pixels), np.einsum("tyx->ty", pixels)  # Counts wrap round at 256.
    hashes = profile_hash(columns) + 3 * profile_hash(rows)
    distinct = np.unique(hashes[rows.sum(axis=1) >= SMALLEST_POSE])
    if len(distinct) >= SHARED_POSES:
        return distinct.tobytes()
    whole = min(np.packbits(masks).tobytes(), np.packbits(masks[..., ::-1]).tobytes())
    return hashlib.shake_128(repr(masks.shape).encode() + whole).digest(8 * SHARED_POSES)


def profile_hash(counts: Array) -> Array:
    """A sum over each frame's counts and pairs of neighbouring counts, which neither a shift nor a mirror changes."""
    single = SCRAMBLED.take(counts)
    return np.asarray(single.sum(axis=1) + np.vecdot(single[:, 1:], single[:, :-1]))


def originals(clips: Sequence[bytes]) -> list[int]:
    """From each clip's `poses`, a number that it shares with its copies alone."""
    hashes = np.frombuffer(b"".join(clips), np.uint64)
    owners = np.repeat(np.arange(len(clips)), [len(own) // 8 for own in clips])
    keys = [[clip] for clip in range(len(clips))]
    if not np.diff(np.sort(hashes)).all():
        _, first, pose = np.unique(hashes, return_index=True, return_inverse=True)
        earliest = owners[first][pose]
        repeated = owners != earliest
        for (clip, earlier), count in Counter(zip(owners[repeated], earliest[repeated], strict=True)).items():
            if count >= SHARED_POSES:
                keys[clip].append(earlier)
    return linked(keys)
