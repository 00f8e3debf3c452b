import numpy as np
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from benchbox import crop
from benchbox.datasets import store


@given(arrays(bool, array_shapes(min_dims=3, max_dims=3, min_side=0, max_side=9)))
def test_masks_come_back_as_they_went_in(masks):
    stored = store.store_masks(masks)
    assert np.array_equal(stored(), masks)
    assert stored.usable == masks.any(axis=(1, 2)).sum()


def test_the_digest_is_of_the_masks_whatever_their_type_or_layout():
    masks = np.random.default_rng(0).random((3, 5, 7)) > 0.5
    assert store.store_masks(masks).digest == store.store_masks(np.asfortranarray(masks * np.uint8(255))).digest
    assert store.store_masks(masks).digest != store.store_masks(masks[::-1]).digest


def test_cropping_adds_background_where_a_shape_touches_the_frame():
    cropped = crop(np.ones((2, 3, 4), bool))
    assert np.array_equal(cropped, np.pad(np.ones((2, 3, 4), bool), ((0, 0), (2, 2), (2, 2))))
    assert not cropped.flags.writeable
