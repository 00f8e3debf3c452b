"""Decoded masks, kept compact in the cache under the digest of their content."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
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
class MaskOrigin:
    """How a clip's masks were made from its files. Reports and `benchbox data show` say it."""

    rule: str = ""
    """Which pixels are the silhouette, in words. It is empty if a dataset's loader made the masks itself."""
    guessed_shade: Shade | None = None
    """Whether a still shape was taken to be light or dark, if the user did not say."""
    cleaned: bool = False
    """Whether a margin, a frame or stray marks were removed."""
    footage_path: str = ""
    """The camera footage that the masks were cut out of, if any."""
    first_frame: int = 0
    """Where in that footage the clip starts."""
    partial_body: bool = False
    """Whether background subtraction seems to have missed a part of the person."""


@dataclass(frozen=True)
class StoredClip:
    """A clip's masks in the store. Calling it loads them, so it serves as `Clip.load`."""

    digest: str
    poses: bytes
    """The hashes that the clip shares with its copies."""
    shape: tuple[int, int, int]
    box: tuple[int, int, int, int]
    """Top, bottom, left and right of all that is not background."""
    blank: int
    """How many frames hold no silhouette."""
    path: str
    breaks: tuple[int, ...] = ()
    """The positions of the frames that follow a long gap, as in `Clip`."""
    origin: MaskOrigin = field(default=MaskOrigin(), compare=False)

    def __call__(self) -> Masks:
        top, bottom, left, right = self.box
        masks = np.zeros(self.shape, bool)
        masks[:, top:bottom, left:right] = self.inside()
        return masks

    @property
    def usable(self) -> int:
        """How many frames hold a silhouette."""
        return self.shape[0] - self.blank

    def inside(self) -> Masks:
        """The masks, cropped to `box`."""
        content = cache.read_entry(Path(self.path))
        if content is None:
            raise InputError(
                f"cannot read {self.path}: the cache was cleared during the run, or a worker cannot see it"
            )
        top, bottom, left, right = self.box
        shape = self.shape[0], bottom - top, right - left
        bits = np.frombuffer(zlib_ng.decompress(content), np.uint8)
        return np.unpackbits(bits, count=shape[0] * shape[1] * shape[2]).reshape(shape).view(bool)


def store_masks(frames: ArrayLike) -> StoredClip:
    """Write `(T, H, W)` masks to the cache. Whatever is not zero is the silhouette."""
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
    is_usable = inside.any(axis=(1, 2))
    length, height, width = len(masks), *map(int, frame_size)
    bits = np.packbits(inside).tobytes()
    digest = hashlib.sha256(repr(((length, height, width), bounds)).encode() + bits).hexdigest()[:32]
    path = cache.entry_path("masks", digest)
    cache.write_entry(path, zlib_ng.compress(bits, 1))
    poses = copies.hash_poses(inside if is_usable.all() else inside[is_usable]) if is_usable.any() else b""
    return StoredClip(digest, poses, (length, height, width), bounds, length - int(is_usable.sum()), str(path))


def usual_foreground(masks: Iterable[StoredClip]) -> Shade | None:
    """The shade that nearly all these shapes were guessed to have. A model keeps it for images that leave a doubt."""
    shades = Counter(stored.origin.guessed_shade for stored in masks if stored.origin.guessed_shade)
    return next((shade for shade, count in shades.items() if count >= 0.9 * shades.total()), None)


def ensure_stored(clip: Clip) -> StoredClip:
    """The clip's masks in the store, decoding them unless they are there."""
    return clip.load if isinstance(clip.load, StoredClip) else store_masks(clip.load())


def cached_decode(
    loader_key: Any,
    file_paths: Iterable[str],
    decode: Callable[[ClipSelector], Dataset],
    selected: ClipSelector = select_all,
) -> Dataset:
    """Decode each clip of a dataset when it is first selected, and again when its files or benchbox change.

    `loader_key` holds the loader's name and parameters as plain values. `file_paths` are all the files that `decode`
    reads. `decode` must list every clip, store at least those that it is asked for, and give the same notes whichever
    those are.
    """
    file_stamps = hashlib.sha256()
    for path in file_paths:
        status = os.stat(path)  # noqa: PTH116 (a million files may pass here)
        file_stamps.update(repr((path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    key = cache.digest_key(loader_key, file_stamps.hexdigest(), harness_digest(), str(cache.cache_folder()))
    index_path = cache.entry_path("datasets", key)
    cached_masks = {}
    if (index := cache.read_entry(index_path)) is not None:
        dataset = dataset_from_index(index)
        missing = {clip.name for clip in dataset.clips if selected(clip) and not has_stored_masks(clip)}
        if not missing:
            return dataset
        cached_masks = {clip.name: clip.load for clip in dataset.clips if clip.name not in missing}
    dataset = decode(lambda clip: selected(clip) and clip.name not in cached_masks)
    clips = [
        replace(clip, load=cached_masks[clip.name]) if clip.load is no_frames and clip.name in cached_masks else clip
        for clip in dataset.clips
    ]
    dataset = replace(dataset, clips=clips)
    cache.write_entry(index_path, msgspec.msgpack.encode(dataset, enc_hook=lambda _: None))  # `no_frames` becomes None.
    return dataset


def has_stored_masks(clip: Clip) -> bool:
    return isinstance(clip.load, StoredClip) and cache.read_entry(Path(clip.load.path)) is not None


def dataset_from_index(index: memoryview) -> Dataset:
    """The dataset that `cached_decode` wrote to the cache."""

    def clip_from_fields(fields: dict[str, Any]) -> Clip:
        stored = fields.pop("load")
        breaks = tuple(fields.pop("breaks"))
        return Clip(**fields, load=msgspec.convert(stored, StoredClip) if stored else no_frames, breaks=breaks)

    fields = msgspec.msgpack.decode(index)
    clips = [clip_from_fields(clip_fields) for clip_fields in fields.pop("clips")]
    absent = [clip_from_fields(clip_fields) for clip_fields in fields.pop("absent")]
    return Dataset(clips, absent=absent, **fields)
