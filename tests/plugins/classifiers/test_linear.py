from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import benchbox
from benchbox_plugins.classifiers.linear import Ridge, SupportVectors

pytestmark = pytest.mark.filterwarnings("error")


def people(count, takes, width=200):
    rng = np.random.default_rng(0)
    codes = np.tile(np.arange(count), takes)
    rows = rng.normal(size=(count, width))[codes] + rng.normal(0, 0.3, (len(codes), width))
    return rows.astype(np.float32), np.char.add("p", codes.astype(str))


@pytest.mark.parametrize("make", [SupportVectors, Ridge])
@pytest.mark.parametrize("takes", [2, 4])
def test_ranks_124_classes(make, takes):
    rows, labels = people(124, takes)
    model = make().fit(rows[124:], labels[124:])
    assert (model.predict(rows[:124]) == labels[:124]).all()
    assert (model.classes_[model.decision_function(rows[:124]).argmax(axis=1)] == labels[:124]).all()


@pytest.mark.parametrize("make", [SupportVectors, Ridge])
@pytest.mark.parametrize(("standardize", "scale"), [(True, np.logspace(-12, 12, 200)), (False, 1e-9), (False, 1e9)])
def test_scores_do_not_depend_on_units(make, standardize, scale):
    rows, labels = people(5, 6)
    rows[:, 7] = 3
    plain, scaled = (make(standardize=standardize).fit(x, labels).decision_function(x) for x in (rows, rows * scale))
    np.testing.assert_allclose(scaled, plain, atol=1e-3)


def overlapping(count, width, classes):
    """Rows whose features are correlated, their labels, and the rows as the classifiers scale them."""
    rng = np.random.default_rng(0)
    codes = rng.integers(classes, size=count)
    causes = rng.normal(size=(classes, 4))[codes] + rng.normal(size=(count, 4))
    rows = (causes @ rng.normal(size=(4, width)) + 0.3 * rng.normal(size=(count, width)) + 5).astype(np.float32)
    return rows, codes, StandardScaler().fit_transform(rows.astype(float)) / np.sqrt(width)


SHAPES = [(300, 20, 2), (300, 20, 5), (40, 300, 4)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("alpha", [1e-6, 0.04, 1, 1e6])
def test_ridge_scores_as_scikit_learn_does(shape, alpha):
    rows, codes, scaled = overlapping(*shape)
    expected = RidgeClassifier(alpha).fit(scaled, codes)
    model = Ridge(alpha=alpha).fit(rows, codes)
    np.testing.assert_allclose(model.decision_function(rows), expected.decision_function(scaled), atol=2e-4)
    assert np.array_equal(model.predict(rows), expected.predict(scaled))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("c", [1e-6, 0.1, 1, 10])
def test_svm_reaches_the_optimum_whether_rows_or_features_are_fewer(shape, c):
    rows, codes, scaled = overlapping(*shape)
    expected = LinearSVC(C=c, dual=False, tol=1e-10).fit(scaled, codes).decision_function(scaled)
    np.testing.assert_allclose(SupportVectors(c=c).fit(rows, codes).decision_function(rows), expected, atol=2e-4)


def test_the_highest_cost_is_still_solved():
    rows, codes, scaled = overlapping(300, 20, 5)
    expected = LinearSVC(C=1e6, dual=False, tol=1e-10).fit(scaled, codes).decision_function(scaled)
    np.testing.assert_allclose(SupportVectors(c=1e6).fit(rows, codes).decision_function(rows), expected, atol=0.02)


@pytest.mark.parametrize("make", [SupportVectors, Ridge])
@pytest.mark.parametrize("shape", SHAPES)
def test_fits_on_threads_repeat_exactly(make, shape):
    rows, codes, _ = overlapping(*shape)
    with threadpool_limits(1), ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: make().fit(rows, codes).coef_, range(8))
    assert all(np.array_equal(first, other) for other in others)


def test_svm_takes_repeated_rows_with_more_features_than_rows():
    rows, labels = people(3, 1)
    assert (SupportVectors().fit(rows.repeat(9, axis=0), labels.repeat(9)).predict(rows) == labels).all()


def test_ridge_matches_the_normal_equations():
    rows, labels = people(2, 10, width=4)
    x = (rows - rows.mean(axis=0)) / rows.std(axis=0) / 2
    expected = x @ np.linalg.solve(x.T @ x + 3 * np.eye(4), x.T @ np.where(labels == "p1", 1, -1))
    np.testing.assert_allclose(Ridge(alpha=3).fit(rows, labels).decision_function(rows), expected, atol=1e-5)


@pytest.mark.parametrize("make", [SupportVectors, Ridge])
@pytest.mark.parametrize("standardize", [True, False])
def test_constant_features_give_finite_scores(make, standardize):
    rows = np.ones((6, 4), np.float32)
    assert np.isfinite(make(standardize=standardize).fit(rows, np.arange(6) % 3).decision_function(rows)).all()


@pytest.mark.parametrize("make", [SupportVectors, Ridge])
def test_one_class_is_refused(make):
    with pytest.raises(benchbox.InputError, match="two classes"):
        make().fit(*people(1, 3))
