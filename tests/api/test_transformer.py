import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import estimator_checks

import benchbox
from benchbox import Descriptor, DescriptorTransformer, InputError

MASKS = [np.ones((size, 20), bool) for size in (4, 5, 6, 7, 40, 41, 42, 43)]
LABELS = ["wide"] * 4 + ["tall"] * 4


def extent(mask, *, axis: int = 1):
    return [mask.shape[axis] - 4]


class FromMatrix(DescriptorTransformer):
    """scikit-learn's checks pass matrices, so this draws each row as a bar chart."""

    def fit(self, X, y=None):
        return super().fit(self.draw(X))

    def transform(self, X):
        return super().transform(self.draw(X))

    def draw(self, matrix):
        return [np.arange(40)[:, None] <= np.abs(row) * 4 for row in np.asarray(matrix, float)]


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_get_params_invariance",
        "check_set_params",
    ],
)
def test_scikit_learns_checks_that_need_no_data(check):
    getattr(estimator_checks, check)("DescriptorTransformer", DescriptorTransformer("hu"))


@pytest.mark.parametrize(
    "check",
    [
        "check_fit_score_takes_y",
        "check_estimators_overwrite_params",
        "check_dont_overwrite_parameters",
        "check_estimators_fit_returns_self",
        "check_readonly_memmap_input",
        "check_estimators_pickle",
        "check_pipeline_consistency",
        "check_transformers_unfitted",
        "check_transformer_preserve_dtypes",
        "check_methods_sample_order_invariance",
        "check_methods_subset_invariance",
        "check_dict_unchanged",
        "check_fit_idempotent",
        "check_fit_check_is_fitted",
        "check_set_output_transform",
    ],
)
def test_scikit_learns_checks_that_need_data(check):
    getattr(estimator_checks, check)("DescriptorTransformer", FromMatrix("hu"))


def test_a_grid_search_finds_the_descriptors_parameter():
    pipeline = Pipeline([("shape", DescriptorTransformer(extent)), ("nn", KNeighborsClassifier(1))])
    search = GridSearchCV(pipeline, {"shape__axis": np.arange(2)}, cv=2).fit(MASKS, LABELS)
    assert search.cv_results_["mean_test_score"].tolist() == [1, 0.5]
    assert search.predict([np.ones((50, 20), bool)]) == ["tall"]


def test_parameters_override_the_spec_and_survive_cloning_and_pickling():
    transformer = DescriptorTransformer("zernike:degree=12", degree=4)
    other = clone(transformer).set_params(degree=6).fit(MASKS)
    assert transformer.get_params()["degree"] == 4
    expected = [benchbox.describe("zernike:degree=6", mask) for mask in MASKS]
    assert np.array_equal(pickle.loads(pickle.dumps(other)).transform(MASKS), expected)


def test_the_output_can_be_a_table_with_named_columns():
    descriptor = Descriptor.per_frame("extent", extent, feature_names=lambda axis: [["height", "width"][axis]])
    table = DescriptorTransformer(descriptor, axis=0).set_output(transform="pandas").fit_transform(iter(MASKS))
    assert table["height"].tolist() == [len(mask) for mask in MASKS]


def test_clips_of_any_length_get_rows_of_one_length():
    clips = [np.stack([np.tri(30, k=frame, dtype=bool) for frame in range(length)]) for length in (5, 9)]
    transformer = DescriptorTransformer(lambda mask: mask.sum())
    rows = transformer.fit_transform(clips)
    assert rows.shape == (2, 24) and transformer.get_feature_names_out()[-1] == "lambda_0_t23"
    assert rows[:, [0, -1]].tolist() == [[clip[0].sum(), clip[-1].sum()] for clip in clips]


def test_batches_and_jobs_keep_the_order():
    batch_sizes = []

    def heights(masks):
        batch_sizes.append(len(masks))
        return [[len(mask) - 4] for mask in masks]

    descriptor = Descriptor.per_frame("heights", heights, batch_size=3, nogil=True)
    rows = DescriptorTransformer(descriptor, n_jobs=2).fit_transform(MASKS)
    assert rows.ravel().tolist() == [len(mask) for mask in MASKS]
    assert sorted(batch_sizes) == [1, 2, 3, 3]  # `fit` describes the first mask alone.


@pytest.mark.parametrize(
    ("params", "samples", "message"),
    [
        ({"degre": 4}, MASKS, "did you mean 'degree'"),
        ({"degree": 4.5}, MASKS, "expected a whole number"),
        ({}, MASKS[0], "put a single one in a list"),
        ({}, [], "no samples"),
        ({}, [MASKS[0], ~MASKS[1]], r"X\[1\] is blank"),
        ({}, [MASKS[0], np.ones((5, 9, 9), bool)], "cannot be mixed"),
        ({"descriptor": Descriptor.per_frame("points", np.argwhere, unordered=True)}, MASKS, "a set of local vectors"),
    ],
)
def test_bad_input_names_its_cause(params, samples, message):
    with pytest.raises(InputError, match=message):
        DescriptorTransformer(**params).fit_transform(samples)


def test_names_need_a_fit():
    with pytest.raises(NotFittedError):
        DescriptorTransformer().get_feature_names_out()
