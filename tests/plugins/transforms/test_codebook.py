import numpy as np
import pytest
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

from benchbox.extraction.rows import write_rows
from benchbox_plugins.transforms import codebook
from benchbox_plugins.transforms.codebook import Codebook, sample_vectors

ENCODINGS = ["bow", "vlad", "fisher"]
SETS = [np.random.default_rng(size).normal(5, [1, 2, 3], (size, 3)).astype(np.float32) for size in (1, 40, 300, 75)]


def fitted(sets, seed=0, **params):
    model = Codebook(**params)
    model.random_state = seed
    return model.fit(sets)


def test_fisher_vectors_equal_scikit_images():
    steps = np.concatenate(SETS, dtype=float)
    floor = codebook.VARIANCE_FLOOR * steps.var(axis=0).mean()
    mixture = GaussianMixture(
        5, covariance_type="diag", reg_covar=floor, max_iter=codebook.MAX_ITERATIONS, random_state=0
    )
    mixture.fit(steps)
    expected = [fisher_vector(vectors.astype(float), mixture, improved=True) for vectors in SETS]
    np.testing.assert_allclose(fitted(SETS, encoding="fisher", words=5).transform(SETS), expected, atol=1e-6)


def test_bag_of_words_and_vlad_about_known_words():
    training, asked = [np.array([[0.0, 0], [0, 0], [10, 0]])], [np.array([[1.0, -9], [3, 0], [0, 0], [10, 3]])]
    bag, vlad = (fitted(training, encoding=encoding) for encoding in ("bow", "vlad"))
    order = bag.centres_[:, 0].argsort()
    np.testing.assert_allclose(bag.transform(asked)[0, order], [0.75, 0.25])
    np.testing.assert_allclose(
        vlad.transform(asked).reshape(2, 2)[order], np.array([[2, -3], [0, 3**0.5]]) / 4, atol=1e-6
    )


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_order_repetition_and_units_do_not_matter(encoding):
    expected = fitted(SETS, encoding=encoding, words=8).transform(SETS[2:])
    moved = [vectors.astype(float) * 1e-6 + 3 for vectors in SETS]
    shuffled = [np.random.default_rng(0).permutation(np.tile(vectors, (100, 1))) for vectors in moved[2:]]
    np.testing.assert_allclose(fitted(moved, encoding=encoding, words=8).transform(shuffled), expected, atol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("encoding", "size"), [("bow", 1), ("vlad", 3), ("fisher", 7)])
def test_constant_steps_give_one_word(encoding, size):
    encoded = fitted([np.ones((9, 3))], encoding=encoding).transform(SETS)
    assert encoded.shape == (len(SETS), size)
    assert np.isfinite(encoded).all()


def test_the_sample_is_seeded_even_and_the_same_from_disk(tmp_path):
    sets = np.array_split(np.arange(20_000, dtype=np.float32)[:, None], 5000)
    rows = write_rows(tmp_path, sets)
    drawn = sample_vectors(rows, 500, 0)
    assert len(np.unique(drawn)) == 500
    assert np.histogram(drawn, 4, (0, 20_000))[0].min() > 95
    assert np.array_equal(drawn, sample_vectors(sets, 500, 0))
    assert not np.array_equal(drawn, sample_vectors(rows, 500, 1))
    assert np.array_equal(sample_vectors(rows[np.array([1, 7])], 500, 0), np.concatenate([sets[1], sets[7]]))
    assert np.array_equal(sample_vectors(rows, 2, 0), sample_vectors(sets, 2, 0))
