import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import benchbox
from benchbox.extraction.rows import write_rows
from benchbox_plugins.classifiers.nn import Nearest
from benchbox_plugins.transforms.lda import LDA


def classes(labels, width):
    rng = np.random.default_rng(0)
    return (rng.normal(size=(labels.max() + 1, width))[labels] + rng.normal(size=(len(labels), width))).astype("f4")


def test_matches_scikit_learn_without_shrinkage(tmp_path):
    labels = np.repeat(range(4), [500, 1000, 1500, 300])
    rows = classes(labels, 8)
    ours = LDA(shrinkage=0).fit(write_rows(tmp_path, rows), labels).transform(rows)
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit_transform(rows.astype(float), labels)
    theirs -= theirs.mean(axis=0)
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-3)


def test_separates_unseen_rows_with_more_features_than_rows():
    labels = np.arange(80) % 5
    rows = classes(labels, 2000)
    points = LDA().fit(rows[:40], labels[:40]).transform(rows)
    assert points.shape == (80, 4)
    assert (Nearest().fit(points[:40], labels[:40]).predict(points[40:]) == labels[40:]).all()


@pytest.mark.parametrize("shrinkage", [0, 0.1, 1])
@pytest.mark.parametrize("rows", [classes(np.arange(6), 40), np.ones((6, 40), "f4")], ids=["varied", "constant"])
def test_classes_of_one_row_give_finite_values(rows, shrinkage):
    assert np.isfinite(LDA(shrinkage=shrinkage).fit(rows, np.arange(6)).transform(rows)).all()


def test_one_class_is_refused():
    with pytest.raises(benchbox.InputError, match="two classes"):
        LDA().fit(np.eye(3), np.zeros(3))
