"""HDF5 files, and MATLAB's v7.3 files, which are HDF5 inside.

Only what the file itself holds is read. Links to other files, and datasets that are stored in other files, are refused.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from benchbox.core.errors import InputError
from benchbox.datasets.formats import limits
from benchbox.datasets.formats.sources import File, report_damaged_file

MAX_NESTING = 16
MAX_DATASETS = 200_000
MATLAB_NUMBER_CLASSES = ("double", "single", "logical", "int", "uint")
"""How the names of MATLAB's classes of numbers begin."""


def is_matlab_v73(file: File) -> bool:
    with file.open() as stream:
        header = stream.read(128)
    return header.startswith(b"MATLAB 7.3") or header[124:] == b"\0\2IM"


def read_hdf5_variables(file: File, wanted: Sequence[str] | None = None) -> dict[str, Any]:
    """Read the arrays of an HDF5 or MATLAB v7.3 file into memory.

    Parameters
    ----------
    file : File
        The file, on disk or from an archive.
    wanted : sequence of str, optional
        The names of the top-level variables to read. By default all are read.

    Returns
    -------
    dict
        Each array by its name. The arrays in a group are named ``group/name``, and text becomes arrays of `str`.
        MATLAB's variables come as `scipy.io.loadmat` gives those of older files: with MATLAB's order of axes,
        cell arrays as arrays of objects, and structs as record arrays.
    """
    import h5py

    is_matlab = is_matlab_v73(file)
    expected = "a .mat file" if is_matlab else "an HDF5 file"
    with report_damaged_file(file.where, expected), file.open() as stream, h5py.File(stream, "r") as root:
        reader = Hdf5Reader(file.where, root)
        names = [name for name in root if not name.startswith("#") and (wanted is None or name in wanted)]
        if is_matlab:
            return {name: reader.read_matlab_value(reader.open_member(root, name)) for name in names}
        return reader.read_group(root, names)


class Hdf5Reader:
    """Reads the datasets of one open file, and keeps their total size within the limits."""

    def __init__(self, path: str, root: Any) -> None:
        self.path = path
        self.root = root
        self.bytes_read = 0
        self.objects_opened = 0

    def open_member(self, group: Any, name: str) -> Any:
        """A group's dataset or subgroup. A soft link is refused too, because its path may pass through another file."""
        import h5py

        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            raise InputError(f"{self.path}: {name!r} is a link, which is not followed; save the array itself")
        return group[name]

    def check_nesting_and_count(self, depth: int) -> None:
        self.objects_opened += 1
        if depth > MAX_NESTING or self.objects_opened > MAX_DATASETS:
            raise InputError(
                f"{self.path} is over the limit of {MAX_DATASETS:,} arrays, nested at most {MAX_NESTING} deep"
            )

    def read_dataset(self, dataset: Any) -> Any:
        import h5py

        if dataset.is_virtual or dataset.external:
            raise InputError(
                f"{self.path}: the data of {dataset.name!r} lies in another file, which is not opened; "
                "save the array itself"
            )
        if dataset.shape is None:
            return np.zeros(0)
        self.bytes_read += dataset.nbytes
        chunk_bytes = math.prod(dataset.chunks or ()) * dataset.dtype.itemsize  # A chunk may exceed its dataset.
        limits.check_array_size(self.path, max(self.bytes_read, chunk_bytes))
        if h5py.check_string_dtype(dataset.dtype):
            return np.asarray(dataset.asstr("utf-8")[()], str)
        return np.asarray(dataset[()])

    def read_group(self, group: Any, names: Sequence[str], depth: int = 0) -> dict[str, Any]:
        """The named members' arrays, including all those in subgroups."""
        import h5py

        arrays = {}
        for name in names:
            self.check_nesting_and_count(depth)
            member = self.open_member(group, name)
            if isinstance(member, h5py.Dataset):
                arrays[name] = self.read_dataset(member)
            elif isinstance(member, h5py.Group):
                for inner_name, array in self.read_group(member, list(member), depth + 1).items():
                    arrays[f"{name}/{inner_name}"] = array
        return arrays

    def read_matlab_value(self, node: Any, depth: int = 0) -> Any:
        """Numbers, text, a cell array or a struct. Anything else, such as a table or a function, becomes None."""
        import h5py

        self.check_nesting_and_count(depth)
        matlab_class = np.asarray(node.attrs.get("MATLAB_class", "double")).astype(str).item()
        if isinstance(node, h5py.Group):
            return self.read_matlab_struct(node, depth) if matlab_class == "struct" else None
        if node.attrs.get("MATLAB_empty"):
            return np.zeros((0, 0))
        array = self.read_dataset(node).T  # MATLAB stores columns first.
        if h5py.check_ref_dtype(node.dtype):
            cells = np.empty(array.shape, object)
            for index, reference in np.ndenumerate(array):
                cells[index] = self.read_matlab_value(self.root[reference], depth + 1)
            return cells
        if matlab_class == "char":
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in array])
        return array if matlab_class.startswith(MATLAB_NUMBER_CLASSES) else None

    def read_matlab_struct(self, group: Any, depth: int) -> Any:
        struct = np.empty((1, 1), [(name, object) for name in group])
        for name in group:
            struct[name][0, 0] = self.read_matlab_value(self.open_member(group, name), depth + 1)
        return struct
