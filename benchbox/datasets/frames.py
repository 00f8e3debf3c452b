"""One clip's masks, streamed from a video, a folder of images or an array in bounded memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from benchbox.core.arrays import Array, Masks
from benchbox.core.errors import InputError
from benchbox.datasets.formats import arrays, names, readers, subtraction, walk
from benchbox.datasets.formats.masks import Threshold, boldest, conclusive, threshold
from benchbox.datasets.formats.readers import FrameReader
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.formats.subtraction import Segmentation
from benchbox.datasets.read_settings import DEFAULT_SETTINGS, ReadSettings

AUTO = Segmentation()
MASKS = Segmentation("masks")
GLANCE = 5
"""The frames that tell how masks are painted."""
SCENE = 31
"""The frames that a background is learnt from, unless they would take more than `SCENE_BYTES`."""
SCENE_BYTES = 2**28


def iter_masks(path: Path, how: ReadSettings | Segmentation = DEFAULT_SETTINGS) -> Iterator[Masks]:
    """Each frame's `(H, W)` mask, blank ones too."""
    with readers.open_reader(walk.source_at(path)) as reader:
        for block in Segmenter(reader, how).blocks():
            yield from block


def masks_from_array(array: ArrayLike, settings: ReadSettings = DEFAULT_SETTINGS, name: str = "the array") -> Masks:
    """The `(T, H, W)` masks of a clip in memory, or the `(1, H, W)` mask of one image, by the rules for files."""
    frames = np.asarray(array)
    if frames.ndim == 2 or (frames.ndim == 3 and frames.shape[2] in (3, 4)):
        frames = frames[np.newaxis]
    frames = arrays.arranged(name, frames)
    return np.concatenate(list(Segmenter(arrays.Stack(name, lambda: frames), settings).blocks()))


@contextmanager
def open_segmenter(
    source: Source, settings: ReadSettings, background: Source | Array | None = None
) -> Iterator["Segmenter"]:
    with readers.open_reader(source) as reader:
        yield Segmenter(reader, settings, background)


def iter_colour_frames(path: Path) -> Iterator[Array]:
    """Each frame as `(H, W, 3)` bytes in OpenCV's order: blue, green, red."""
    with readers.open_reader(walk.source_at(path)) as reader:
        yield from map(subtraction.to_bgr, chain.from_iterable(reader.blocks()))


def frame_rate(path: Path) -> float | None:
    """A video's frames a second; None for other clips, and for a video that does not say."""
    if path.is_dir() or not names.has_extension(path.name, names.VIDEOS):
        return None
    from benchbox.datasets.formats.video import VideoReader

    return VideoReader(walk.source_at(path).files[0]).fps or None


def frame_count(path: Path) -> int:
    """The number of frames, for a progress bar. A video's decoder may give a few less."""
    with readers.open_reader(walk.source_at(path)) as reader:
        return reader.length


class Segmenter:
    """Turns a reader's frames into masks: as they are if they hold masks, and else by subtracting the background."""

    def __init__(
        self, reader: FrameReader, how: ReadSettings | Segmentation, background: Source | Array | None = None
    ) -> None:
        """`background` is the empty scene, in place of `how.background` or the clip's own median."""
        how = how.segmentation if isinstance(how, ReadSettings) else how
        self.reader, self.how, self.background = reader, how, background
        if background is None and how.background:
            self.background = walk.source_at(how.background)

    @cached_property
    def threshold(self) -> Threshold:
        sample = self.reader.sample(GLANCE)
        if not conclusive(sample):
            sample.append(boldest(chain.from_iterable(self.reader.blocks())))
        return threshold(sample, lossy=self.reader.lossy)

    @property
    def subtracts(self) -> bool:
        if self.how.silhouettes == "auto":
            return self.threshold.footage
        return self.how.silhouettes != "masks"

    def blocks(self, start: int = 0) -> Iterator[Masks]:
        """The masks from frame `start` on, a few at a time."""
        if not self.subtracts:
            yield from map(self.threshold.masks, self.reader.blocks(start))
            return
        subtract = subtraction.make_subtractor(self.scene(), self.how)
        for block in self.reader.blocks(start):
            yield np.stack([subtract(subtraction.to_bgr(frame)) for frame in block])

    def scene(self) -> Sequence[Array]:
        if self.background is None:
            return sample_colour_frames(self.reader)
        if not isinstance(self.background, Source):
            return [self.background]
        with readers.open_reader(self.background) as empty:
            if empty.size != self.reader.size:
                raise InputError(
                    f"the background {empty.where} is {empty.size[1]} x {empty.size[0]}, but {self.reader.where} "
                    f"is {self.reader.size[1]} x {self.reader.size[0]}; they must have one size"
                )
            return sample_colour_frames(empty)


def sample_colour_frames(reader: FrameReader) -> list[Array]:
    """Colour frames from all through the clip."""
    height, width = reader.size
    count = min(SCENE, SCENE_BYTES // (3 * height * width))
    return [subtraction.to_bgr(frame) for frame in reader.sample(count)]
