"""Decoded masks, kept compact in the cache under the digest of their content."""

import hashlib
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike
from zlib_ng import zlib_ng

from benchbox.core.arrays import Masks, box
from benchbox.core.clips import Clip, Dataset, no_frames
from benchbox.core.errors import InputError
from benchbox.datasets import copies
from benchbox.datasets.read_settings import Shade
from benchbox.datasets.where import ClipSelector, select_all
from benchbox.runtime import cache
from benchbox.runtime.provenance import harness_digest


@dataclass(frozen=True)
class StoredClip:
    """A clip's masks in the store. Calling it loads them, so it serves as `Clip.load`."""

    digest: str
    poses: bytes
    """What copies of the clip share."""
    shape: tuple[int, int, int]
    box: tuple[int, int, int, int]
    """Top, bottom, left and right of all that is not background."""
    blank: int
    """How many frames hold no silhouette."""
    path: str
    breaks: tuple[int, ...] = ()
    """As in `Clip`."""

    def __call__(self) -> Masks:
        top, bottom, left, right = self.box
        masks = np.zeros(self.shape, bool)
        masks[:, top:bottom, left:right] = self.inside()
        return masks

    @property
    def usable(self) -> int:
        return self.shape[0] - self.blank

    def inside(self) -> Masks:
        """The masks within `box` alone."""
        content = cache.read(Path(self.path))
        if content is None:
            raise InputError(
                f"cannot read {self.path}: the cache was cleared during the run, or a worker cannot see it"
            )
        top, bottom, left, right = self.box
        shape = self.shape[0], bottom - top, right - left
        bits = np.frombuffer(zlib_ng.decompress(content), np.uint8)
        return np.unpackbits(bits, count=shape[0] * shape[1] * shape[2]).reshape(shape).view(bool)


def store_masks(frames: ArrayLike) -> StoredClip:
    masks = np.asarray(frames)
    if masks.ndim != 3:
        raise InputError(f"masks must have the shape (T, H, W), not {masks.shape}")
    masks = masks.astype(bool, copy=False)
    return store_cropped_masks(masks, (0, 0), (masks.shape[1], masks.shape[2]))


def store_cropped_masks(masks: Masks, top_left: tuple[int, int], frame_size: tuple[int, int]) -> StoredClip:
    """Store `(T, h, w)` masks that were cut out of larger frames at `top_left`, as if the frames were whole."""
    rows, columns = box(masks)
    inside = np.ascontiguousarray(masks[:, rows, columns])
    top, left = map(int, top_left) if inside.size else (0, 0)
    bounds = top + rows.start, top + rows.stop, left + columns.start, left + columns.stop
    usable = inside.any(axis=(1, 2))
    length, height, width = len(masks), *map(int, frame_size)
    bits = np.packbits(inside).tobytes()
    digest = hashlib.sha256(repr(((length, height, width), bounds)).encode() + bits).hexdigest()[:32]
    path = cache.entry_path("masks", digest)
    cache.write(path, zlib_ng.compress(bits, 1))
    poses = copies.poses(inside if usable.all() else inside[usable]) if usable.any() else b""
    return StoredClip(digest, poses, (length, height, width), bounds, length - int(usable.sum()), str(path))


def usual_foreground(masks: Iterable[StoredClip]) -> Shade | None:
    return None


def ensure_stored(clip: Clip) -> StoredClip:
    """The clip's masks in the store, decoding them unless they are there."""
    return clip.load if isinstance(clip.load, StoredClip) else store_masks(clip.load())


def cached_decode(
    what: Any, sources: Iterable[str], decode: Callable[[ClipSelector], Dataset], selected: ClipSelector = select_all
) -> Dataset:
    """Decode each clip of a built-in dataset when it is first selected, and again when what it depends on changes.

    `what` holds the loader's name and parameters as plain values; `sources` are all the files that `decode` reads.
    `decode` lists every clip, stores at least those that it is asked for, and says the same whichever they are.
    """
    stamps = hashlib.sha256()
    for source in sources:
        status = os.stat(source)  # noqa: PTH116 (a million files may pass here)
        stamps.update(repr((source, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    index = cache.entry_path(
        "datasets", cache.digest_key(what, stamps.hexdigest(), harness_digest(), str(cache.folder()))
    )
    at_hand = {}
    if (content := cache.read(index)) is not None:
        dataset = from_index(content)
        lost = {clip.name for clip in dataset.clips if selected(clip) and not is_stored(clip)}
        if not lost:
            return dataset
        at_hand = {clip.name: clip.load for clip in dataset.clips if clip.name not in lost}
    dataset = decode(lambda clip: selected(clip) and clip.name not in at_hand)
    clips = [
        replace(clip, load=at_hand[clip.name]) if clip.load is no_frames and clip.name in at_hand else clip
        for clip in dataset.clips
    ]
    dataset = replace(dataset, clips=clips)
    cache.write(index, msgspec.msgpack.encode(dataset, enc_hook=lambda _: None))  # `no_frames` is written as None.
    return dataset


def is_stored(clip: Clip) -> bool:
    return isinstance(clip.load, StoredClip) and cache.read(Path(clip.load.path)) is not None


def from_index(content: memoryview) -> Dataset:
    def restored(fields: dict[str, Any]) -> Clip:
        load = fields.pop("load")
        breaks = tuple(fields.pop("breaks"))
        return Clip(**fields, load=msgspec.convert(load, StoredClip) if load else no_frames, breaks=breaks)

    fields = msgspec.msgpack.decode(content)
    clips, absent = (list(map(restored, fields.pop(part))) for part in ("clips", "absent"))
    return Dataset(clips, absent=absent, **fields)
