import os
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchbox import InputError
from benchbox.extraction import rows as module
from benchbox.extraction.rows import write_rows


@given(lengths=st.lists(st.integers(1, 5), min_size=1, max_size=8), data=st.data())
def test_any_selection_reads_back(tmp_path_factory, lengths, data):
    rng = np.random.default_rng(0)
    windows = [rng.random((length, 3), np.float32) for length in lengths]
    index = np.array(data.draw(st.lists(st.integers(0, len(lengths) - 1), min_size=1)))
    rows = write_rows(tmp_path_factory.mktemp("rows"), windows)[index]
    for found, position in zip(rows.sequences(), index, strict=True):
        assert np.array_equal(found, windows[position])
    assert np.array_equal(rows.stacked(), np.concatenate([windows[position] for position in index]))


def test_sequences_of_other_lengths_are_resampled_linearly(tmp_path):
    rows = write_rows(tmp_path, [np.linspace(0, 8, length)[:, None] for length in (2, 5, 9)])
    assert np.allclose(replace(rows, length=5), [[0, 2, 4, 6, 8]] * 3)


def test_blocks_are_bounded_and_complete(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "BLOCK_BYTES", 100)
    matrix = np.arange(92, dtype=np.float32).reshape(23, 4)
    blocks = list(write_rows(tmp_path, matrix).blocks())
    assert max(block.nbytes for block in blocks) <= 100
    assert np.array_equal(np.concatenate(blocks), matrix)


def test_a_file_that_was_cut_short_is_an_error(tmp_path):
    rows = write_rows(tmp_path, np.ones((3, 4)))
    os.truncate(rows.path, 40)
    with pytest.raises(InputError, match="cut short"):
        np.asarray(rows)
