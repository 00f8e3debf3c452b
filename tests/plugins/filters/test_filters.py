import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import regionprops

from benchbox import crop
from benchbox_plugins.filters import damage, morphology
from benchbox_plugins.filters.direction import face_right, mirror

BLOBS = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal((4, 50, 60)), (0, 2, 2)) > -0.02
BAR = np.zeros((20, 70, 50), bool)
BAR[:, 10:60, 15:35] = True


def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("level", [1, 3])
@pytest.mark.parametrize("masks", [BLOBS, BAR])
def test_dilate_and_erode_equal_scipys(masks, level):
    square = np.ones((1, 3, 3))
    assert np.array_equal(morphology.dilate(masks, level=level), ndimage.binary_dilation(masks, square, level))
    assert np.array_equal(morphology.erode(masks, level=level), ndimage.binary_erosion(masks, square, level))


def test_fill_holes_and_largest_equal_scipys():
    for mask, filled, largest in zip(BLOBS, morphology.fill_holes(BLOBS), morphology.largest(BLOBS), strict=True):
        parts = ndimage.label(mask, np.ones((3, 3)))[0]
        assert np.array_equal(filled, ndimage.binary_fill_holes(mask))
        assert np.array_equal(largest, parts == np.bincount(parts[mask]).argmax())


def test_noise_flips_its_share_of_the_box():
    noisy = damage.noise(BAR, rng(), level=3)
    assert set((noisy ^ BAR).sum(axis=(1, 2))) == {30}
    assert not (noisy & ~BAR).any()


def test_the_bar_hides_its_share_of_the_height():
    hidden = np.flatnonzero((damage.occlude(BAR, rng(), level=20) ^ BAR).any(axis=(0, 2)))
    assert len(hidden) == np.ptp(hidden) + 1 == 10


@pytest.mark.parametrize("level", [0.5, 0.75, 1.5])
def test_rescaling_scales_the_area(level):
    assert damage.rescale(BAR, level=level).sum() == pytest.approx(BAR.sum() * level**2, rel=0.08)


@pytest.mark.parametrize("level", [5, 20, 80])
def test_rotation_tilts_by_its_angle_and_cuts_nothing_off(level):
    [region] = regionprops(damage.rotate(crop(BAR, 0), rng(), level=level)[0].astype(int))
    assert abs(np.degrees(region.orientation)) == pytest.approx(level, abs=0.5)
    assert region.area == pytest.approx(1000, rel=0.01)


def test_rotation_cuts_nothing_off_a_silhouette_with_gaps():
    ends = np.zeros((1, 100, 6), bool)
    ends[:, :6] = ends[:, -6:] = True
    assert damage.rotate(ends, rng(), level=90).sum() == ends.sum()


def test_mirror_reverses_the_columns():
    for masks in (BLOBS, BLOBS[:, 3:, ::2], BLOBS[:1, :, :1]):
        assert np.array_equal(mirror(masks), masks[:, :, ::-1])


def test_dropping_blanks_its_share_of_the_frames():
    assert damage.drop_frames(BAR, rng(), level=30).any(axis=(1, 2)).sum() == 14


def test_face_right_mirrors_only_those_who_travel_left():
    flag = BAR.copy()
    flag[:, 10:20, 35:39] = True
    right = np.stack([np.roll(frame, step - 10, axis=1) for step, frame in enumerate(flag)])
    for masks, expected in ((right, right), (mirror(right), right), (flag, flag), (flag[:1], flag[:1])):
        assert np.array_equal(face_right(masks), expected)
