"""How large an input may be. docs/masks.md states the same numbers."""

from benchbox.core.errors import InputError

GIB = 2**30
FRAME_PIXELS = 4096 * 4096
STILL_IMAGE_PIXELS = 80_000_000
"""An A3 page that is scanned at 600 dots per inch has 70 million pixels."""
CLIP_FRAMES = 100_000
CLIP_PIXELS = 2 * GIB
"""A clip's masks are one array in memory, with a byte for each pixel."""
PACKED_CLIP_BYTES = GIB
"""A clip in an archive is read into memory before it is decoded."""
ARRAY_BYTES = 2 * GIB
"""A .npz, .mat or HDF5 file, and an image file of many frames, is unpacked in memory."""
UNPACKED_BYTES = 16 * GIB
ARCHIVE_FILES = 2_000_000
ARCHIVE_DEPTH = 3
DOWNLOAD_BYTES = 8 * GIB


def check_frame_size(path: str, height: int, width: int) -> None:
    """Refuse a frame of a clip that is empty or too large."""
    if not 0 < height * width <= FRAME_PIXELS:
        raise InputError(f"{path}: a frame of {width} x {height} is outside the limit of 1 to 4096 x 4096 pixels")


def check_still_image_size(path: str, height: int, width: int) -> None:
    if not 0 < height * width <= STILL_IMAGE_PIXELS:
        raise InputError(
            f"{path}: an image of {width} x {height} is outside the limit of 1 to {STILL_IMAGE_PIXELS:,} pixels"
        )


def check_array_size(path: str, byte_count: int) -> None:
    """Refuse a file that would take too much memory once it is unpacked."""
    if byte_count > ARRAY_BYTES:
        raise InputError(f"{path} unpacks to over the limit of {ARRAY_BYTES >> 30} GiB; save it as .npy or as images")


def check_clip_size(path: str, frame_count: int, height: int, width: int) -> None:
    """Refuse a clip that has too many frames for its size."""
    max_frames = min(CLIP_FRAMES, CLIP_PIXELS // (height * width))
    if frame_count > max_frames:
        raise InputError(
            f"{path} is over the limit of {max_frames:,} frames for a clip of {width} x {height}; "
            "cut it into clips with the columns first and last of a CSV file, or scale it down"
        )
