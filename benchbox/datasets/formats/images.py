"""Image files: a folder of frames, or one file with many."""

import io
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import cv2
import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.datasets.formats import arrays, limits, names, numbering, png
from benchbox.datasets.formats.sources import File, Source

FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "PPM", "WEBP", "GIF")
TIFF = (b"II", b"MM")


class ImageFolderReader:
    """A folder's images, in order of the numbers in their names."""

    def __init__(self, source: Source) -> None:
        self.where, self.length = source.where, len(source.files)
        order, self.numbers = ordered(source)
        self.files = [source.files[index] for index in order]
        first = self.files[0].loaded()
        self.lossy = lossy(first) or any(names.has_extension(file.where, (".jpg", ".jpeg")) for file in self.files)
        self.size: tuple[int, int] = png_size(first) if png.plain(first.read()) else still(first).shape[:2]

    def sample(self, count: int) -> list[Array]:
        return [frame for block in self.decoded(arrays.spread_indices(self.length, count)) for frame in block]

    def blocks(self, start: int = 0) -> Iterator[Array]:
        return self.decoded(range(start, self.length))

    def decoded(self, indices: Sequence[int]) -> Iterator[Array]:
        step = arrays.block_length(*self.size)
        for first in range(0, len(indices), step):
            files = [self.files[index].loaded() for index in indices[first : first + step]]
            block = png.decode([file.read() for file in files], *self.size)
            if block is not None:
                yield block
            else:
                yield from (self.frame(file)[np.newaxis] for file in files)

    def frame(self, file: File) -> Array:
        frame = still(file)
        check_size(file.where, frame, self.files[0].where, self.size)
        return frame


def ordered(source: Source) -> tuple[list[int], list[float]]:
    """The files' indices in order of time, and their numbers, by their names alone."""
    return numbering.ordered(source.where, [file.where.rpartition("/")[2].rpartition(".")[0] for file in source.files])


def still(file: File) -> Array:
    """The one picture in a file, upright."""
    content = file.read()
    with decoding(file):
        if png.plain(content):
            # OpenCV, since Pillow would reduce 16-bit colour to 8 bits.
            png_size(file)
            decoded = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
            if decoded is None:
                raise ValueError("not an image")
            return decoded
        if has_several_frames(file):
            raise InputError(f"{file.where} holds several frames, but lies among single ones; move it or them")
        frame: Array = arrays.as_frames(file.where, next(pages(file))[np.newaxis])[0]
        return frame


def png_size(file: File) -> tuple[int, int]:
    """Height and width by the header, so that a huge image is refused before it is decoded."""
    with decoding(file):
        width, height = struct.unpack_from(">II", file.read(), 16)
    limits.check_frame(file.where, height, width)
    return height, width


def animation(file: File) -> arrays.Stack:
    """The frames of a TIFF, GIF, WebP or PNG file that has several."""
    frames: list[Array] = []
    with decoding(file):
        for frame in pages(file):
            frames.append(frame)
            check_size(f"{file.where}, frame {len(frames)},", frame, "the first", frames[0].shape[:2])
            limits.check_clip(file.where, len(frames), *frame.shape[:2])
            limits.check_array(file.where, len(frames) * frame.nbytes)
        stack = np.stack(frames)
    return arrays.Stack(file.where, lambda: stack, lossy=lossy(file))


def has_several_frames(file: File) -> bool:
    """Whether the file has several frames. One that is damaged is refused when it is decoded."""
    if not names.has_extension(file.where, names.ANIMATIONS):
        return False
    content = file.read()
    if png.plain(content):
        return False
    import tifffile
    from PIL import Image

    with suppress(Exception):
        if content.startswith(TIFF):
            return len(tifffile.TiffFile(io.BytesIO(content)).pages) > 1
        return getattr(Image.open(io.BytesIO(content), formats=FORMATS), "is_animated", False)
    return False


def pages(file: File) -> Iterator[Array]:
    """Each picture, upright: grey, or red, green, blue and perhaps alpha. A huge one is refused by its header."""
    from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

    try:
        image = Image.open(io.BytesIO(file.read()), formats=FORMATS)
    except UnidentifiedImageError:
        yield from scientific_pages(file)
        return
    # A GIF's later frames may be transparent though its first is not.
    transparent = image.has_transparency_data or (image.format == "GIF" and getattr(image, "is_animated", False))
    for page in [image] if image.format == "MPO" else ImageSequence.Iterator(image):
        limits.check_frame(file.where, page.height, page.width)
        page.load()
        upright = ImageOps.exif_transpose(page)
        if transparent:
            upright = upright.convert("RGBA")
        elif Image.getmodebase(upright.mode) != "L":
            upright = upright.convert("RGB")
        yield np.asarray(upright)


def scientific_pages(file: File) -> Iterator[Array]:
    """The pages of a TIFF file whose type of number Pillow lacks, such as float64."""
    import tifffile

    content = file.read()
    with tifffile.TiffFile(io.BytesIO(content)) as tiff:
        link = tiff.pages.next_page_offset or 0
        if content[link : link + 4] != bytes(4):
            raise EOFError("the last page leads to another")
        for page in tiff.pages:
            limits.check_frame(file.where, *page.shape[:2])
            limits.check_array(file.where, page.nbytes)
            yield page.asarray()


def lossy(file: File) -> bool:
    """Whether the file is a JPEG or a lossy WebP, whatever its name says."""
    start = file.read()[:256]
    return start.startswith(b"\xff\xd8") or (start[8:12] == b"WEBP" and b"VP8L" not in start)


def check_size(where: str, frame: Array, first: str, size: Sequence[int]) -> None:
    if frame.shape[:2] != size:
        raise InputError(
            f"{where} is {frame.shape[1]} x {frame.shape[0]}, but {first} is {size[1]} x {size[0]}; "
            "the frames of a clip must have one size"
        )


@contextmanager
def decoding(file: File) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception:
        cause = "cut off, damaged or huge" if file.read() else "empty"
        raise InputError(f"cannot decode the image {file.where}: it is {cause}") from None
