import numpy as np
import pytest
from scipy import ndimage

from benchbox_plugins.geometry.alignment import boxes_and_centroids
from benchbox_plugins.kernels.canvas import add_coverage_to_canvas


@pytest.fixture
def masks():
    return np.pad(np.random.default_rng(0).random((3, 11, 8)) < 0.4, ((0, 0), (2, 3), (4, 1)))


def test_boxes_and_centres_are_scipys(masks):
    for mask, box, centre in zip(masks, *boxes_and_centroids(masks), strict=True):
        rows, columns = ndimage.find_objects(mask.astype(int))[0]
        assert box.tolist() == [rows.start, rows.stop, columns.start, columns.stop]
        np.testing.assert_allclose(centre, np.add(ndimage.center_of_mass(mask), 0.5))


@pytest.mark.parametrize("step", [1, 3, 4, 7, 18])
@pytest.mark.parametrize("corner", [(0, 0), (-9, 5), (21, -6), (-150, 3), (70, 70)])
def test_cells_hold_what_counting_quarter_pixels_gives(masks, corner, step):
    pixels, (boxes, _) = masks.view(np.uint8), boxes_and_centroids(masks)
    top, left = np.add(corner, 200)
    fine = np.pad(masks.repeat(4, axis=1).repeat(4, axis=2), ((0, 0), (200, 200), (200, 200)))
    expected = fine[:, top : top + 9 * step, left : left + 7 * step].reshape(3, 9, step, 7, step).mean(axis=(2, 4))
    each, total = np.zeros((3, 9, 7), np.float32), np.zeros((1, 9, 7), np.float32)
    for out in (each, total):
        add_coverage_to_canvas(pixels, boxes, np.tile(corner, (3, 1)) / 4, np.full(3, step / 4), out)
    np.testing.assert_allclose(each, expected, atol=1e-6)
    np.testing.assert_allclose(total[0], expected.sum(axis=0), atol=1e-6)
