"""The recursions of a hidden Markov model that starts in each state with equal probability.

Probabilities are given as logarithms, because one frame's emissions can differ by more than the range of a float.
`log_emissions` is `(frames, states)` for sequences laid end to end. Sequence `n` is rows `bounds[n]:bounds[n + 1]`.
"""

import numpy as np

from benchbox import Array
from benchbox_plugins.kernels.compiler import compiled

NEGLIGIBLE_LOG = -37.0
"""The logarithm of a term that is too small to change a float64 sum of at least 1."""


@compiled
def log_vector_matrix_product(log_vector: Array, log_matrix: Array, log_product: Array) -> None:
    """Write log(sum over i of exp(log_vector[i] + log_matrix[i, j])) into each `log_product[j]`."""
    for j in range(len(log_product)):
        largest_term, largest_index = -np.inf, 0
        for i in range(len(log_vector)):
            if log_vector[i] + log_matrix[i, j] > largest_term:
                largest_term, largest_index = log_vector[i] + log_matrix[i, j], i
        other_terms = 0.0
        for i in range(len(log_vector)):
            term = log_vector[i] + log_matrix[i, j] - largest_term
            if i != largest_index and term > NEGLIGIBLE_LOG:
                other_terms += np.exp(term)
        log_product[j] = largest_term + np.log(1 + other_terms) if other_terms else largest_term


@compiled
def forward_algorithm(log_emissions: Array, bounds: Array, log_transitions: Array) -> tuple[Array, Array]:
    """Run the forward algorithm. Returns each sequence's log likelihood, and the log forward variable of each frame."""
    n_states = len(log_transitions)
    log_alpha, log_likelihoods, log_ones = (
        np.empty(log_emissions.shape),
        np.empty(len(bounds) - 1),
        np.zeros((n_states, 1)),
    )
    for sequence in range(len(log_likelihoods)):
        for j in range(n_states):
            log_alpha[bounds[sequence], j] = log_emissions[bounds[sequence], j] - np.log(n_states)
        for t in range(bounds[sequence] + 1, bounds[sequence + 1]):
            log_vector_matrix_product(log_alpha[t - 1], log_transitions, log_alpha[t])
            for j in range(n_states):
                log_alpha[t, j] += log_emissions[t, j]
        log_vector_matrix_product(
            log_alpha[bounds[sequence + 1] - 1], log_ones, log_likelihoods[sequence : sequence + 1]
        )
    return log_likelihoods, log_alpha


@compiled
def baum_welch_expectations(log_emissions: Array, bounds: Array, log_transitions: Array) -> tuple[Array, Array]:
    """Run the E step of Baum-Welch. The results are not logarithms.

    Returns the posterior probability of each state at each frame, and the expected count of each transition.
    """
    n_states = len(log_transitions)
    log_alpha = forward_algorithm(log_emissions, bounds, log_transitions)[1]
    posteriors, transition_counts, log_prior = (
        np.zeros(log_emissions.shape),
        np.zeros(log_transitions.shape),
        np.empty(n_states),
    )
    for sequence in range(len(bounds) - 1):
        last = bounds[sequence + 1] - 1
        log_vector_matrix_product(log_alpha[last], np.zeros((n_states, 1)), log_prior[:1])
        for j in range(n_states):
            posteriors[last, j] = np.exp(log_alpha[last, j] - log_prior[0])
        # Given state j at t + 1, the state at t does not depend on later frames.
        for t in range(last - 1, bounds[sequence] - 1, -1):
            log_vector_matrix_product(log_alpha[t], log_transitions, log_prior)
            for i in range(n_states):
                for j in range(n_states):
                    term = log_alpha[t, i] + log_transitions[i, j] - log_prior[j]
                    if term > NEGLIGIBLE_LOG:
                        pair_posterior = np.exp(term) * posteriors[t + 1, j]
                        posteriors[t, i] += pair_posterior
                        transition_counts[i, j] += pair_posterior
    return posteriors, transition_counts


@compiled
def viterbi_paths(log_emissions: Array, bounds: Array, log_transitions: Array) -> Array:
    """Return each frame's state on the most likely path through its sequence."""
    n_states = len(log_transitions)
    scores, backpointers = log_emissions.copy(), np.zeros(log_emissions.shape, np.int64)
    path = np.zeros(len(log_emissions), np.int64)
    for sequence in range(len(bounds) - 1):
        last = bounds[sequence + 1] - 1
        for t in range(bounds[sequence] + 1, last + 1):
            for j in range(n_states):
                best_score = -np.inf
                for i in range(n_states):
                    if scores[t - 1, i] + log_transitions[i, j] > best_score:
                        best_score, backpointers[t, j] = scores[t - 1, i] + log_transitions[i, j], i
                scores[t, j] += best_score
        for j in range(n_states):
            if scores[last, j] > scores[last, path[last]]:
                path[last] = j
        for t in range(last, bounds[sequence], -1):
            path[t - 1] = backpointers[t, path[t]]
    return path
