"""Opening a clip's frames as they were saved, whether in images, an array or a video."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.datasets.formats import arrays, images, names
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.formats.time_axis import TimeAxis


class FrameReader(Protocol):
    """Gives frames of `(H, W)`, or of `(H, W, C)` in OpenCV's order: blue, green, red, alpha."""

    where: str
    """The path of the clip."""
    length: int
    size: tuple[int, int]
    """The height and width of a frame."""
    lossy: bool

    @property
    def numbers(self) -> Sequence[float]:
        """Each frame's number or time, if the frames are files whose names say so."""

    def sample(self, count: int) -> list[Array]:
        """Up to `count` frames from all through the clip."""

    def blocks(self, start: int = 0) -> Iterator[Array]:
        """The frames from `start` on, in arrays of a few frames each."""


@contextmanager
def open_reader(
    source: Source, time_axis: TimeAxis = "auto", *, palette_indices: bool = False
) -> Iterator[FrameReader]:
    """A reader for the source. With `palette_indices`, images give the indices into their palette and not colours."""
    try:
        reader = reader_for_format(source, time_axis, palette_indices=palette_indices)
        if not reader.length:
            raise InputError(f"{source.where} holds no frames")
        yield reader
    except MemoryError:
        raise InputError(
            f"{source.where} does not fit in the memory that this process may use; allow more, or split the file"
        ) from None


def reader_for_format(source: Source, time_axis: TimeAxis, *, palette_indices: bool) -> FrameReader:
    file = source.files[0]
    if names.has_extension(file.where, names.VIDEOS):
        from benchbox.datasets.formats.video import VideoReader

        return VideoReader(file)
    if names.has_extension(file.where, names.ARRAYS):
        return arrays.open_array_clip(file, time_axis)
    if not names.has_extension(file.where, names.IMAGES):
        raise InputError(f"{source.where} is not a clip: give a folder of images, a video or an array")
    if len(source.files) == 1 and images.has_several_frames(file):
        return images.open_animation(file.loaded(), palette_indices=palette_indices)
    return images.ImageFolderReader(source, palette_indices=palette_indices)
