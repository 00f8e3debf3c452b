"""Finding clips that are copies of each other, also if mirrored, shifted, padded or trimmed."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from benchbox.core.arrays import Array, Masks
from benchbox.core.grouping import connected_components

SHARED_POSES = 4
"""How many different poses two clips must share to be copies. Fewer may be a pose at rest."""
SMALLEST_POSE = 32
"""Pixels. Smaller patches recur by chance."""
SCRAMBLED = np.frombuffer(bytes(8) + hashlib.shake_128().digest(8 * 255), np.uint64)
"""An arbitrary number for each count of pixels, and 0 for none."""
BASE = np.uint64(0x9E3779B97F4A7C15)
INVERSE = np.uint64(pow(int(BASE), -1, 2**64))
ROBOFLOW_NAME = re.compile(r"([^/\\]+)\.rf\.[0-9A-Za-z]+")


def roboflow_original(name: str) -> str | None:
    """The name of the image that Roboflow made `NAME.rf.HASH` from, or None for any other name or path."""
    match = ROBOFLOW_NAME.search(name)
    return match[1] if match else None


def poses(masks: Masks) -> bytes:
    """A 64-bit hash of each different pose in a clip that is cropped to its box and has no blank frame.

    A clip of too few poses has hashes of the whole instead, which only a whole copy shares.
    """
    pixels = masks.view(np.uint8)
    columns, rows = np.einsum("tyx->tx", pixels), np.einsum("tyx->ty", pixels)  # Counts wrap round at 256.
    hashes = profile_hash(columns) + profile_hash(columns[:, ::-1]) + 3 * profile_hash(rows)
    distinct = np.unique(hashes[rows.sum(axis=1) >= SMALLEST_POSE])
    if len(distinct) >= SHARED_POSES:
        return distinct.tobytes()
    whole = min(np.packbits(masks).tobytes(), np.packbits(masks[..., ::-1]).tobytes())
    return hashlib.shake_128(repr(masks.shape).encode() + whole).digest(8 * SHARED_POSES)


def profile_hash(counts: Array) -> Array:
    """A polynomial hash of each frame's counts that does not depend on how many zeros lead them."""
    powers = BASE ** np.arange(counts.shape[1], dtype=np.uint64)
    leading = (counts > 0).argmax(axis=1).astype(np.uint64)
    return np.asarray(SCRAMBLED.take(counts) @ powers * INVERSE**leading)


def group_copies(clips: Sequence[bytes]) -> list[int]:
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
    return connected_components(keys)
