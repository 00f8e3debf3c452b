"""A clip's frames as they were saved, a few at a time, from images, an array or a video."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.datasets.formats import arrays, images, names
from benchbox.datasets.formats.sources import Source


class FrameReader(Protocol):
    """Frames are `(H, W)`, or `(H, W, C)` in OpenCV's order: blue, green, red, alpha."""

    where: str
    length: int
    size: tuple[int, int]
    """Height and width."""
    lossy: bool

    @property
    def numbers(self) -> Sequence[float]:
        """Each frame's number or time, if they have names that tell."""

    def sample(self, count: int) -> list[Array]:
        """Up to `count` frames from all through the clip."""

    def blocks(self, start: int = 0) -> Iterator[Array]:
        """The frames from `start` on, a few to an array."""


@contextmanager
def open_reader(source: Source) -> Iterator[FrameReader]:
    try:
        reader = reader_of(source)
        if not reader.length:
            raise InputError(f"{source.where} holds no frames")
        yield reader
    except MemoryError:
        raise InputError(
            f"{source.where} does not fit in the memory that this process may use; allow more, or split the file"
        ) from None


def reader_of(source: Source) -> FrameReader:
    file = source.files[0]
    if names.has_extension(file.where, names.VIDEOS):
        from benchbox.datasets.formats.video import VideoReader

        return VideoReader(file)
    if names.has_extension(file.where, names.ARRAYS):
        return arrays.stack(file)
    if not names.has_extension(file.where, names.IMAGES):
        raise InputError(f"{source.where} is not a clip: give a folder of images, a video or an array")
    if len(source.files) == 1 and images.has_several_frames(file):
        return images.animation(file.loaded())
    return images.ImageFolderReader(source)
