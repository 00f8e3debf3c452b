"""Frames in an array: from .npy, .npz and .mat files, and from pickles."""

import io
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.datasets.formats import hdf5, limits, names, numbering, pickles, time_axis
from benchbox.datasets.formats.sources import File, report_damaged_file

BLOCK_PIXELS = 2**20
COMPRESSED = 15
"""The type of a .mat file's variable that is packed with zlib."""


class Stack:
    """An array of `(T, H, W)`, or `(T, H, W, C)` in red, green, blue and perhaps alpha."""

    numbers: Sequence[float] = ()

    def __init__(self, where: str, array: Callable[[], Array], *, lossy: bool = False) -> None:
        """`array` is called for each block, so that a file mapped anew does not keep the pages already read."""
        self.where, self.array, self.lossy = where, array, lossy
        self.length, height, width = array().shape[:3]
        self.size = height, width
        limits.check_frame(where, height, width)

    def sample(self, count: int) -> list[Array]:
        return list(as_frames(self.where, self.array()[list(spread_indices(self.length, count))]))

    def blocks(self, start: int = 0) -> Iterator[Array]:
        step = block_length(*self.size)
        for first in range(start, self.length, step):
            yield as_frames(self.where, self.array()[first : first + step])


def stack(file: File) -> Stack:
    where = file.where
    if names.has_extension(where, (".npy",)) and file.content is None:
        time_axis.check(where, arranged(where, npy(file)))
        return Stack(where, lambda: arranged(where, npy(file)))
    if names.has_extension(where, (".pkl",)):
        frames = arranged(where, pickles.read(where, file.read()))
    elif names.has_extension(where, (".mat",)):
        frames = from_variables(where, read_mat_variables(file), matlab=True)
    elif names.has_extension(where, names.HDF5):
        frames = from_variables(where, hdf5.read_hdf5_variables(file), matlab=hdf5.is_matlab_v73(file))
    elif names.has_extension(where, (".npz",)):
        frames = from_variables(where, npz(file), matlab=False)
    else:
        frames = from_variables(where, {"": npy(file)}, matlab=False)
    return Stack(where, lambda: frames)


def from_variables(where: str, variables: Mapping[str, Any], *, matlab: bool) -> Array:
    """The one clip among a file's variables: a stack, a cell array of frames, or a numbered variable for each frame."""
    arrays = {name: value for name, value in variables.items() if isinstance(value, np.ndarray)}
    found = {name: array for name, array in arrays.items() if is_picture(array) or is_cells(array)}
    if len(found) > 1 and all(name[-1:].isdigit() and is_frame(array) for name, array in found.items()):
        frames = list(found.values())
        return joined(where, [frames[index] for index in numbering.ordered(where, list(found))[0]])
    if len(arrays) > 1:
        arrays = {name: array for name, array in found.items() if array.ndim > 2 or is_cells(array)}
    if len(arrays) != 1:
        raise InputError(
            f"{where} must hold one array of frames, but holds {abbreviated_list(list(variables)) or 'nothing'}"
        )
    [array] = arrays.values()
    if is_cells(array):
        return joined(where, list(array.flat))
    clip = arranged(where, array, time_last=matlab)
    time_axis.check(where, clip, matlab=matlab)
    return clip


def is_picture(array: Array) -> bool:
    return sum(length > 1 for length in array.shape) >= 2


def is_frame(array: Array) -> bool:
    return sum(length > 4 for length in array.shape) == 2


def is_cells(array: Array) -> bool:
    return array.dtype == object and all(isinstance(cell, np.ndarray) and is_frame(cell) for cell in array.flat)


def joined(where: str, frames: Sequence[Array]) -> Array:
    if len({frame.shape for frame in frames}) != 1:
        raise InputError(f"{where}: the frames of a clip must have one size")
    return arranged(where, np.stack(frames))


def arranged(where: str, array: Array, *, time_last: bool = False) -> Array:
    """The array with time first and any colours last, and without spare axes of length one."""
    frames = array
    while frames.ndim > 3 and 1 in frames.shape and not (frames.ndim == 4 and frames.shape[::3] in ((1, 3), (1, 4))):
        frames = frames.squeeze(frames.ndim - 1 - frames.shape[::-1].index(1))
    if time_last and frames.ndim > 2:
        frames = np.moveaxis(frames, -1, 0)
    if frames.ndim == 4 and frames.shape[1] in (3, 4) and frames.shape[3] > 4:
        frames = np.moveaxis(frames, 1, 3)
    if frames.ndim < 3 or frames.shape[3:] not in ((), (3,), (4,)) or frames.dtype.kind not in "biuf":
        shape = "(H, W, T)" if time_last else "(T, H, W)"
        raise InputError(f"{where} holds {array.dtype} {array.shape}; a clip is numbers of the shape {shape}")
    return frames


def as_frames(where: str, block: Array) -> Array:
    """A few frames as every reader gives them: finite, with true as 255, and with colours in OpenCV's order."""
    if block.dtype == bool:
        block = np.where(block, np.uint8(255), np.uint8(0))
    if block.dtype.kind == "f" and not np.isfinite(block).all():
        raise InputError(f"{where} holds NaN or infinite values; use 0 for the background")
    if block.ndim == 4:
        return block.take([2, 1, 0, 3][: block.shape[3]], axis=3)
    return np.ascontiguousarray(block)


def npy(file: File) -> Array:
    with report_damaged_file(file.where, "a whole .npy file of numbers"):
        if file.content is None:
            return np.lib.format.open_memmap(file.where, mode="r")
        return np.lib.format.read_array(io.BytesIO(file.content), allow_pickle=False)


def npz(file: File) -> dict[str, Any]:
    with report_damaged_file(file.where, "a whole .npz file of numbers"), file.open() as stream:
        limits.check_array(file.where, sum(member.file_size for member in zipfile.ZipFile(stream).infolist()))
        stream.seek(0)
        return dict(np.load(stream, allow_pickle=False))


def read_mat_variables(file: File, wanted: Sequence[str] | None = None) -> dict[str, Any]:
    """The variables of a MATLAB file, or those of them that are wanted."""
    from scipy.io import loadmat

    if hdf5.is_matlab_v73(file):
        return hdf5.read_hdf5_variables(file, wanted)
    with report_damaged_file(file.where, "a .mat file"), file.open() as stream:
        header = stream.read(128)
        unpacked, order = 0, "<" if header.endswith(b"IM") else ">"
        while header.endswith((b"IM", b"MI")) and (tag := stream.read(8)):
            kind, size = struct.unpack(f"{order}II", tag)
            end = stream.tell() + size
            if kind == COMPRESSED:
                _, size = struct.unpack(f"{order}II", zlib.decompressobj().decompress(stream.read(1024), 8))
            unpacked += size
            stream.seek(end)
        limits.check_array(file.where, unpacked)
        stream.seek(0)
        variables = loadmat(stream, variable_names=wanted)
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def block_length(height: int, width: int) -> int:
    return min(1 + BLOCK_PIXELS // (height * width), 256)


def spread_indices(length: int, count: int) -> Sequence[int]:
    """Up to `count` indices from the first to the last. Uneven steps keep them from locking onto a periodic motion."""
    if length <= count:
        return range(length)
    golden = (5**0.5 - 1) / 2
    return sorted({int((step + step * golden % 1) * length / count) for step in range(count)})
