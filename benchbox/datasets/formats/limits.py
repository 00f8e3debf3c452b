"""How large an input may be. docs/datasets.md states the same numbers."""

from benchbox.core.errors import InputError

GIB = 2**30
FRAME_PIXELS = 4096 * 4096
CLIP_FRAMES = 100_000
CLIP_PIXELS = 2 * GIB
"""A clip's masks are one array in memory, of a byte a pixel."""
PACKED_CLIP_BYTES = GIB
"""A clip in an archive is read into memory before it is decoded."""
ARRAY_BYTES = 2 * GIB
"""A .npz, .mat or animated image is unpacked in memory."""
UNPACKED_BYTES = 16 * GIB
ARCHIVE_FILES = 2_000_000
ARCHIVE_DEPTH = 3
DOWNLOAD_BYTES = 8 * GIB


def check_frame(where: str, height: int, width: int) -> None:
    if not 0 < height * width <= FRAME_PIXELS:
        raise InputError(f"{where}: a frame of {width} x {height} is outside the limit of 1 to 4096 x 4096 pixels")


def check_array(where: str, size: int) -> None:
    if size > ARRAY_BYTES:
        raise InputError(f"{where} unpacks to over the limit of {ARRAY_BYTES >> 30} GiB; save it as .npy or as images")


def check_clip(where: str, frames: int, height: int, width: int) -> None:
    if frames > (most := min(CLIP_FRAMES, CLIP_PIXELS // (height * width))):
        raise InputError(
            f"{where} is over the limit of {most:,} frames for a clip of {width} x {height}; "
            "cut it into clips with the columns first and last of a CSV file, or scale it down"
        )
