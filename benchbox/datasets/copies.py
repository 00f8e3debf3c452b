"""Finding clips and shapes that are copies of each other.

A copy may be shifted, padded, trimmed, flipped, turned by right angles, or enlarged by a whole factor.
"""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from benchbox.core.arrays import Array, Masks
from benchbox.core.grouping import connected_components

MIN_SHARED_POSES = 4
"""How many different poses two clips must share to be copies. Fewer may be a pose at rest."""
MIN_POSE_PIXELS = 32
"""Smaller patches recur by chance."""
HASH_BYTES = 8
RANDOM_NUMBER_BY_COUNT = np.frombuffer(bytes(HASH_BYTES) + hashlib.shake_128().digest(HASH_BYTES * 255), np.uint64)
"""An arbitrary number for each count of pixels, and 0 for a count of 0."""
HASH_BASE = np.uint64(0x9E3779B97F4A7C15)
INVERSE_HASH_BASE = np.uint64(pow(int(HASH_BASE), -1, 2**64))
ROBOFLOW_NAME = re.compile(r"([^/\\]+)\.rf\.[0-9A-Za-z]+")


def roboflow_original(name: str) -> str | None:
    """The name of the image that Roboflow made `NAME.rf.HASH` from, or None for any other name or path."""
    match = ROBOFLOW_NAME.search(name)
    return match[1] if match else None


def hash_poses(masks: Masks) -> bytes:
    """A 64-bit hash of each different pose in a clip that is cropped to its box and has no blank frame.

    A still shape, or a clip of too few poses, has hashes of the whole instead, which only a whole copy shares.
    """
    masks = undo_enlargement(masks)
    if len(masks) >= MIN_SHARED_POSES:
        pixels = masks.view(np.uint8)
        column_counts, row_counts = np.einsum("tyx->tx", pixels), np.einsum("tyx->ty", pixels)  # They wrap at 256.
        # Flips and quarter turns only permute these four profiles, so their sum stays the same.
        profiles = column_counts, column_counts[:, ::-1], row_counts, row_counts[:, ::-1]
        hashes = np.sum([hash_profiles(profile) for profile in profiles], axis=0)
        distinct_hashes = np.unique(hashes[row_counts.sum(axis=1) >= MIN_POSE_PIXELS])
        if len(distinct_hashes) >= MIN_SHARED_POSES:
            return distinct_hashes.tobytes()
    return hashlib.shake_128(canonical_bytes(masks)).digest(HASH_BYTES * MIN_SHARED_POSES)


def undo_enlargement(masks: Masks) -> Masks:
    """The smallest masks that give these when each pixel is enlarged to a square. They must be cropped to their box.

    Plain rectangles of all sizes would shrink to the same few pixels without being copies, so they stay as they are.
    """
    factor = math.gcd(*masks.shape[1:])
    # One frame is usually enough to rule out every factor.
    for frames in (masks[:1], masks):
        if factor == 1:
            return masks
        changed_rows = np.flatnonzero((frames[:, 1:] != frames[:, :-1]).any(axis=(0, 2))) + 1
        changed_columns = np.flatnonzero((frames[..., 1:] != frames[..., :-1]).any(axis=(0, 1))) + 1
        factor = math.gcd(factor, *changed_rows.tolist(), *changed_columns.tolist())
    reduced = np.ascontiguousarray(masks[:, ::factor, ::factor])
    return reduced if reduced[0].size >= MIN_POSE_PIXELS else masks


def canonical_bytes(masks: Masks) -> bytes:
    """Bytes that are the same for the masks and for all their flips and quarter turns, and for nothing else."""
    if masks.all():  # A tall and a wide rectangle match by chance, so only equal rectangles are copies.
        return repr(("rectangle", masks.shape)).encode()
    height, width = masks.shape[1:]
    candidates = []
    for turned in [masks] * (height <= width) + [masks.swapaxes(1, 2)] * (width <= height):
        for flipped in (turned, turned[..., ::-1]):
            packed_rows = np.packbits(np.ascontiguousarray(flipped), axis=2)
            candidates += [packed_rows.tobytes(), packed_rows[:, ::-1].tobytes()]
    return repr((len(masks), *sorted((height, width)))).encode() + min(candidates)


def hash_profiles(counts: Array) -> Array:
    """A polynomial hash of each frame's pixel counts, which does not depend on how many zeros lead them."""
    powers = HASH_BASE ** np.arange(counts.shape[1], dtype=np.uint64)
    leading_zeros = (counts > 0).argmax(axis=1).astype(np.uint64)
    return np.asarray(RANDOM_NUMBER_BY_COUNT.take(counts) @ powers * INVERSE_HASH_BASE**leading_zeros)


def group_copies(pose_hashes: Sequence[bytes]) -> list[int]:
    """From each clip's `hash_poses`, a number that the clip shares with its copies and with no other clip."""
    hashes = np.frombuffer(b"".join(pose_hashes), np.uint64)
    clip_of_hash = np.repeat(np.arange(len(pose_hashes)), [len(packed) // HASH_BYTES for packed in pose_hashes])
    links = [[clip] for clip in range(len(pose_hashes))]
    if not np.diff(np.sort(hashes)).all():
        _, first_index, pose_of_hash = np.unique(hashes, return_index=True, return_inverse=True)
        earliest_clip = clip_of_hash[first_index][pose_of_hash]
        is_repeat = clip_of_hash != earliest_clip
        shared_poses = Counter(zip(clip_of_hash[is_repeat].tolist(), earliest_clip[is_repeat].tolist(), strict=True))
        for (clip, earlier_clip), count in shared_poses.items():
            if count >= MIN_SHARED_POSES:
                links[clip].append(earlier_clip)
    return connected_components(links)
