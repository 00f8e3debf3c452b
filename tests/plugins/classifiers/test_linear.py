import numpy as np
import pytest

import benchbox
from benchbox_plugins.classifiers.linear import ridge, svm

pytestmark = pytest.mark.filterwarnings("error")


def people(count, takes, width=200):
    rng = np.random.default_rng(0)
    codes = np.tile(np.arange(count), takes)
    rows = rng.normal(size=(count, width))[codes] + rng.normal(0, 0.3, (len(codes), width))
    return rows.astype(np.float32), np.char.add("p", codes.astype(str))


@pytest.mark.parametrize("make", [svm, ridge])
@pytest.mark.parametrize("takes", [2, 4])
def test_ranks_124_classes(make, takes):
    rows, labels = people(124, takes)
    model = make().fit(rows[124:], labels[124:])
    assert (model.predict(rows[:124]) == labels[:124]).all()
    assert (model.classes_[model.decision_function(rows[:124]).argmax(axis=1)] == labels[:124]).all()


@pytest.mark.parametrize("make", [svm, ridge])
@pytest.mark.parametrize(("standardize", "scale"), [(True, np.logspace(-12, 12, 200)), (False, 1e-9), (False, 1e9)])
def test_scores_do_not_depend_on_units(make, standardize, scale):
    rows, labels = people(5, 6)
    rows[:, 7] = 3
    plain, scaled = (make(standardize=standardize).fit(x, labels).decision_function(x) for x in (rows, rows * scale))
    np.testing.assert_allclose(scaled, plain, atol=1e-3)


def test_ridge_matches_the_normal_equations():
    rows, labels = people(2, 10, width=4)
    x = (rows - rows.mean(axis=0)) / rows.std(axis=0) / 2
    expected = x @ np.linalg.solve(x.T @ x + 3 * np.eye(4), x.T @ np.where(labels == "p1", 1, -1))
    np.testing.assert_allclose(ridge(alpha=3).fit(rows, labels).decision_function(rows), expected, atol=1e-5)


@pytest.mark.parametrize("make", [svm, ridge])
@pytest.mark.parametrize("standardize", [True, False])
def test_constant_features_give_finite_scores(make, standardize):
    rows = np.ones((6, 4), np.float32)
    assert np.isfinite(make(standardize=standardize).fit(rows, np.arange(6) % 3).decision_function(rows)).all()


@pytest.mark.parametrize("make", [svm, ridge])
def test_one_class_is_refused(make):
    with pytest.raises(benchbox.InputError, match="two classes"):
        make().fit(*people(1, 3))
