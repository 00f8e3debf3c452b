import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from benchbox_plugins.classifiers.hmm import log_probabilities, ring_transitions
from benchbox_plugins.kernels.markov import baum_welch_expectations, forward_algorithm, viterbi_paths

pytestmark = pytest.mark.slow  # They compile kernels.


@pytest.mark.parametrize("spread", [1, 5000], ids=["mild", "beyond a float's range"])
@pytest.mark.parametrize("shape", ["ring", "full"])
@pytest.mark.parametrize("states", [1, 2, 4])
def test_recursions_match_enumerating_every_path(states, shape, spread):
    rng = np.random.default_rng(states)
    transitions = rng.uniform(0.1, 1, (states, states)) * (ring_transitions(states) if shape == "ring" else 1)
    moves = log_probabilities(transitions / transitions.sum(axis=1, keepdims=True))
    bounds = np.array([0, 5, 6, 9])
    emissions = rng.normal(size=(9, states)) * spread

    likelihoods, best, posteriors, counts = [], [], np.zeros((9, states)), np.zeros((states, states))
    for start, stop in itertools.pairwise(bounds):
        frames = np.arange(start, stop)
        paths = np.array(list(itertools.product(range(states), repeat=len(frames))))
        scores = emissions[frames, paths].sum(axis=1) + moves[paths[:, :-1], paths[:, 1:]].sum(axis=1) - np.log(states)
        likelihoods.append(logsumexp(scores))
        best.extend(paths[scores.argmax()])
        for path, share in zip(paths, np.exp(scores - likelihoods[-1]), strict=True):
            posteriors[frames, path] += share
            np.add.at(counts, (path[:-1], path[1:]), share)

    np.testing.assert_allclose(forward_algorithm(emissions, bounds, moves)[0], likelihoods)
    assert viterbi_paths(emissions, bounds, moves).tolist() == best
    for ours, enumerated in zip(baum_welch_expectations(emissions, bounds, moves), (posteriors, counts), strict=True):
        np.testing.assert_allclose(ours, enumerated, atol=1e-9)
