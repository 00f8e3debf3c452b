"""Frames in an array: from .npy, .npz, .mat and HDF5 files, from pickles, and from memory."""

import io
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.datasets.formats import hdf5, limits, names, numbering, pickles
from benchbox.datasets.formats.sources import File, report_damaged_file
from benchbox.datasets.formats.time_axis import TimeAxis, require_plausible_time_axis

BLOCK_PIXELS = 2**20
MAT_COMPRESSED_TYPE = 15
"""The type of a .mat file's variable that is compressed with zlib."""


class ArrayReader:
    """Reads a clip from an array of `(T, H, W)`, or of `(T, H, W, C)` in red, green, blue and perhaps alpha."""

    numbers: Sequence[float] = ()

    def __init__(self, path: str, open_array: Callable[[], Array], *, lossy: bool = False) -> None:
        """`open_array` is called for each block, so that a memory-mapped file does not keep the pages already read."""
        self.where = path
        self.open_array = open_array
        self.lossy = lossy
        self.length, height, width = open_array().shape[:3]
        self.size = height, width
        limits.check_frame_size(path, height, width)

    def sample(self, count: int) -> list[Array]:
        return list(to_opencv_frames(self.where, self.open_array()[list(spread_indices(self.length, count))]))

    def blocks(self, start: int = 0) -> Iterator[Array]:
        step = frames_per_block(*self.size)
        for first in range(start, self.length, step):
            yield to_opencv_frames(self.where, self.open_array()[first : first + step])


def open_array_clip(file: File, time_axis: TimeAxis = "auto") -> ArrayReader:
    """A reader for the one clip in a file of arrays."""
    path = file.where
    if names.has_extension(path, (".npy",)) and file.content is None:
        to_clip(path, read_npy(file), time_axis)
        return ArrayReader(path, lambda: move_time_first(path, read_npy(file), time_axis))
    if names.has_extension(path, (".pkl",)):
        # These are OpenGait's, whose frames are too small and too tightly cropped to tell the time axis by.
        frames = move_time_first(path, pickles.read_pickled_array(path, file.read()), time_axis)
    else:
        frames = clip_among_variables(path, read_variables(file), time_axis, is_matlab=is_matlab_file(file))
    return ArrayReader(path, lambda: frames)


def read_array_image(file: File) -> Array:
    """The one `(H, W)` or `(H, W, C)` image in a file of arrays."""
    variables = read_variables(file)
    pictures = [value for value in variables.values() if isinstance(value, np.ndarray) and has_two_long_axes(value)]
    if len(pictures) != 1:
        raise InputError(f"{file.where} must hold one image, but holds {describe_variables(variables)}")
    image = pictures[0].squeeze()
    if not is_single_image(image):
        raise InputError(f"{file.where} holds {image.dtype} {image.shape}, but a shape is one image, (H, W)")
    limits.check_still_image_size(file.where, *image.shape[:2])
    return image


def is_single_image(array: Array) -> bool:
    return array.dtype.kind in "biuf" and (array.ndim == 2 or array.shape[2:] in ((3,), (4,)))


def is_matlab_file(file: File) -> bool:
    return names.has_extension(file.where, (".mat",)) or hdf5.is_matlab_v73(file)


def read_variables(file: File) -> dict[str, Any]:
    """The variables in a file of arrays, by name."""
    if names.has_extension(file.where, (".mat",)):
        return read_mat_variables(file)
    if names.has_extension(file.where, names.HDF5):
        return hdf5.read_hdf5_variables(file)
    if names.has_extension(file.where, (".npz",)):
        return read_npz(file)
    if names.has_extension(file.where, (".pkl",)):
        return {"one array": pickles.read_pickled_array(file.where, file.read())}
    return {"one array": read_npy(file)}


def describe_variables(variables: Mapping[str, Any]) -> str:
    return abbreviated_list(list(variables)) or "nothing"


def clip_among_variables(path: str, variables: Mapping[str, Any], time_axis: TimeAxis, *, is_matlab: bool) -> Array:
    """The one clip among a file's variables: a stack, a cell array of frames, or a numbered variable for each frame."""
    candidates = {name: value for name, value in variables.items() if isinstance(value, np.ndarray)}
    pictures = {name: array for name, array in candidates.items() if has_two_long_axes(array) or is_cell_array(array)}
    if len(pictures) > 1 and all(name[-1:].isdigit() and is_one_frame(array) for name, array in pictures.items()):
        frames = list(pictures.values())
        order, _ = numbering.sort_frame_names(path, list(pictures))
        return stack_frames(path, [frames[index] for index in order])
    if len(candidates) > 1:
        candidates = {name: array for name, array in pictures.items() if array.ndim > 2 or is_cell_array(array)}
    if len(candidates) != 1:
        raise InputError(f"{path} must hold one array of frames, but holds {describe_variables(variables)}")
    [array] = candidates.values()
    if is_cell_array(array):
        return stack_frames(path, list(array.flat))
    return to_clip(path, array, time_axis, is_matlab=is_matlab)


def has_two_long_axes(array: Array) -> bool:
    return sum(length > 1 for length in array.shape) >= 2


def is_one_frame(array: Array) -> bool:
    """Whether exactly two axes are too long to be colour channels."""
    return sum(length > 4 for length in array.shape) == 2


