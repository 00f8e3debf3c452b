import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import KernelPCA

from benchbox.extraction.rows import write_rows
from benchbox_plugins.transforms.whiten import MAX_BLOCK_ROWS, Whiten


def people(count, takes=10, seed=0):
    """Synthetic rows: who it is in six features, under a nuisance ten times as large along one direction."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count).repeat(takes)
    rows = rng.normal(size=(count, 6))[labels] + 0.05 * rng.normal(size=(len(labels), 6))
    return (rows + 10 * rng.normal(size=(len(labels), 1))).astype(np.float32), labels


def literal_cosines(rows, labels, probes, ridge):
    residuals = rows - np.stack([rows[labels == label].mean(axis=0) for label in labels])
    floor = ridge * rows.var(axis=0).sum() / np.sqrt(len(rows))
    within = residuals.T @ residuals / len(rows) + floor * np.eye(rows.shape[1])
    white = (probes - rows.mean(axis=0)) @ np.linalg.cholesky(np.linalg.inv(within))
    return 1 - cdist(white, white, "cosine")


def recognised(rows, labels, gallery):
    return (labels[gallery][cdist(rows[~gallery], rows[gallery]).argmin(axis=1)] == labels[~gallery]).mean()


@pytest.mark.parametrize("landmarks", [200, 1024])
def test_linear_is_the_inverse_root_of_the_covariance_within_classes(landmarks):
    (rows, labels), probes = people(20), people(5, seed=1)[0]
    white = Whiten(ridge=0.1, landmarks=landmarks).fit(rows, labels).transform(probes)
    np.testing.assert_allclose(white @ white.T, literal_cosines(rows, labels, probes, 0.1), atol=1e-3)


def test_curved_is_the_same_in_scikit_learns_kernel_space():
    (rows, labels), probes = people(5, takes=6), people(3, seed=1)[0]
    space = KernelPCA(kernel="rbf", gamma=2 / rows.var(axis=0).sum()).fit(rows.astype(float))
    expected = literal_cosines(space.transform(rows), labels, space.transform(probes), 1)
    white = Whiten(ridge=1, curvature=4).fit(rows, labels).transform(probes)
    np.testing.assert_allclose(white @ white.T, expected, atol=0.02)


def test_it_carries_over_to_unseen_classes():
    (rows, labels), gallery = people(20, seed=1), np.arange(200) % 10 == 0
    assert recognised(rows, labels, gallery) < 0.5
    assert recognised(Whiten(ridge=0.001, landmarks=40).fit(*people(30)).transform(rows), labels, gallery) > 0.95


def test_curvature_matches_views_that_no_linear_map_can():
    def views(count, seed):
        who = np.random.default_rng(seed).normal(size=(count, 5))
        return np.block([[who, np.full((count, 1), 5)], [-who, np.full((count, 1), -5)]]), np.tile(np.arange(count), 2)

    rows, labels = views(20, 1)
    linear, curved = (
        recognised(Whiten(curvature=c, components=5).fit(*views(100, 0)).transform(rows), labels, np.arange(40) < 20)
        for c in (0, 0.3)
    )
    assert linear < 0.2
    assert curved > 0.9


def test_parts_are_whitened_apart_and_weigh_the_same():
    rows, labels = people(10)
    apart = [Whiten().fit(part, labels).transform(part) for part in (rows[:, :3], rows[:, 3:])]
    rows[:, 3:] *= 1024
    together = Whiten(parts=2).fit(rows, labels).transform(rows)
    np.testing.assert_allclose(together @ together.T, sum(part @ part.T for part in apart) / 2, atol=1e-4)


def test_rows_on_disk_give_what_an_array_gives(tmp_path):
    rows, labels = people(300)
    stored = write_rows(tmp_path, rows)
    assert len(stored) > MAX_BLOCK_ROWS
    a, b = (Whiten(parts=2, curvature=0.3, landmarks=50, components=4).fit(x, labels) for x in (rows, stored))
    np.testing.assert_allclose(abs(a.transform(rows)), abs(b.transform(rows)), atol=1e-3)


AWKWARD = {
    "one row": np.ones((1, 4)),
    "constant": np.ones((12, 4)),
    "one feature": np.arange(12.0)[:, None],
    "repeats": np.tile(np.random.default_rng(0).random((3, 40)), (100, 1)),
    "outlier": np.vstack([np.random.default_rng(0).random((300, 4)), np.full(4, 1e6)]),
    "huge": np.random.default_rng(0).random((12, 4)) * 1e30,
    "tiny": np.random.default_rng(0).random((12, 4)) * 1e-30,
}


@pytest.mark.parametrize("rows", AWKWARD.values(), ids=AWKWARD)
@pytest.mark.parametrize("curvature", [0, 1e-6, 0.3, 10])
@pytest.mark.parametrize("classes", [1, 3, 1000])
@pytest.mark.slow
def test_awkward_rows_give_finite_rows(rows, curvature, classes):
    whiten = Whiten(parts=2, curvature=curvature, ridge=1e-4, components=8).fit(rows, np.arange(len(rows)) % classes)
    white = whiten.transform(rows)
    assert white.size and np.isfinite(white).all()
