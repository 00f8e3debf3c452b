import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import regionprops

from benchbox import box, crop
from benchbox_plugins.filters import damage, morphology
from benchbox_plugins.filters.direction import face_right, mirror
from benchbox_plugins.filters.rotation import rotate, upright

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
    for mask, filled, largest in zip(
        BLOBS, morphology.fill_holes(BLOBS), morphology.keep_largest_part(BLOBS), strict=True
    ):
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
    [region] = regionprops(rotate(crop(BAR, 0), rng(), level=level)[0].astype(int))
    assert abs(np.degrees(region.orientation)) == pytest.approx(level, abs=0.5)
    assert region.area == pytest.approx(1000, rel=0.01)


def test_rotation_cuts_nothing_off_a_silhouette_with_gaps():
    ends = np.zeros((1, 100, 6), bool)
    ends[:, :6] = ends[:, -6:] = True
    assert rotate(ends, rng(), level=90).sum() == ends.sum()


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


def lean(mask):
    return np.degrees(regionprops(mask.astype(int))[0].orientation)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("level", [0, 5, 20, 40])
def test_upright_undoes_a_tilt(level, seed):
    straight = upright(rotate(BAR[:3], np.random.default_rng(seed), level=level))
    assert lean(straight[0]) == pytest.approx(0, abs=0.5)
    assert straight[0].sum() == pytest.approx(1000, rel=0.02)


def test_upright_goes_by_the_standing_frames_of_one_who_bends():
    bending = np.zeros((12, 70, 70), bool)
    bending[:, 35:65, 10:20] = bending[:4, 5:35, 10:20] = bending[4:, 30:40, 10:45] = True
    assert abs(lean(bending[-1])) > 30
    assert np.array_equal(crop(upright(bending)), crop(bending))


def test_upright_leaves_one_who_lies_or_crouches():
    lying, crouching = rotate(BAR, rng(), level=75), rotate(BAR[:, :34], rng(), level=20)
    assert upright(lying) is lying
    assert upright(crouching) is crouching


def test_narrowing_takes_its_share_of_the_width_and_none_of_the_height():
    assert crop(damage.narrow(BAR, level=50), 0).shape == (20, 50, 10)


@pytest.mark.parametrize("seed", range(5))
def test_the_pole_stands_still_in_the_way_of_a_walker(seed):
    walker = crop(np.stack([np.roll(np.pad(frame, ((0, 0), (0, 60))), 3 * t, axis=1) for t, frame in enumerate(BAR)]))
    seen = damage.pole(walker, np.random.default_rng(seed), level=8)
    hidden = np.flatnonzero((seen ^ walker).any(axis=(0, 1)))
    assert len(hidden) == np.ptp(hidden) + 1 == 4
    assert not seen[:, :, hidden].any()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("level", [20, 100])
def test_the_shadow_lies_at_the_feet_attached_and_as_long_as_stated(level, seed):
    [shaded] = crop(damage.shadow(BAR[:1], np.random.default_rng(seed), level=level), 0)
    assert ndimage.label(shaded)[1] == 1
    assert shaded[:48].sum() == 48 * 20
    across, down = shaded.shape[1] - 20, (shaded.shape[0] - 50 - 1) / damage.FORESHORTENING
    assert np.hypot(across, down) == pytest.approx(49 * level / 100, abs=1.5)


def test_specks_fall_in_and_around_the_person_anew_in_each_frame():
    specked = damage.specks(BAR, rng(), level=5)
    clean = crop(BAR, (specked.shape[1] - 50) // 2)
    blobs = [ndimage.label(frame, np.ones((3, 3)))[1] for frame in specked ^ clean]
    assert np.median(blobs) == max(blobs) == 5
    assert (clean & ~specked).any()
    assert box(specked)[0].start < box(clean)[0].start - 8
    assert not np.array_equal(specked[0], specked[1])


@pytest.mark.parametrize("change", [damage.pole, damage.shadow, damage.specks])
def test_damage_of_level_0_changes_nothing(change):
    assert np.array_equal(crop(change(BLOBS, rng(), level=0)), crop(BLOBS))
