import numpy as np

import benchbox
from benchbox_plugins.geometry.alignment import remove_travel


def square_at(*corners):
    masks = np.zeros((len(corners), 40, 60), bool)
    for mask, (y, x) in zip(masks, corners, strict=True):
        mask[y : y + 4, x : x + 4] = True
    return masks


def test_a_parabola_is_taken_out_by_degree_two_and_not_by_degree_one():
    masks = square_at(*[(t * t, 5 * t) for t in range(5)])
    np.testing.assert_array_equal(remove_travel(masks, 2), benchbox.crop(square_at(*[(0, 0)] * 5)))
    np.testing.assert_array_equal(
        remove_travel(masks, 1), benchbox.crop(square_at(*[((t - 2) ** 2, 0) for t in range(5)]))
    )


def test_clips_with_fewer_frames_than_the_fit_has_terms():
    for corners in ([(3, 7)], [(3, 7), (20, 41)]):
        np.testing.assert_array_equal(
            remove_travel(square_at(*corners), 2), benchbox.crop(np.ones((len(corners), 4, 4), bool))
        )
