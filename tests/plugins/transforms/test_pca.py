import tracemalloc
from functools import partial

import numpy as np
import pytest
from sklearn import decomposition

from benchbox.extraction.rows import write_rows
from benchbox_plugins.transforms import pca
from benchbox_plugins.transforms.pca import PCA, principal_axes


def cloud(count, width, decay=0.85):
    rng, rank = np.random.default_rng(0), min(count, width)
    basis = np.linalg.qr(rng.normal(size=(width, rank)))[0]
    return (rng.normal(size=(count, rank)) * decay ** np.arange(rank) @ basis.T + 3).astype(np.float32)


@pytest.mark.parametrize("shape", [(60, 500), (5000, 90), (100, 100)])
@pytest.mark.parametrize("count", [3, 20])
@pytest.mark.parametrize("exact", [4096, 10], ids=["exact", "iterated"])
@pytest.mark.slow
def test_matches_scikit_learn(shape, count, exact, tmp_path, monkeypatch):
    monkeypatch.setattr(pca, "MAX_EXACT_SIZE", exact)
    rows = cloud(*shape)
    reference = decomposition.PCA(count, svd_solver="full").fit(rows.astype(float))
    for source in (rows, write_rows(tmp_path, rows)):
        fitted = PCA(components=count).fit(source)
        np.testing.assert_allclose(fitted.variances_, reference.explained_variance_, rtol=1e-4)
        np.testing.assert_allclose(fitted.transform(rows + 1), reference.transform(rows + 1.0), atol=2e-4)


@pytest.mark.parametrize("shape", [(60, 500), (500, 60)])
@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_axes_do_not_depend_on_scale(shape, scale):
    rows = cloud(*shape)
    np.testing.assert_allclose(
        principal_axes(rows * np.float32(scale), 3).directions, principal_axes(rows, 3).directions, atol=1e-4
    )


def test_one_dominant_feature_does_not_drown_the_other_axes():
    rows = cloud(60, 500)
    rows[:, 0] *= 1e5
    reference = decomposition.PCA(4, svd_solver="full").fit(rows.astype(float))
    np.testing.assert_allclose(principal_axes(rows, 4).variances, reference.explained_variance_, rtol=1e-4)


@pytest.mark.parametrize(("shape", "rank"), [((4, 50), 3), ((50, 4), 3)])
def test_gives_only_the_axes_that_exist(shape, rank):
    rows = cloud(*shape)
    rows[:, 0] = 0.1
    directions = principal_axes(rows, 64).directions
    np.testing.assert_allclose(directions.T @ directions, np.eye(rank), atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (30, 20), (20, 30)])
def test_rows_that_never_vary_map_to_zero(shape):
    rows = np.full(shape, 0.1, np.float32)
    assert PCA(components=2).fit(rows).transform(rows + 1).tolist() == [[0]] * len(rows)


@pytest.mark.slow
def test_iteration_is_repeatable_and_holds_a_block_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(pca, "MAX_EXACT_SIZE", 10)
    monkeypatch.setattr(pca, "MAX_VALUES_IN_MEMORY", 0)
    monkeypatch.setattr(pca, "row_blocks", partial(pca.row_blocks, max_values=2**16))
    rows = write_rows(tmp_path, cloud(10_000, 200))
    first = principal_axes(rows, 5)
    tracemalloc.start()
    second = principal_axes(rows, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(first.directions, second.directions)
    assert peak < rows.path.stat().st_size / 4
