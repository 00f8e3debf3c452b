"""Silhouettes from depth maps whose background has been set to 0."""

import struct

import numpy as np

from benchbox.core.arrays import Array, Masks
from benchbox.core.errors import InputError
from benchbox.datasets.formats import arrays, limits, names
from benchbox.datasets.formats.sources import File, report_damaged_file

BIN_HEADER = struct.Struct("<3I")
"""The numbers of frames, columns and rows. The depths follow as 32-bit integers, row by row."""
TRANSPOSED_FRAME_SIZE = 320, 240


def read_depth_silhouettes(file: File) -> Masks:
    """The `(T, H, W)` masks of all the pixels that have a depth."""
    depths = (
        read_bin_depth_maps(file) if names.has_extension(file.where, names.DEPTH_MAPS) else read_mat_depth_maps(file)
    )
    if not depths.size:
        raise InputError(f"{file.where} holds no frames")
    if depths.shape[1:] == TRANSPOSED_FRAME_SIZE:
        raise InputError(f"{file.where} has frames of 320 rows and 240 columns, so it lies on its side; transpose them")
    limits.check_clip_size(file.where, *depths.shape)
    masks = depths > 0
    if np.count_nonzero(masks) > masks.size / 2:
        raise InputError(f"{file.where} has a depth at most of its pixels; expected 0 wherever the person is not")
    return masks


def read_bin_depth_maps(file: File) -> Array:
    with (
        report_damaged_file(file.where, "depth maps after a header of frames, columns and rows"),
        file.open() as stream,
    ):
        frames, columns, rows = BIN_HEADER.unpack(stream.read(BIN_HEADER.size))
        limits.check_array_size(file.where, 4 * frames * rows * columns)
        return np.frombuffer(stream.read(), "<i4").reshape(frames, rows, columns)


def read_mat_depth_maps(file: File) -> Array:
    variables = arrays.read_mat_variables(file, ["depth", "d_depth"])
    if len(variables) != 1:
        raise InputError(f"{file.where} must hold one variable named depth or d_depth")
    [depths] = variables.values()
    if not (isinstance(depths, np.ndarray) and depths.ndim == 3 and depths.dtype.kind in "biuf"):
        raise InputError(f"{file.where}: expected depth maps of the shape (H, W, T)")
    return depths.transpose(2, 0, 1)
