"""Image files: a folder of frames, one file with many frames, or one still image."""

import io
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from typing import TypeAlias

import cv2
import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.datasets.formats import arrays, limits, names, numbering
from benchbox.datasets.formats.sources import File, Source

SizeCheck: TypeAlias = Callable[[str, int, int], None]
"""Takes a path, a height and a width, and refuses an image that is too large."""

PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "PPM", "WEBP", "GIF")
TIFF_SIGNATURES = (b"II", b"MM")
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
PNG_CHUNKS_FOR_PILLOW = (b"acTL", b"eXIf")
"""The chunks that hold an animation and an orientation tag."""


class ImageFolderReader:
    """Reads a folder's images as the frames of a clip, in order of the numbers in their names."""

    def __init__(self, source: Source, *, palette_indices: bool = False) -> None:
        self.where = source.where
        self.length = len(source.files)
        self.palette_indices = palette_indices
        order, self.numbers = sort_frame_files(source)
        self.files = [source.files[index] for index in order]
        first_file = self.files[0].loaded()
        self.lossy = is_lossy(first_file) or any(names.has_extension(file.where, names.JPEG) for file in self.files)
        self.size: tuple[int, int] = decode_image(first_file).shape[:2]

    def sample(self, count: int) -> list[Array]:
        return [self.read_frame(index) for index in arrays.spread_indices(self.length, count)]

    def blocks(self, start: int = 0) -> Iterator[Array]:
        step = arrays.frames_per_block(*self.size)
        for first in range(start, self.length, step):
            frames = map(self.read_frame, range(first, min(first + step, self.length)))
            # One folder may mix grey and colour images.
            for _, alike in groupby(frames, lambda frame: (frame.shape, frame.dtype)):
                yield np.stack(list(alike))

    def read_frame(self, index: int) -> Array:
        file = self.files[index]
        frame = decode_image(file.loaded(), palette_indices=self.palette_indices)
        require_same_size(file.where, frame, self.files[0].where, self.size)
        return frame


def sort_frame_files(source: Source) -> tuple[list[int], list[float]]:
    """The indices of the source's files in order of time, and their frame numbers, from their names alone."""
    stems = [file.where.rpartition("/")[2].rpartition(".")[0] for file in source.files]
    return numbering.sort_frame_names(source.where, stems)


def decode_image(
    file: File, check_size: SizeCheck = limits.check_frame_size, *, palette_indices: bool = False
) -> Array:
    """The one picture in a file, upright: `(H, W)`, or `(H, W, C)` in OpenCV's order of channels.

    With `palette_indices`, an image that has a palette gives the indices into it, and not their colours.
    """
    content = file.read()
    with report_damaged_image(file):
        if is_simple_png(content) and not (palette_indices and has_png_palette(content)):
            # OpenCV decodes these, because Pillow would reduce 16-bit colour to 8 bits.
            width, height = struct.unpack_from(">II", content, 16)
            check_size(file.where, height, width)
            image = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
            if image is None:
                raise ValueError("not an image")
            return image
        if has_several_frames(file):
            raise InputError(f"{file.where} holds several frames, but lies among single ones; move it or them")
        page = next(decode_pages(file, check_size, palette_indices=palette_indices))
        frame: Array = arrays.to_opencv_frames(file.where, page[np.newaxis])[0]
        return frame


def is_simple_png(content: bytes) -> bool:
    """Whether this is a PNG file with one picture, which is stored upright."""
    return content.startswith(PNG_SIGNATURE) and not any(chunk in content for chunk in PNG_CHUNKS_FOR_PILLOW)


def has_png_palette(content: bytes) -> bool:
    """Byte 25 of a PNG file is its colour type, and type 3 is a palette."""
    return content.startswith(PNG_SIGNATURE) and content[25:26] == b"\3"


