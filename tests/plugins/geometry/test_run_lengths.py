import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from benchbox_plugins.geometry.run_lengths import encode_run_lengths

clips = arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=11), fill=st.just(True))


@given(clips.filter(lambda masks: masks.any(axis=(1, 2)).all()))
def test_runs_cover_each_pixel_once_and_know_the_centroid(masks):
    masks = np.pad(masks, [(0, 0), (1, 1), (1, 1)])
    runs, painted = encode_run_lengths(masks), np.zeros(masks.shape, int)
    frames = runs.repeat_per_run(np.arange(len(masks)))
    for t, y, left, right in zip(frames, *runs[:3], strict=True):
        painted[t, y, left:right] += 1
    assert np.array_equal(painted, masks)
    assert np.array_equal(runs.areas(), masks.sum(axis=(1, 2)))
    assert np.allclose(runs.centroids(), [np.argwhere(mask).mean(axis=0) for mask in masks])


@given(clips.filter(lambda masks: masks[:, 0].any(axis=1).all()), st.integers(1, 11))
def test_selecting_runs_is_blanking_their_rows(masks, last):
    masks = np.pad(masks, [(0, 0), (1, 1), (1, 1)])
    runs = encode_run_lengths(masks)
    masks[:, last + 1 :] = False
    for actual, expected in zip(runs.select(runs.y <= last), encode_run_lengths(masks), strict=True):
        assert np.array_equal(actual, expected)
