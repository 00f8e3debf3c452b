"""The masks of one clip, from a video, a folder of images or an array, streamed in bounded memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from benchbox.core.arrays import Array, Masks
from benchbox.core.errors import InputError
from benchbox.datasets import still_images
from benchbox.datasets.formats import arrays, images, label_images, readers, subtraction, thresholding, walk
from benchbox.datasets.formats.readers import FrameReader
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.read_settings import DEFAULT_SETTINGS, ReadSettings

THRESHOLD_SAMPLE_FRAMES = 5
BACKGROUND_SAMPLE_FRAMES = 31
BACKGROUND_SAMPLE_BYTES = 2**28
"""The background is learnt from fewer frames if they would take more memory than this."""
MIN_SEPARATE_FRACTION = 0.1
"""A clip shows several objects if they lie apart in this part of the frames that have several labels."""


def iter_masks(path: Path, settings: ReadSettings = DEFAULT_SETTINGS) -> Iterator[Masks]:
    """Each frame's `(H, W)` mask, including the blank ones. For still shapes, each frame is an image of its own."""
    with open_segmenter(walk.clip_source_on_disk(path), settings) as segmenter:
        reader = segmenter.reader
        if settings.still and not segmenter.subtracts:
            for frame in chain.from_iterable(reader.blocks()):
                image = still_images.StillImage(reader.where, frame, reader.lossy)
                yield from still_images.masks_of_lone_image(image, settings).values()
            return
        for block in segmenter.blocks():
            yield from block


def masks_from_array(array: ArrayLike, settings: ReadSettings = DEFAULT_SETTINGS, name: str = "the array") -> Masks:
    """Turn an image or a clip that is in memory into masks, by the same rules as if it were in a file.

    Parameters
    ----------
    array : array_like
        One image of ``(H, W)``, or a clip of ``(T, H, W)``. Either may have a last axis of red, green, blue and perhaps
        alpha. It may hold booleans, labels, greys, probabilities, logits or camera footage.
    settings : ReadSettings
        How pixels become masks. For the task ``"shape"``, each frame is an image of its own.
    name : str
        What error messages call the array.

    Returns
    -------
    numpy.ndarray
        Boolean masks of ``(T, H, W)``. One image gives ``(1, H, W)``, or a mask for each object with ``object="each"``.

    Examples
    --------
    >>> probabilities = np.pad(np.full((4, 4), 0.9), 4, constant_values=0.1)
    >>> int(masks_from_array(probabilities, ReadSettings("shape")).sum())
    16
    """
    try:
        frames = np.asarray(array)
    except ValueError:
        raise InputError(f"{name}: the frames of a clip must have one size") from None
    if frames.ndim == 3 and frames.shape[2] == 1:
        frames = frames[..., 0]
    if arrays.is_single_image(frames):
        frames = frames[np.newaxis]
    elif settings.still:
        frames = arrays.move_time_first(name, frames)
    else:
        frames = arrays.to_clip(name, frames, settings.time_axis)
    if not frames.size:
        raise InputError(f"{name} is empty: it has the shape {np.shape(array)}")
    if not settings.still:
        if are_plain_masks(frames, settings):
            has_background = ~frames.all(axis=(1, 2))  # As in files, a frame without any background is blank.
            return frames if has_background.all() else frames & has_background.reshape(-1, 1, 1)
        return np.concatenate(list(Segmenter(arrays.ArrayReader(name, lambda: frames), settings).blocks()))
    shapes = [
        mask
        for frame in frames
        for mask in still_images.masks_of_lone_image(
            still_images.still_image_from_array(name, frame), settings
        ).values()
    ]
    return np.array(shapes, bool).reshape(-1, *frames.shape[1:3])


def are_plain_masks(frames: Array, settings: ReadSettings) -> bool:
    """Whether the frames are booleans that are true on the person, so that no threshold needs to be estimated."""
    plain_settings = ReadSettings(settings.task), ReadSettings(settings.task, foreground="light")
    if frames.dtype != bool or frames.ndim != 3 or settings not in plain_settings:
        return False
    return settings.foreground == "light" or thresholding.true_fraction(thresholding.border_pixels(frames)) < 1 / 2