def open_animation(file: File, *, palette_indices: bool = False) -> arrays.ArrayReader:
    """A reader for a TIFF, GIF, WebP or PNG file that has several frames."""
    frames: list[Array] = []
    with report_damaged_image(file):
        # Pillow gives only the first frame of a GIF as indices.
        use_indices = palette_indices and not file.read().startswith(b"GIF")
        for frame in decode_pages(file, limits.check_frame_size, palette_indices=use_indices):
            frames.append(frame)
            require_same_size(f"{file.where}, frame {len(frames)},", frame, "the first", frames[0].shape[:2])
            limits.check_clip_size(file.where, len(frames), *frame.shape[:2])
            limits.check_array_size(file.where, len(frames) * frame.nbytes)
        stack = np.stack(frames)
    return arrays.ArrayReader(file.where, lambda: stack, lossy=is_lossy(file))


def has_several_frames(file: File) -> bool:
    """Whether an image file has several frames. A damaged file is refused later, when it is decoded."""
    if not names.has_extension(file.where, names.ANIMATIONS):
        return False
    content = file.read()
    if is_simple_png(content):
        return False
    import tifffile
    from PIL import Image

    with suppress(Exception):
        if content.startswith(TIFF_SIGNATURES):
            return len(tifffile.TiffFile(io.BytesIO(content)).pages) > 1
        return getattr(Image.open(io.BytesIO(content), formats=PILLOW_FORMATS), "is_animated", False)
    return False


def decode_pages(file: File, check_size: SizeCheck, *, palette_indices: bool) -> Iterator[Array]:
    """Each picture in the file, upright: grey, or red, green, blue and perhaps alpha."""
    from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

    try:
        image = Image.open(io.BytesIO(file.read()), formats=PILLOW_FORMATS)
    except UnidentifiedImageError:
        yield from decode_scientific_tiff_pages(file, check_size)
        return
    # A GIF's later frames may be transparent though its first is not.
    is_transparent = image.has_transparency_data or (image.format == "GIF" and getattr(image, "is_animated", False))
    # A camera's MPO file is a JPEG with previews, which are not frames.
    for page in [image] if image.format == "MPO" else ImageSequence.Iterator(image):
        check_size(file.where, page.height, page.width)
        page.load()
        upright = ImageOps.exif_transpose(page)
        if palette_indices and upright.mode == "P":
            yield np.asarray(upright)
        elif is_transparent:
            yield np.asarray(upright.convert("RGBA"))
        elif Image.getmodebase(upright.mode) == "L":
            yield np.asarray(upright)
        else:
            yield np.asarray(upright.convert("RGB"))


def decode_scientific_tiff_pages(file: File, check_size: SizeCheck) -> Iterator[Array]:
    """The pages of a TIFF file whose type of number Pillow lacks, such as float64."""
    import tifffile

    content = file.read()
    with tifffile.TiffFile(io.BytesIO(content)) as tiff:
        last_link = tiff.pages.next_page_offset or 0
        if content[last_link : last_link + 4] != bytes(4):
            raise EOFError("the last page leads to another")
        for page in tiff.pages:
            check_size(file.where, *page.shape[:2])
            limits.check_array_size(file.where, page.nbytes)
            yield page.asarray()


def is_lossy(file: File) -> bool:
    """Whether the file is a JPEG or a lossy WebP, whatever its name says."""
    header = file.read()[:256]
    return header.startswith(b"\xff\xd8") or (header[8:12] == b"WEBP" and b"VP8L" not in header)


def require_same_size(path: str, frame: Array, first_path: str, first_size: Sequence[int]) -> None:
    if frame.shape[:2] != first_size:
        raise InputError(
            f"{path} is {frame.shape[1]} x {frame.shape[0]}, but {first_path} is {first_size[1]} x {first_size[0]}; "
            "the frames of a clip must have one size"
        )


@contextmanager
def report_damaged_image(file: File) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception:
        cause = "cut off, damaged or huge" if file.read() else "empty"
        raise InputError(f"cannot decode the image {file.where}: it is {cause}") from None
