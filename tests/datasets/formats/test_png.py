import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchbox.datasets.formats import png


def encoded(image, kinds):
    """PNG's five predictions, as the standard states them."""
    padded = np.pad(image.astype(int), ((1, 0), (1, 0)))
    a, b, c = padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]
    paeth = np.choose(np.argmin([abs(b - c), abs(a - c), abs(a + b - 2 * c)], axis=0), [a, b, c])
    predicted = np.choose(kinds[:, None], [0 * a, a, b, (a + b) // 2, paeth])
    data = zlib.compress(np.column_stack([kinds, image - predicted]).astype(np.uint8).tobytes())
    chunks = (
        b"IHDR" + struct.pack(">II", *image.shape[::-1]) + png.GREY,
        b"IDAT" + data[:9],
        b"IDAT" + data[9:],
        b"IEND",
    )
    return png.SIGNATURE + b"".join(map(png.chunk, chunks))


@settings(max_examples=300)
@given(st.integers(0, 10**6), st.integers(1, 14), st.integers(1, 14), st.integers(1, 3), st.integers(0, 5))
def test_any_rectangles_under_any_prediction_come_back_exactly(seed, height, width, count, kind):
    rng = np.random.default_rng(seed)
    images = np.zeros((count, height, width), np.uint8)
    for image in images:
        for _ in range(rng.integers(3)):
            top, left = rng.integers(height), rng.integers(width)
            image[top : top + rng.integers(1, 12), left : left + rng.integers(1, 12)] = rng.choice([1, 77, 255])
    files = [encoded(image, rng.integers(5, size=height) if kind == 5 else np.full(height, kind)) for image in images]
    assert np.array_equal([cv2.imdecode(np.frombuffer(file, np.uint8), -1) for file in files], images)
    assert np.array_equal(png.decode(files, height, width), images)


def test_every_cut_and_every_changed_byte_is_declined():
    file = encoded(np.eye(8, dtype=np.uint8), np.zeros(8, int))
    for at in range(len(file)):
        assert png.decode([file[:at]], 8, 8) is None
        assert png.decode([file[:at] + bytes([file[at] ^ 1]) + file[at + 1 :]], 8, 8) is None


@pytest.mark.parametrize("image", [np.eye(8, dtype=np.uint16), np.ones((8, 8, 3), np.uint8), np.eye(9, dtype=np.uint8)])
def test_other_kinds_are_declined(image):
    assert png.decode([cv2.imencode(".png", image)[1].tobytes()], 8, 8) is None
