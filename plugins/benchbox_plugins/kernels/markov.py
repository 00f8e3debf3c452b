"""The recursions of a hidden Markov model that starts in any state with equal probability.

All probabilities are logarithms, since one frame's emissions can differ by more than a float's range. `emissions` is
`(frames, states)` for sequences laid end to end, and sequence `n` is its rows `bounds[n]:bounds[n + 1]`.
"""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

NEGLIGIBLE_LOG = -37.0
"""The logarithm of a term too small to change a float64 sum that holds a 1."""


@compiled
def log_vector_matrix_product(before: Array, transitions: Array, after: Array) -> None:
    """after[j] = log sum_i exp(before[i] + transitions[i, j])"""
    for j in range(len(after)):
        top, largest = -np.inf, 0
        for i in range(len(before)):
            if before[i] + transitions[i, j] > top:
                top, largest = before[i] + transitions[i, j], i
        rest = 0.0
        for i in range(len(before)):
            term = before[i] + transitions[i, j] - top
            if i != largest and term > NEGLIGIBLE_LOG:
                rest += np.exp(term)
        after[j] = top + np.log(1 + rest) if rest else top


@compiled
def forward(emissions: Array, bounds: Array, transitions: Array) -> tuple[Array, Array]:
    """Each sequence's likelihood, and at each frame that of the frames so far and each state."""
    states = len(transitions)
    alpha, likelihoods, stop = np.empty(emissions.shape), np.empty(len(bounds) - 1), np.zeros((states, 1))
    for n in range(len(likelihoods)):
        for j in range(states):
            alpha[bounds[n], j] = emissions[bounds[n], j] - np.log(states)
        for t in range(bounds[n] + 1, bounds[n + 1]):
            log_vector_matrix_product(alpha[t - 1], transitions, alpha[t])
            for j in range(states):
                alpha[t, j] += emissions[t, j]
        log_vector_matrix_product(alpha[bounds[n + 1] - 1], stop, likelihoods[n : n + 1])
    return likelihoods, alpha


@compiled
def expectations(emissions: Array, bounds: Array, transitions: Array) -> tuple[Array, Array]:
    """Baum-Welch's posterior of each state at each frame, and expected count of each transition; not logarithms."""
    states = len(transitions)
    alpha = forward(emissions, bounds, transitions)[1]
    posteriors, counts, prior = np.zeros(emissions.shape), np.zeros(transitions.shape), np.empty(states)
    for n in range(len(bounds) - 1):
        last = bounds[n + 1] - 1
        log_vector_matrix_product(alpha[last], np.zeros((states, 1)), prior[:1])
        for j in range(states):
            posteriors[last, j] = np.exp(alpha[last, j] - prior[0])
        # Given state j at t + 1, the state at t does not depend on later frames.
        for t in range(last - 1, bounds[n] - 1, -1):
            log_vector_matrix_product(alpha[t], transitions, prior)
            for i in range(states):
                for j in range(states):
                    term = alpha[t, i] + transitions[i, j] - prior[j]
                    if term > NEGLIGIBLE_LOG:
                        flow = np.exp(term) * posteriors[t + 1, j]
                        posteriors[t, i] += flow
                        counts[i, j] += flow
    return posteriors, counts


@compiled
def viterbi(emissions: Array, bounds: Array, transitions: Array) -> Array:
    """Each frame's state on its sequence's likeliest path."""
    states = len(transitions)
    best, origins = emissions.copy(), np.zeros(emissions.shape, np.int64)
    path = np.zeros(len(emissions), np.int64)
    for n in range(len(bounds) - 1):
        last = bounds[n + 1] - 1
        for t in range(bounds[n] + 1, last + 1):
            for j in range(states):
                top = -np.inf
                for i in range(states):
                    if best[t - 1, i] + transitions[i, j] > top:
                        top, origins[t, j] = best[t - 1, i] + transitions[i, j], i
                best[t, j] += top
        for j in range(states):
            if best[last, j] > best[last, path[last]]:
                path[last] = j
        for t in range(last, bounds[n], -1):
            path[t - 1] = origins[t, path[t]]
    return path
