"""A shortcut for the commonest frames: 8-bit grey PNG files that are mostly black.

PNG stores each pixel's difference from a prediction made of its left, upper and upper-left neighbours, and zeros
predict zero. So all is black above and left of the first nonzero difference, and again beyond the last once a whole
row and column have come out black. OpenCV need only decode the box in between, and does so for many frames at once.
"""

import struct
import zlib
from collections.abc import Sequence

import cv2
import numpy as np
from zlib_ng import zlib_ng

from benchbox.core.arrays import Array

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY = bytes([8, 0, 0, 0, 0])
"""The end of the header: 8 bits, grey, not interlaced."""
SPECIAL = (b"acTL", b"eXIf")
"""The chunks of an animation, and of an orientation tag."""


def plain(file: bytes) -> bool:
    """Whether it is a PNG file with one picture, stored upright."""
    return file.startswith(SIGNATURE) and not any(kind in file for kind in SPECIAL)


def decode(files: Sequence[bytes], height: int, width: int) -> Array | None:
    """The `(T, H, W)` images, exactly as OpenCV decodes each; None unless all are whole, grey and of this size."""
    header = SIGNATURE + chunk(b"IHDR" + struct.pack(">II", width, height) + GREY)
    if not all(file.startswith(header) for file in files):
        return None
    try:
        inflated = b"".join([scanlines(file, height * (width + 1)) for file in files])
    except (ValueError, struct.error, zlib_ng.error):  # type: ignore[misc]
        return None
    rows = np.frombuffer(inflated, np.uint8).reshape(len(files), height, width + 1)
    left, top, across, down = cv2.boundingRect(rows.max(axis=0)[:, 1:])
    bottom, right = min(top + down + 1, height), min(left + across + 1, width)
    while (inside := restored(rows[:, top:bottom], left, right)) is not None:
        spills_down, spills_right = bottom < height and inside[:, -1].any(), right < width and inside[..., -1].any()
        if not (spills_down or spills_right):
            frames = np.zeros((len(files), height, width), np.uint8)
            frames[:, top:bottom, left:right] = inside
            return frames
        bottom, right = height if spills_down else bottom, width if spills_right else right
    return None


def scanlines(file: bytes, size: int) -> bytes:
    """Each row's kind of prediction, then its differences. zlib-ng inflates long runs ten times as fast as zlib."""
    data, start, kind = [], len(SIGNATURE), b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", file, start)
        end = start + 8 + length
        if zlib.crc32(file[start + 4 : end]).to_bytes(4) != file[end : end + 4]:
            raise ValueError("a chunk is damaged")
        if kind == b"IDAT":
            data.append(file[start + 8 : end])
        elif kind in SPECIAL:
            raise ValueError("it is not plain")
        start = end + 4
    inflater = zlib_ng.decompressobj()
    rows = inflater.decompress(b"".join(data), size + 1)
    if not inflater.eof or len(rows) != size:
        raise ValueError("the pixels do not match the header")
    return rows


def restored(rows: Array, left: int, right: int) -> Array | None:
    """The pixels of some columns of the scanlines, decoded as one tall image with a black row above each frame."""
    count, height, _ = rows.shape
    tall = np.zeros((count, 1 + height, 1 + right - left), np.uint8)
    tall[:, 1:, 0], tall[:, 1:, 1:] = rows[..., 0], rows[..., 1 + left : 1 + right]
    header = chunk(b"IHDR" + struct.pack(">II", right - left, count * (1 + height)) + GREY)
    file = SIGNATURE + header + chunk(b"IDAT" + zlib_ng.compress(tall.data, 0)) + chunk(b"IEND")
    pixels = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED)
    return None if pixels is None else pixels.reshape(count, 1 + height, -1)[:, 1:]


def chunk(body: bytes) -> bytes:
    return (len(body) - 4).to_bytes(4) + body + zlib_ng.crc32(body).to_bytes(4)
