import pickle

import numpy as np
import pytest

from benchbox import InputError
from benchbox.datasets.formats import pickles

ARRAY = np.arange(200, 224).reshape(2, 3, 4)


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("dtype", ["u1", "?", ">u2", "f4"])
@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 1, 0), (1, 0, 2)])
def test_arrays_read_as_pickle_reads_them(protocol, dtype, axes):
    array = ARRAY.astype(dtype).transpose(axes)
    assert np.array_equal(pickles.read_pickled_array("a.pkl", pickle.dumps(array, protocol)), array)


def test_the_names_of_numpy_1():
    content = pickle.dumps(ARRAY, 3).replace(b"numpy._core", b"numpy.core")
    assert np.array_equal(pickles.read_pickled_array("a.pkl", content), ARRAY)


def test_nothing_runs(tmp_path):
    class Touches:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(InputError, match=r"a\.pkl.*io\.open.*never runs code"):
        pickles.read_pickled_array("a.pkl", pickle.dumps(Touches()))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "content",
    [
        b"",
        pickle.dumps(ARRAY)[:-30],
        pickle.dumps([ARRAY]),
        pickle.dumps(ARRAY.astype(object)),
        pickle.dumps(np.dtype("u1")),
        b"\x80\x04Nr\xff\xff\xff\x7f.",
        b"\x80\x05\x96\xff\xff\xff\xff\xff\x00\x00\x00.",
    ],
    ids=["empty", "cut", "list", "objects", "dtype", "huge memo", "huge length"],
)
def test_anything_else_is_refused(content):
    with pytest.raises(InputError, match=r"a\.pkl is refused"):
        pickles.read_pickled_array("a.pkl", content)
