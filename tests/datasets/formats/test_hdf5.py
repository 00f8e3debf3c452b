import h5py
import numpy as np
import pytest

from benchbox import InputError
from benchbox.datasets.formats import arrays
from benchbox.datasets.formats.sources import File


def write_matlab_v73(path, fill):
    """MATLAB puts a header of its own before the HDF5 file."""
    with h5py.File(path, "w", userblock_size=512) as file:
        fill(file)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path


def add_matlab_variable(group, name, array, matlab_class):
    dataset = group.create_dataset(name, data=array.T)
    dataset.attrs["MATLAB_class"] = np.bytes_(matlab_class)
    return dataset


def test_a_stack_or_a_dataset_for_each_frame(make, tmp_path):
    masks = make.walker(frames=12)
    with h5py.File(tmp_path / "stack.h5", "w") as file:
        file.create_dataset("clip/masks", data=masks, compression="gzip")
        file["clip/fps"], file["name"] = 25, "walk"
    with h5py.File(tmp_path / "frames.hdf5", "w") as file:
        file.update({f"frames/{index}": mask for index, mask in enumerate(masks)})
    assert np.array_equal(make.read(tmp_path / "stack.h5"), masks)
    assert np.array_equal(make.read(tmp_path / "frames.hdf5"), masks)


def test_matlab_v73_stacks_and_cell_arrays(make, tmp_path):
    masks = make.walker(frames=12).astype(np.uint8)

    def stack(file):
        add_matlab_variable(file, "masks", masks.transpose(1, 2, 0), "logical")
        add_matlab_variable(file, "name", np.uint16([list(b"walk")]), "char")

    def cells(file):
        frames = [add_matlab_variable(file, f"#refs#/{index}", mask, "uint8").ref for index, mask in enumerate(masks)]
        add_matlab_variable(file, "frames", np.array([frames], h5py.ref_dtype), "cell")

    for fill in (stack, cells):
        assert np.array_equal(make.read(write_matlab_v73(tmp_path / f"{fill.__name__}.mat", fill)), masks)
    assert arrays.read_mat_variables(File(str(tmp_path / "stack.mat")), ["name"]) == {"name": ["walk"]}


def test_a_file_that_matlab_wrote_reads_as_its_older_twin():
    from pathlib import Path

    import scipy.io

    folder = Path(scipy.io.__file__).parent / "matlab/tests/data"
    if not folder.exists():
        pytest.skip("SciPy was installed without its test data")
    new, old = (
        arrays.read_mat_variables(File(str(folder / f"{name}_7.4_GLNX86.mat"))) for name in ("testhdf5", "testdouble")
    )
    assert np.array_equal(new["testdouble"], old["testdouble"])


def link(file, other):
    file["masks"] = h5py.ExternalLink(str(other), "masks")


def external_storage(file, other):
    file.create_dataset("masks", (4, 9, 9), np.uint8, external=[(str(other), 0, 324)])


def virtual(file, other):
    layout = h5py.VirtualLayout((4, 9, 9), np.uint8)
    layout[:] = h5py.VirtualSource(str(other), "masks", (4, 9, 9))
    file.create_virtual_dataset("masks", layout)


def huge(file, other):
    file.create_dataset("masks", (10**5, 1000, 1000), np.uint8, chunks=True)


def circular(file, other):
    group = file.create_group("group")
    group["itself"] = group


@pytest.mark.parametrize(
    ("fill", "cause"),
    [
        (link, "is a link"),
        (external_storage, "another file"),
        (virtual, "another file"),
        (huge, "over the limit"),
        (circular, "over the limit"),
    ],
)
def test_other_files_are_not_opened_and_limits_hold(make, tmp_path, fill, cause):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["masks"] = np.ones((4, 9, 9), np.uint8)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        fill(file, tmp_path / "other.h5")
    with pytest.raises(InputError, match=rf"a\.h5.*{cause}"):
        make.read(tmp_path / "a.h5")


def test_a_damaged_file_is_named(make):
    with pytest.raises(InputError, match=r"a\.h5 is truncated, damaged or not an HDF5 file"):
        make.read(make.write({"a.h5": b"\x89HDF\r\n\x1a\n"}) / "a.h5")
