import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.neighbors import KNeighborsClassifier

import benchbox
from benchbox_plugins.classifiers.nn import Nearest

METRICS = ["euclidean", "l1", "cosine"]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("shape", [(1, 1), (7, 3), (131, 2100)])
def test_distances_equal_scikit_learns(metric, shape):
    a, b = np.random.default_rng(0).standard_normal((2, *shape), np.float32)
    b[0] = 0
    for first, second in ((a, b), (a, a)):
        expected = pairwise_distances(first.astype(float), second.astype(float), metric)
        assert np.allclose(Nearest(metric=metric).distances(first, second), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("k", [1, 3, 7])
def test_predictions_equal_scikit_learns(metric, k):
    rng = np.random.default_rng(k)
    gallery, probes, labels = (
        rng.random((80, 5), np.float32),
        rng.random((600, 5), np.float32),
        rng.choice(["a", "b"], 80),
    )
    expected = KNeighborsClassifier(k, metric=metric).fit(gallery, labels).predict(probes)
    assert np.array_equal(Nearest(k=k, metric=metric).fit(gallery, labels).predict(probes), expected)


@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_near_neighbours_in_far_apart_clusters_at_any_scale(scale):
    rng = np.random.default_rng(0)
    a, b = ((rng.choice([-1e4, 1e4], (2, 50, 1)) + rng.random((2, 50, 8))) * scale).astype(np.float32)
    assert np.allclose(Nearest().distances(a, b), cdist(a, b), rtol=1e-4, atol=0)


def test_a_tied_vote_goes_to_the_nearer_class():
    model = Nearest(k=2).fit(np.array([[0.0], [10.0]]), np.array(["a", "b"]))
    assert model.predict(np.array([[4.0], [6.0]])).tolist() == ["a", "b"]


@pytest.mark.parametrize("shape", [(1, 1), (7, 3), (131, 2100)])
def test_chi2_equals_scikit_learns(shape):
    a, b = np.random.default_rng(0).standard_normal((2, *shape), np.float32).clip(0)
    for first, second in ((a, b), (a, a), (a[:1], b)):
        expected = -additive_chi2_kernel(first.astype(float), second.astype(float))
        np.testing.assert_allclose(Nearest(metric="chi2").distances(first, second), expected, rtol=1e-5)


def test_chi2_refuses_negative_features():
    with pytest.raises(benchbox.InputError, match="negative values, down to -2"):
        Nearest(metric="chi2").distances(np.ones((1, 2)), np.array([[1.0, -2]]))


@pytest.mark.parametrize("k", [1, 3, 9])
def test_a_row_at_an_infinite_distance_counts_as_absent(k):
    distances, codes = np.random.default_rng(0).random((5, 9)), np.arange(9) % 3
    masked = np.where(np.arange(9) < 4, distances, np.inf)
    vote = Nearest(k=k)
    np.testing.assert_array_equal(vote.class_scores(masked, codes), vote.class_scores(distances[:, :4], codes[:4]))
