import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

from benchbox.extraction.rows import write_rows
from benchbox_plugins.transforms.standardize import Standardize


@pytest.mark.parametrize("on_disk", [False, True])
def test_matches_scikit_learn_at_any_scale_and_offset(on_disk, tmp_path):
    noise = np.random.default_rng(0).normal(size=(5000, 5))
    rows = (noise * [1, 1e-20, 1e25, 1, 0] + [0, 0, 0, 1e6, 0.1]).astype(np.float32)
    fitted = Standardize().fit(write_rows(tmp_path, rows) if on_disk else rows)
    np.testing.assert_allclose(fitted.transform(rows), StandardScaler().fit_transform(rows.astype(float)), atol=1e-5)


def test_a_feature_that_was_constant_is_only_centred():
    fitted = Standardize().fit(np.full((7, 1), 0.1, np.float32))
    np.testing.assert_allclose(fitted.transform(np.array([[2.1]], np.float32)), [[2]], rtol=1e-6)
