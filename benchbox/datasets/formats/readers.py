"""A clip's frames as they were saved, a few at a time, from images, an array or a video."""

import io
import itertools
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.datasets.formats import limits, names, pickles, png, walk
from benchbox.datasets.formats.walk import File, Source
from benchbox.runtime import cache

BLOCK_PIXELS = 2**20
SEEK_BEYOND = 100
"""Frames. Seeking decodes from the last key frame, so it is slower than reading on through a short gap."""


class Images:
    def __init__(self, source: Source) -> None:
        self.where = source.where
        self.files = sorted(source.files, key=natural)
        self.length = len(self.files)
        self.lossy = any(names.is_a(file.where, (".jpg", ".jpeg", ".webp")) for file in self.files)
        self.size = dimensions(self.files[0], self.files[0].read())

    def sample(self, count: int) -> list[Array]:
        return [frame for block in self.decoded(spread(self.length, count)) for frame in block]

    def blocks(self, start: int = 0) -> Iterator[Array]:
        return self.decoded(range(start, self.length))

    def decoded(self, indices: Sequence[int]) -> Iterator[Array]:
        for first in range(0, len(indices), step := block_length(*self.size)):
            files = [self.files[index] for index in indices[first : first + step]]
            contents = [file.read() for file in files]
            if (block := png.decode(contents, *self.size)) is not None:
                yield block
            else:
                yield from (self.image(*pair)[np.newaxis] for pair in zip(files, contents, strict=True))

    def image(self, file: File, content: bytes) -> Array:
        if (size := dimensions(file, content)) != self.size:
            raise InputError(
                f"{file.where} is {size[1]} x {size[0]}, but {self.files[0].where} is "
                f"{self.size[1]} x {self.size[0]}; the frames of a clip must have one size"
            )
        frame = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
        if frame is None or frame.shape[:2] != size:
            raise undecodable(file, content)
        return frame


class Stack:
    lossy = False

    def __init__(self, where: str, array: Callable[[], Array]) -> None:
        self.where, self.array = where, array
        frames = array()
        shaped = frames.ndim == 3 or (frames.ndim == 4 and frames.shape[3] in (1, 3, 4))
        if not shaped or frames.dtype.kind not in "biuf":
            raise InputError(f"{where} holds {frames.dtype} {frames.shape}; a clip is numbers of the shape (T, H, W)")
        limits.check_frame(where, *frames.shape[1:3])
        self.length = len(frames)
        self.step = block_length(*frames.shape[1:3])

    def sample(self, count: int) -> list[Array]:
        return [self.block(index, index + 1)[0] for index in spread(self.length, count)]

    def blocks(self, start: int = 0) -> Iterator[Array]:
        return (self.block(first, first + self.step) for first in range(start, self.length, self.step))

    def block(self, start: int, stop: int) -> Array:
        """The file is mapped anew each time, so that the pages already read do not stay in memory."""
        block = np.ascontiguousarray(self.array()[start:stop])
        if block.dtype.kind == "f" and not np.isfinite(block).all():
            raise InputError(f"{self.where} holds NaN or infinite values; use 0 for the background")
        if block.ndim == 3:
            return block
        return block[..., 0] if block.shape[3] == 1 else block.take([2, 1, 0, 3][: block.shape[3]], axis=3)


class Video:
    lossy = True

    def __init__(self, where: str, path: str) -> None:
        self.where, self.path = where, path
        with self.capture() as capture:
            limits.check_frame(
                where, *map(int, map(capture.get, (cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH)))
            )
            self.length = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))
            """As the file declares it: an estimate in some formats, and 0 in others."""
            self.fps = capture.get(cv2.CAP_PROP_FPS)

    @contextmanager
    def capture(self) -> Iterator[cv2.VideoCapture]:
        capture = cv2.VideoCapture(self.path, cv2.CAP_FFMPEG)
        try:
            if not capture.isOpened():
                raise InputError(f"cannot decode the video {self.where}: it is empty, cut off, or not a video")
            yield capture
        finally:
            capture.release()

    def sample(self, count: int) -> list[Array]:
        frames, position = [], 0
        with self.capture() as capture:
            for index in spread(self.length or 10 * count, count):
                if index - position > SEEK_BEYOND:
                    capture.set(cv2.CAP_PROP_POS_FRAMES, index)
                else:
                    for _ in range(index - position):
                        capture.grab()
                found, frame = capture.read()
                if not found:
                    break
                frames.append(frame)
                position = index + 1
        if not frames:
            raise InputError(f"cannot decode the video {self.where}: it has no readable frame")
        return frames

    def blocks(self, start: int = 0) -> Iterator[Array]:
        reached = 0.0
        with self.capture() as capture:
            for index in itertools.count():
                if not capture.grab():
                    break
                # By the clock too, since frames that the camera dropped count in the declared length.
                reached = 1 + max(index, capture.get(cv2.CAP_PROP_POS_MSEC) * self.fps / 1000)
                if index >= start:
                    yield capture.retrieve()[1][np.newaxis]
        if reached < 0.98 * self.length - 2:
            raise InputError(f"the video {self.where} is cut off: it ends after {index} of its {self.length} frames")


