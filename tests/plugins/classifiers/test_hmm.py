import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from scipy.spatial.distance import cdist

import benchbox
from benchbox_plugins.classifiers.hmm import TRANSITION_PRIOR, HiddenMarkov, ring_transitions, uniform_state_weights

pytestmark = pytest.mark.slow

KINDS = [{"emission": "gaussian"}, {"metric": "cosine"}, {"metric": "l1"}, {"metric": "euclidean"}]


def turns(count, direction, seed, length=None):
    """Noisy points that go once round a circle. Only their order tells the two directions apart."""
    rng = np.random.default_rng(seed)
    angles = [np.linspace(0, 2 * np.pi, length or rng.integers(10, 25), endpoint=False) for _ in range(count)]
    return [
        (np.column_stack([np.cos(a), direction * np.sin(a)]) + rng.normal(0, 0.1, (len(a), 2))).astype(np.float32)
        for a in angles
    ]


def test_gaussian_training_and_scores_match_hmmlearn():
    sequences, probes = turns(12, 1, 0, length=12), turns(5, 1, 1)
    ours = HiddenMarkov(emission="gaussian", states=4, iterations=6, floor=1e-12).fit(sequences, np.zeros(12))
    parts = np.array(sequences, float).reshape(12, 4, 3, 2)
    theirs = GaussianHMM(
        4,
        "diag",
        n_iter=6,
        tol=-np.inf,
        params="tmc",
        init_params="",
        covars_prior=0,
        transmat_prior=1 + TRANSITION_PRIOR,
    )
    theirs.startprob_, theirs.transmat_ = np.full(4, 0.25), ring_transitions(4)
    theirs.means_, theirs.covars_ = parts.mean(axis=(0, 2)), parts.var(axis=(0, 2))
    theirs.fit(parts.reshape(-1, 2), [12] * 12)
    np.testing.assert_allclose(ours.transitions_[0], theirs.transmat_, atol=1e-6)
    np.testing.assert_allclose(ours.decision_function(probes)[:, 0], [theirs.score(p) for p in probes], rtol=1e-5)


@pytest.mark.parametrize(
    ("metric", "name", "centre"),
    [
        ("cosine", "cosine", lambda x: (x / np.linalg.norm(x, axis=1, keepdims=True)).sum(axis=0)),
        ("l1", "cityblock", lambda x: np.median(x, axis=0)),
        ("euclidean", "euclidean", lambda x: x.mean(axis=0)),
    ],
)
def test_one_exemplar_scores_by_the_summed_distance_from_the_centre(metric, name, centre):
    frames, probe = np.random.default_rng(0).uniform(size=(2, 9, 4)).astype(np.float32)
    model = HiddenMarkov(states=1, metric=metric, sharpness=3).fit([frames], ["a"])
    alpha = 3 / cdist(frames, [centre(frames)], name).mean()
    expected = -alpha * cdist(probe, [centre(frames)], name).sum()
    np.testing.assert_allclose(model.decision_function([probe]), [[expected]], rtol=1e-4)


def test_exemplars_move_to_the_stances_and_transitions_to_their_durations():
    model = HiddenMarkov(states=3).fit([np.repeat(np.eye(3), [11, 5, 5], axis=0)] * 50, np.zeros(50))
    np.testing.assert_allclose(model.states_[0], np.eye(3), atol=1e-6)
    np.testing.assert_allclose(model.transitions_[0].diagonal(), [10 / 11, 4 / 5, 1], atol=0.01)


@pytest.mark.parametrize("kind", KINDS, ids=str)
@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_tells_classes_apart_by_order_alone_at_any_length_and_scale(kind, scale):
    train, test = ([scale * s for s in turns(40, 1, seed) + turns(40, -1, seed + 1)] for seed in (0, 2))
    labels = np.repeat(["with", "against"], 40)
    model = HiddenMarkov(**kind).fit(train, labels)
    assert (model.predict(test) == labels).all()
    assert (model.classes_[model.decision_function(test).argmax(axis=1)] == labels).all()


@pytest.mark.parametrize("kind", KINDS, ids=str)
@pytest.mark.parametrize("length", [1, 3])
def test_more_states_than_frames_give_a_valid_model(kind, length):
    sequences = [np.tile(frame, (length, 1)) for frame in np.eye(3, 4, dtype=np.float32)]
    model = HiddenMarkov(states=8, **kind).fit(sequences, np.arange(3))
    np.testing.assert_allclose(model.transitions_.sum(axis=2), 1)
    assert model.predict(sequences).tolist() == [0, 1, 2]
    assert np.isfinite(model.decision_function([np.full((500, 4), 1e6, np.float32)])).all()


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_frames_of_zeros_give_finite_scores(kind):
    sequences = [np.zeros((4, 3), np.float32)] * 2
    assert np.isfinite(HiddenMarkov(**kind).fit(sequences, [0, 1]).decision_function(sequences)).all()


def test_equal_parts_share_a_frame_that_straddles_them():
    assert uniform_state_weights(np.array([0, 3, 4]), 2).tolist() == [[1, 0], [0.5, 0.5], [0, 1], [0.5, 0.5]]


def test_haar_pca_reaches_its_floor_on_weizmann(real_data):
    (result,) = benchbox.run("haar-pca", dataset="weizmann", data=real_data("weizmann"), jobs=1)
    assert result.classifier.name == "hmm"
    assert result.scores.clip.correct >= 78