def iter_colour_frames(path: Path, settings: ReadSettings = DEFAULT_SETTINGS) -> Iterator[Array]:
    """Each frame as `(H, W, 3)` bytes in OpenCV's order: blue, green, red."""
    with readers.open_reader(walk.clip_source_on_disk(path), settings.time_axis) as reader:
        yield from map(subtraction.to_bgr, chain.from_iterable(reader.blocks()))


def frame_count(path: Path, settings: ReadSettings = DEFAULT_SETTINGS) -> int:
    """The number of frames, for a progress bar. A video's decoder may give a few less."""
    with readers.open_reader(walk.clip_source_on_disk(path), settings.time_axis) as reader:
        return reader.length


@contextmanager
def open_segmenter(
    source: Source, settings: ReadSettings, background: Source | Array | None = None
) -> Iterator["Segmenter"]:
    """Open a clip for reading its masks. `background` is the empty scene, if the clip is camera footage."""
    with readers.open_reader(source, settings.time_axis, palette_indices=isinstance(settings.object, int)) as reader:
        yield Segmenter(reader, settings, background)


class Segmenter:
    """Turns a reader's frames into masks: by a threshold if they hold masks, and else by background subtraction."""

    def __init__(self, reader: FrameReader, settings: ReadSettings, background: Source | Array | None = None) -> None:
        """`background` is the empty scene. It replaces the one in the settings, or the clip's own median."""
        self.reader = reader
        self.settings = settings
        self.background = background
        if background is None and settings.segmentation.background:
            self.background = walk.clip_source_on_disk(settings.segmentation.background)
        self.object_ids: set[int] = set()
        """The IDs that were seen in frames with separate bodies, or while looking for the chosen object."""
        self.frames_with_several_labels = 0
        self.frames_with_separate_bodies = 0

    @cached_property
    def sample(self) -> list[Array]:
        """A few frames, of which at least one shows the person if any frame does."""
        sample = self.reader.sample(THRESHOLD_SAMPLE_FRAMES)
        if len(sample) < self.reader.length and not thresholding.spans_full_contrast(sample):
            sample.append(thresholding.highest_variance_frame(chain.from_iterable(self.reader.blocks())))
        return sample

    @cached_property
    def rule(self) -> thresholding.MaskRule:
        foreground, threshold = self.settings.foreground, self.settings.threshold
        if foreground == "alpha" and not any(map(thresholding.has_alpha, self.sample)):
            raise InputError(f"{self.reader.where} has no alpha channel, so foreground=alpha cannot be used")
        return thresholding.choose_mask_rule(
            self.sample, lossy=self.reader.lossy, foreground=foreground, threshold=threshold
        )

    @cached_property
    def is_mots(self) -> bool:
        frames_in_use = [frame for frame in self.sample if frame.itemsize > 1 and frame.any()]
        return bool(frames_in_use) and self.settings.threshold is None and all(map(label_images.is_mots, frames_in_use))

    @property
    def subtracts(self) -> bool:
        """Whether the frames are treated as camera footage."""
        method = self.settings.segmentation.silhouettes
        if method == "auto":
            return not (self.settings.states_mask_values or self.is_mots) and self.rule.is_footage
        return method != "masks"

    @property
    def description(self) -> str:
        """Which pixels are the silhouette, in words for `benchbox data show`."""
        if self.subtracts:
            background = "the clip's own background" if self.background is None else "the empty scene"
            return f"footage, less {background}"
        if isinstance(self.settings.object, int):
            return f"object {self.settings.object} of label images"
        return label_images.MOTS_RULE if self.is_mots else self.rule.description

    def blocks(self, start: int = 0) -> Iterator[Masks]:
        """The masks from frame `start` on, in arrays of a few frames each."""
        if self.subtracts:
            subtract = subtraction.make_subtractor(self.background_frames(), self.settings.segmentation)
            for frames in self.reader.blocks(start):
                yield np.stack([subtract(subtraction.to_bgr(frame)) for frame in frames])
            return
        for frames in self.reader.blocks(start):
            if isinstance(self.settings.object, int):
                yield self.select_object(frames, self.settings.object)
                continue
            block = label_images.mots_objects(frames) if self.is_mots else self.rule.to_masks(frames)
            if self.settings.object == "auto" and self.settings.threshold is None and not self.reader.lossy:
                self.count_separate_bodies(frames, block, start)
            start += len(block)
            yield block
        self.require_one_object()

    def select_object(self, frames: Array, object_id: int) -> Masks:
        label_images.require_lossless(self.reader.where, lossy=self.reader.lossy)
        ids = label_images.to_object_ids(frames, has_channels=frames.ndim == 4)
        block: Masks = ids == object_id
        if block.any():
            self.object_ids.add(object_id)
        elif object_id not in self.object_ids:
            self.object_ids.update(*map(label_images.list_object_ids, ids))
        return block

    def count_separate_bodies(self, frames: Array, block: Masks, first_index: int) -> None:
        """Keep count of the frames that show several objects. In MOTS, even objects that touch are separate."""
        if not label_images.has_several_values(frames, block):
            return
        for index, (frame, mask) in enumerate(zip(frames, block, strict=True), first_index):
            if not label_images.has_several_values(frame, mask):
                continue
            self.frames_with_several_labels += 1
            if self.is_mots or label_images.shows_separate_bodies(frame, mask):
                self.frames_with_separate_bodies += 1
                if self.frames_with_separate_bodies <= THRESHOLD_SAMPLE_FRAMES:
                    self.object_ids.update(self.object_ids_in(frame, index))

    def object_ids_in(self, frame: Array, index: int) -> list[int]:
        """The IDs that `object=ID` would find in a frame. For an image with a palette, they are not its colours."""
        if isinstance(self.reader, images.ImageFolderReader):
            frame = images.decode_image(self.reader.files[index].loaded(), palette_indices=True)
        return label_images.list_object_ids(label_images.to_object_ids(frame, has_channels=frame.ndim == 3))

    def require_one_object(self) -> None:
        """Refuse the frames read so far if they lack the chosen object, or show several and none was chosen."""
        if isinstance(self.settings.object, int) and self.settings.object not in self.object_ids:
            raise label_images.missing_object_error(self.reader.where, self.settings.object, self.object_ids)
        if self.frames_with_separate_bodies >= max(1, MIN_SEPARATE_FRACTION * self.frames_with_several_labels):
            raise InputError(
                f"{self.reader.where} shows several separate objects, with the IDs "
                f"{label_images.describe_ids(self.object_ids)}; choose one with folder:object=ID or in a CSV file's "
                "column object, or say folder:object=all if they are parts of one body"
            )

    def background_frames(self) -> Sequence[Array]:
        """The frames that the background is learnt from."""
        if self.background is None:
            return sample_colour_frames(self.reader)
        if not isinstance(self.background, Source):
            return [self.background]
        with readers.open_reader(self.background) as empty_scene:
            if empty_scene.size != self.reader.size:
                raise InputError(
                    f"the background {empty_scene.where} is {empty_scene.size[1]} x {empty_scene.size[0]}, but "
                    f"{self.reader.where} is {self.reader.size[1]} x {self.reader.size[0]}; they must have one size"
                )
            return sample_colour_frames(empty_scene)


def sample_colour_frames(reader: FrameReader) -> list[Array]:
    """Colour frames from all through the clip."""
    height, width = reader.size
    count = min(BACKGROUND_SAMPLE_FRAMES, BACKGROUND_SAMPLE_BYTES // (3 * height * width))
    return [subtraction.to_bgr(frame) for frame in reader.sample(count)]
