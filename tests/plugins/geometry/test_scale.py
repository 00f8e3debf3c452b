import numpy as np
import pytest
from scipy import ndimage
from skimage import draw

import benchbox
from benchbox_plugins.geometry.scale import MAX_MAGNIFICATION, scale_to_size, shrink_to_size, silhouette_size

DISC = np.hypot(*np.mgrid[-250:250, -250:250] + 0.3) < 100


def shrunk(mask, factor):
    masks = benchbox.crop(mask[None])
    return shrink_to_size(masks, silhouette_size(masks) / factor)[0]


def test_stature_is_the_longer_extent_and_ignores_a_stray_frame():
    masks = np.zeros((9, 100, 100), bool)
    masks[:4, :40, :10] = masks[4:8, :10, :40] = masks[8] = True
    assert silhouette_size(masks) == 40


def test_a_person_near_the_size_is_untouched():
    masks = benchbox.crop(np.tri(90, 30, dtype=bool)[None])
    assert shrink_to_size(masks, 70) is scale_to_size(masks, 70) is scale_to_size(masks, 115) is masks


@pytest.mark.parametrize("factor", [2.5, 4, 7.3])
@pytest.mark.parametrize("degrees", range(0, 360, 15))
def test_a_thin_limb_stays_whole_attached_and_thin(degrees, factor):
    tip = np.round(240 * np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])).astype(int)
    mask = DISC.copy()
    mask[draw.line(250, 250, *(250 + tip))] = True
    small = shrunk(mask, factor)
    assert ndimage.label(small, np.ones((3, 3)))[1] == 1
    np.testing.assert_allclose(small.shape, (np.array(benchbox.crop(mask).shape) - 4) / factor + 4, atol=2)
    limb = small & ~ndimage.binary_dilation(ndimage.binary_opening(small, np.ones((3, 3))))
    assert limb.sum() < 1.5 * 140 / factor


@pytest.mark.parametrize("factor", [2, 3.3, 5])
def test_the_body_keeps_its_area(factor):
    assert shrunk(DISC, factor).sum() == pytest.approx(DISC.sum() / factor**2, rel=0.025)


def test_specks_of_noise_do_not_grow_into_pixels():
    noisy = DISC ^ (np.random.default_rng(0).random(DISC.shape) < 0.02)
    assert shrunk(noisy, 4).sum() == pytest.approx(DISC.sum() / 4**2, rel=0.025)


def test_no_frame_becomes_blank():
    masks = np.zeros((5, 900, 900), bool)
    masks[:4], masks[4, 450, 450] = True, True
    assert shrink_to_size(benchbox.crop(masks), 20).sum(axis=(1, 2)).tolist() == [400] * 4 + [1]


@pytest.mark.parametrize("radius", [10, 17, 25, 60])
def test_a_disc_of_any_size_becomes_a_smooth_disc_of_the_size(radius):
    [disc] = scale_to_size(benchbox.crop(np.hypot(*np.mgrid[-70:70, -70:70] + 0.3)[None] < radius), 70)
    y, x = np.indices(disc.shape) - np.reshape(ndimage.center_of_mass(disc), (2, 1, 1))
    assert np.abs(np.hypot(y, x)[disc != (np.hypot(y, x) < 35)] - 35).max(initial=0) < max(1, 0.6 * 35 / radius)


@pytest.mark.parametrize("size", range(27, 40))
def test_scaling_up_keeps_a_lone_pixel(size):
    masks = np.zeros((100, 20, 20), bool)
    masks[:80], masks[np.arange(80, 100), np.arange(20), np.arange(20)] = True, True
    assert scale_to_size(benchbox.crop(masks), size).any(axis=(1, 2)).all()


def test_a_speck_is_scaled_up_only_so_far():
    assert silhouette_size(scale_to_size(benchbox.crop(np.ones((1, 2, 2), bool)), 70)) == 2 * MAX_MAGNIFICATION