def is_cell_array(array: Array) -> bool:
    """Whether this is a MATLAB cell array with a frame in each cell."""
    return array.dtype == object and all(isinstance(cell, np.ndarray) and is_one_frame(cell) for cell in array.flat)


def stack_frames(path: str, frames: Sequence[Array]) -> Array:
    if len({frame.shape for frame in frames}) != 1:
        raise InputError(f"{path}: the frames of a clip must have one size")
    return move_time_first(path, np.stack(frames))


def to_clip(path: str, array: Array, time_axis: TimeAxis, *, is_matlab: bool = False) -> Array:
    """The array with time first. Unless the user names the time axis, it must seem to be where the format has it."""
    if time_axis != "auto":
        return move_time_first(path, array, time_axis)
    frames = move_time_first(path, array, "last" if is_matlab else "first")
    require_plausible_time_axis(path, frames, is_matlab=is_matlab)
    return frames


def move_time_first(path: str, array: Array, time_axis: TimeAxis = "first") -> Array:
    """The array with time first and any colours last, and without spare axes of length one."""
    frames = array
    if isinstance(time_axis, int):
        if not -array.ndim <= time_axis < array.ndim:
            raise InputError(f"{path} holds an array of {array.shape}, which has no axis {time_axis} for time_axis")
        frames = np.moveaxis(frames, time_axis, 0)
    while frames.ndim > 3 and 1 in frames.shape and not is_one_colour_frame(frames):
        last_spare_axis = frames.ndim - 1 - frames.shape[::-1].index(1)
        frames = frames.squeeze(last_spare_axis)
    if time_axis == "last" and frames.ndim > 2:
        frames = np.moveaxis(frames, -1, 0)
    if frames.ndim == 4 and frames.shape[1] in (3, 4) and frames.shape[3] > 4:
        frames = np.moveaxis(frames, 1, 3)
    if frames.ndim < 3 or frames.shape[3:] not in ((), (3,), (4,)) or frames.dtype.kind not in "biuf":
        expected = "(H, W, T)" if time_axis == "last" else "(T, H, W)"
        raise InputError(f"{path} holds {array.dtype} {array.shape}; a clip is numbers of the shape {expected}")
    return frames


def is_one_colour_frame(frames: Array) -> bool:
    return frames.ndim == 4 and frames.shape[0] == 1 and frames.shape[3] in (3, 4)


def to_opencv_frames(path: str, frames: Array) -> Array:
    """Some frames as every reader gives them: finite, with true as 255, and with colours in OpenCV's order."""
    if frames.dtype == bool:
        frames = np.where(frames, np.uint8(255), np.uint8(0))
    if frames.dtype.kind == "f" and not np.isfinite(frames).all():
        raise InputError(f"{path} holds NaN or infinite values; use 0 for the background")
    if frames.ndim == 4:
        return frames.take([2, 1, 0, 3][: frames.shape[3]], axis=3)
    return np.ascontiguousarray(frames)


def read_npy(file: File) -> Array:
    with report_damaged_file(file.where, "a whole .npy file of numbers"):
        if file.content is None:
            return np.lib.format.open_memmap(file.where, mode="r")
        return np.lib.format.read_array(io.BytesIO(file.content), allow_pickle=False)


def read_npz(file: File) -> dict[str, Any]:
    with report_damaged_file(file.where, "a whole .npz file of numbers"), file.open() as stream:
        limits.check_array_size(file.where, sum(member.file_size for member in zipfile.ZipFile(stream).infolist()))
        stream.seek(0)
        return dict(np.load(stream, allow_pickle=False))


def read_mat_variables(file: File, wanted: Sequence[str] | None = None) -> dict[str, Any]:
    """The variables of a MATLAB file of any version, or only those with the `wanted` names."""
    if hdf5.is_matlab_v73(file):
        return hdf5.read_hdf5_variables(file, wanted)
    from scipy.io import loadmat

    with report_damaged_file(file.where, "a .mat file"), file.open() as stream:
        limits.check_array_size(file.where, unpacked_mat_size(file))
        variables = loadmat(stream, variable_names=wanted)
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def unpacked_mat_size(file: File) -> int:
    """The bytes that the variables of a MATLAB v5 to v7 file take when unpacked, going by their tags."""
    with file.open() as stream:
        byte_order = {b"IM": "<", b"MI": ">"}.get(stream.read(128)[-2:])
        total_size = 0
        while byte_order and (tag := stream.read(8)):
            data_type, size = struct.unpack(f"{byte_order}II", tag)
            next_tag = stream.tell() + size
            if data_type == MAT_COMPRESSED_TYPE:
                inner_tag = zlib.decompressobj().decompress(stream.read(1024), 8)
                _, size = struct.unpack(f"{byte_order}II", inner_tag)
            total_size += size
            stream.seek(next_tag)
    return total_size


def frames_per_block(height: int, width: int) -> int:
    return min(1 + BLOCK_PIXELS // (height * width), 256)


def spread_indices(length: int, count: int) -> Sequence[int]:
    """Up to `count` indices from all through a clip. Uneven steps keep them from locking onto a periodic motion."""
    if length <= count:
        return range(length)
    golden_ratio = (5**0.5 - 1) / 2
    return sorted({int((step + step * golden_ratio % 1) * length / count) for step in range(count)})