Reader: TypeAlias = Images | Stack | Video
"""Frames are `(H, W)`, or `(H, W, C)` in OpenCV's order: blue, green, red, alpha."""


@contextmanager
def opened(source: Source) -> Iterator[Reader]:
    where, (file, *_) = source.where, source.files
    if names.is_a(file.where, names.IMAGES):
        yield Images(source)
    elif names.is_a(where, (".npy",)):
        yield Stack(where, partial(npy, file) if file.content is None else constant(npy(file)))
    elif names.is_a(where, (".pkl",)):
        yield Stack(where, constant(pickles.read(where, file.read())))
    elif not names.is_a(where, names.VIDEOS):
        raise InputError(f"{where} is not a clip: give a folder of images, a video or a .npy stack")
    elif file.content is None:
        yield Video(where, where)
    else:
        with cache.scratch() as folder:
            (path := folder / f"video{Path(where).suffix}").write_bytes(file.content)
            yield Video(where, str(path))


def source_at(path: Path) -> Source:
    """The one clip at a path on disk."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    where = names.absolute(path)
    if path.is_file():
        return Source(where, [File(where)])
    found = [file for file in walk.scan(path) if names.is_a(file, names.IMAGES)] if path.is_dir() else []
    groups = walk.group(found)
    if len(groups) != 1:
        holds = f"images in {len(groups)} folders" if groups else "no images"
        raise InputError(f"{path} holds {holds}; a clip is one folder of images, a video or a .npy stack")
    return Source(where, [File(file) for file in found])


def natural(file: File) -> list[str | int]:
    """Puts 2.png before 10.png. A key from natsort would take a twentieth of a dataset's first load."""
    parts = re.split(r"(\d+)", file.where.rpartition("/")[2].rpartition(".")[0].lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def dimensions(file: File, content: bytes) -> tuple[int, int]:
    """An image's height and width by its header, so that a huge one is refused before it is decoded."""
    try:
        if content.startswith(png.SIGNATURE):
            width, height = struct.unpack_from(">II", content, 16)
        else:
            from PIL import Image

            width, height = Image.open(io.BytesIO(content), formats=["JPEG", "BMP", "TIFF", "PPM", "WEBP", "GIF"]).size
    except Exception:
        raise undecodable(file, content) from None
    limits.check_frame(file.where, height, width)
    return height, width


def undecodable(file: File, content: bytes) -> InputError:
    return InputError(
        f"cannot decode the image {file.where}: it is {'cut off, damaged or huge' if content else 'empty'}"
    )


def block_length(height: int, width: int) -> int:
    return min(1 + BLOCK_PIXELS // (height * width), 256)


def npy(file: File) -> Array:
    try:
        if file.content is None:
            return np.lib.format.open_memmap(file.where, mode="r")
        return np.lib.format.read_array(io.BytesIO(file.content), allow_pickle=False)
    except Exception as error:
        raise InputError(f"{file.where} is not a whole .npy file of numbers ({error})") from None


def constant(array: Array) -> Callable[[], Array]:
    return lambda: array


def spread(length: int, count: int) -> Sequence[int]:
    """Up to `count` indices from the first to the last. Uneven steps keep them from locking onto a periodic motion."""
    if length <= count:
        return range(length)
    golden = (5**0.5 - 1) / 2
    return sorted({int((step + step * golden % 1) * length / count) for step in range(count)})
