import numpy as np
import pytest
import pywt
from scipy import ndimage, stats
from sklearn.decomposition import PCA

import benchbox
from benchbox_plugins.descriptors import haar_pca as module
from benchbox_plugins.descriptors.haar_pca import contour_image, draw_steps, haar_subimage, project_on_image_axes

DIAMOND = np.abs(np.indices((64, 64)) - 31.5).sum(axis=0) <= 32
OUTLINE = DIAMOND & ~ndimage.binary_erosion(DIAMOND)


def haar_pca(mask, **params):
    return module.haar_pca(benchbox.crop(mask), **params)


def test_subimages_match_pywavelets():
    image = np.random.default_rng(0).normal(size=(16, 16))
    approximation, details = pywt.dwt2(image, "haar")
    np.testing.assert_allclose(
        [haar_subimage(image, name) for name in ("cA", "cH", "cV", "cD")], [approximation, *details]
    )


def test_features_are_the_horizontal_detail_of_the_outline():
    expected = pywt.dwt2(OUTLINE.astype(float), "haar")[1][0].ravel()
    np.testing.assert_allclose(haar_pca(benchbox.crop(DIAMOND), signed=True), expected, atol=1e-7)
    np.testing.assert_allclose(haar_pca(benchbox.crop(DIAMOND)), np.abs(expected), atol=1e-7)


@pytest.mark.parametrize("shape", [(5, 3), (70, 30), (500, 700)])
def test_a_box_of_any_size_becomes_the_same_thin_square(shape):
    square = np.pad(np.zeros((30, 30)), 1, constant_values=1)
    np.testing.assert_array_equal(contour_image(benchbox.crop(np.ones(shape, bool)), 32), square)


def test_an_images_own_components_match_scikit_learn():
    image = np.random.default_rng(0).normal(size=(32, 32))
    np.testing.assert_allclose(
        project_on_image_axes(image, 5), PCA(5, svd_solver="full").fit_transform(image), atol=1e-5
    )


@pytest.mark.parametrize(
    ("params", "length"), [({}, 1024), ({"image_components": 5}, 160), ({"size": 16, "image_components": 9}, 72)]
)
@pytest.mark.parametrize("mask", [[[1]], [[1] * 30], [[1]] * 30, [[1, 0, 0, 1]], OUTLINE, np.ones((9, 9))])
def test_degenerate_shapes_give_finite_features(mask, params, length):
    features = haar_pca(benchbox.crop(np.array(mask, bool)), **params)
    assert features.shape == (length,)
    assert np.isfinite(features).all()


@pytest.mark.parametrize("components", [None, 5])
def test_the_last_picture_shows_the_features(components):
    params = {"size": 32, "signed": False, "image_components": components}
    panel = draw_steps(benchbox.crop(DIAMOND[None]), **params)[-1].panels["step 0"]
    np.testing.assert_array_equal((panel.T if components else panel).ravel(), haar_pca(DIAMOND, **params))


@pytest.mark.slow
def test_the_papers_count_of_valid_vectors_on_weizmann(real_data):
    """With -s, this prints the counts behind docs/published.md."""
    sizes = np.array([16, 32, 64, 128, 256])

    def valid_vectors(masks):
        details = [haar_subimage(contour_image(benchbox.crop(masks[len(masks) // 2]), size), "cH") for size in sizes]
        return np.array([np.sum(np.linalg.eigvalsh(np.cov(detail.T)) > 1e-4) for detail in details])

    counts, clips = benchbox.features(
        valid_vectors, dataset="weizmann", data=real_data("weizmann"), windows="clip", jobs=1
    )
    people = np.array([counts[clips.subject == person].mean(axis=0) for person in clips.subject.unique()])
    for size, means in zip(sizes, people.T, strict=True):
        print(f"l = {size}: {means.mean():.1f} ± {stats.sem(means) * stats.t.ppf(0.975, len(means) - 1):.1f}")
    assert (counts < sizes // 2).all()  # The rank of l/2 centred rows.
    assert (np.diff(people) > 0).all()
