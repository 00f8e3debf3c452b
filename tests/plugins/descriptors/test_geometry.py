import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import regionprops

import benchbox
from benchbox_plugins.descriptors.geometry import geometry

RADII = np.hypot(*np.mgrid[-70:71, -70:71])


def blobs(seed):
    return benchbox.crop(ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(120, 70)), 3) > -0.02)


def test_a_rectangle_has_its_closed_form():
    roundness = (2 * (30 + 10) - 4) ** 2 / (4 * np.pi * 300)
    eccentricity = np.sqrt(1 - (10**2 - 1) / (30**2 - 1))
    assert geometry(benchbox.crop(np.ones((30, 10), bool))) == pytest.approx([1 / 3, 1, 1, roundness, eccentricity, 1])


def test_a_ring_has_its_closed_form():
    aspect, extent, solidity, _, eccentricity, euler = geometry(benchbox.crop((RADII > 30) & (RADII < 60)))
    assert (aspect, eccentricity, euler) == pytest.approx((1, 0, 0), abs=1e-6)
    assert (extent, solidity) == pytest.approx((3 * np.pi / 16, 3 / 4), rel=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_measures_are_scikit_images(seed):
    [region] = regionprops(blobs(seed).astype(int))
    _, extent, solidity, _, eccentricity, euler = geometry(blobs(seed))
    assert (extent, eccentricity, euler) == pytest.approx((region.extent, region.eccentricity, region.euler_number))
    assert solidity == pytest.approx(region.solidity, rel=0.01)


def test_a_mirror_changes_nothing():
    assert geometry(benchbox.crop(blobs(0)[:, ::-1])) == pytest.approx(geometry(blobs(0)))


@pytest.mark.slow
def test_listing_the_descriptors_does_not_import_mahotas():
    script = "import sys; from benchbox_plugins.descriptors import geometry, skeleton; print('mahotas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
