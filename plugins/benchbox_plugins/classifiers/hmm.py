"""A hidden Markov model for each class, with exemplar or Gaussian emissions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array
from benchbox_plugins.classifiers.distances import DISTANCE_FUNCTIONS, Metric
from benchbox_plugins.classifiers.highest_score import predict_highest_score
from benchbox_plugins.transforms.linear_algebra import normalise_rows
from benchbox_plugins.transforms.standardize import Standardize

TRANSITION_PRIOR = 0.1
"""This is added to the count of each transition of the ring, so that none becomes impossible."""
MIN_STATE_WEIGHT = 1e-9
"""A state that explains fewer frames than this keeps its last estimate."""
SEQUENCES_PER_BATCH = 64


def weighted_means(frames: Array, weights: Array) -> Array:
    """Return a mean of the frames for each column of `weights`, which has a row per frame."""
    return np.asarray((weights / weights.sum(axis=0)).T.astype(frames.dtype) @ frames)


@dataclass(frozen=True)
class GaussianEmissions:
    """Gaussians with diagonal covariance. A state is the mean of its standardised frames and of their squares."""

    mean: Array
    scale: Array
    variance_floor: float

    def encode_frames(self, frames: Array) -> Array:
        standardised = (frames - self.mean) / self.scale
        return np.hstack([standardised, standardised**2])

    def estimate_states(self, frames: Array, weights: Array) -> Array:
        return weighted_means(frames, weights)

    def log_density(self, frames: Array, states: Array) -> Array:
        feature_count = states.shape[1] // 2
        means = states[:, :feature_count]
        variances = np.maximum(states[:, feature_count:] - means**2, 0) + self.variance_floor
        constant = (means**2 / variances + np.log(2 * np.pi * variances * self.scale**2)).sum(axis=1)
        return np.asarray(frames @ np.hstack([means / variances, -0.5 / variances]).T - constant / 2)


@dataclass(frozen=True)
class ExemplarEmissions:
    """A state is an exemplar `e`, and a frame `x` has a density proportional to exp(-alpha D(x, e))."""

    metric: Metric
    alpha: float = 1.0

    def mean_distance_to_class_centre(self, frames_per_class: list[Array]) -> float:
        distances = []
        for frames in map(self.encode_frames, frames_per_class):
            centre = self.estimate_states(frames, np.ones((len(frames), 1)))
            distances.append(self.distances(frames, centre))
        return float(np.concatenate(distances).mean())

    def encode_frames(self, frames: Array) -> Array:
        frames = np.asarray(frames, np.float32)
        return normalise_rows(frames).astype(float) if self.metric == "cosine" else frames

    def estimate_states(self, frames: Array, weights: Array) -> Array:
        if self.metric == "l1":
            return np.stack([np.median(frames[state_weights > 0], axis=0) for state_weights in weights.T])
        means = weighted_means(frames, weights)
        return normalise_rows(means) if self.metric == "cosine" else means

    def distances(self, frames: Array, states: Array) -> Array:
        if self.metric == "cosine":
            return np.asarray(np.maximum(1 - frames @ states.T, 0))
        return DISTANCE_FUNCTIONS[self.metric](frames, states)

    def log_density(self, frames: Array, states: Array) -> Array:
        return -self.alpha * self.distances(frames, states)


def ring_transitions(states: int) -> Array:
    """Return the transition matrix in which each state stays or advances with equal probability, in a ring."""
    return (np.eye(states) + np.roll(np.eye(states), 1, axis=1)) / 2


def log_probabilities(probabilities: Array) -> Array:
    """Return the logarithms, with minus infinity and no warning for a probability of 0."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probabilities))


def sequence_bounds(sequences: Sequence[Array]) -> Array:
    """Return where each sequence starts when all are concatenated, followed by the total length."""
    return np.cumsum([0, *map(len, sequences)], dtype=np.int64)


def uniform_state_weights(bounds: Array, states: int) -> Array:
    """Cut each sequence into equal parts, and return the share of each frame in each part. No part is empty."""
    lengths = np.diff(bounds)
    length = np.repeat(lengths, lengths)[:, None]
    frame = (np.arange(bounds[-1]) - np.repeat(bounds[:-1], lengths))[:, None]
    part = np.arange(states)
    overlap = np.minimum((frame + 1) * states, (part + 1) * length) - np.maximum(frame * states, part * length)
    return np.asarray(np.maximum(overlap, 0) / states)


@dataclass(kw_only=True)
class HiddenMarkov:
    """A hidden Markov model per class, with its states in a ring; the likeliest class wins.

    emission: a state is one exemplar frame, or a Gaussian with diagonal covariance
    states: the number of states per class
    iterations: the number of rounds of training
    metric: the distance from a frame to an exemplar
    sharpness: alpha of the exemplars' density, times the mean distance of a training frame from its class's centre
    floor: the share of a feature's variance that is added to each Gaussian's
    """

    emission: Literal["exemplar", "gaussian"] = "exemplar"
    states: Annotated[int, Meta(ge=1, le=64)] = 5
    iterations: Annotated[int, Meta(ge=0, le=1000)] = 10
    metric: Literal["cosine", "l1", "euclidean"] = "cosine"
    sharpness: Annotated[float, Meta(gt=0, le=1e6)] = 10.0
    floor: Annotated[float, Meta(ge=1e-9, le=100)] = 0.01

    def fit(self, sequences: Sequence[Array], labels: Array) -> Self:
        self.classes_, codes = np.unique(labels, return_inverse=True)
        sequences_per_class = [
            [sequences[number] for number in np.flatnonzero(codes == code).tolist()]
            for code in range(len(self.classes_))
        ]
        if self.emission == "gaussian":
            scaler = Standardize().fit(np.concatenate(sequences))
            self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        else:
            # One alpha serves all classes, so that the density's unknown normalising factor cancels between them.
            frames_per_class = list(map(np.concatenate, sequences_per_class))
            mean_distance = ExemplarEmissions(self.metric).mean_distance_to_class_centre(frames_per_class)
            self.alpha_ = self.sharpness / (mean_distance or 1)
        states, transitions = zip(*map(self.train_class_model, sequences_per_class), strict=True)
        self.states_, self.transitions_ = np.stack(states), np.stack(transitions)
        return self

    def emission_model(self) -> GaussianEmissions | ExemplarEmissions:
        if self.emission == "gaussian":
            return GaussianEmissions(self.mean_, self.scale_, self.floor)
        return ExemplarEmissions(self.metric, self.alpha_)

    def train_class_model(self, sequences: Sequence[Array]) -> tuple[Array, Array]:
        """Return the states and the transition matrix of one class."""
        from benchbox_plugins.kernels.markov import baum_welch_expectations, viterbi_paths

        model, bounds = self.emission_model(), sequence_bounds(sequences)
        frames = model.encode_frames(np.concatenate(sequences))
        states = model.estimate_states(frames, uniform_state_weights(bounds, self.states))
        transitions = ring_transitions(self.states)
        log_densities, prior = model.log_density(frames, states), TRANSITION_PRIOR * (transitions > 0)

        def update_states(weights: Array) -> Array:
            is_used = weights.sum(axis=0) > MIN_STATE_WEIGHT
            states[is_used] = model.estimate_states(frames, weights[:, is_used])
            return model.log_density(frames, states)

        for _ in range(self.iterations):
            log_transitions = log_probabilities(transitions)
            if self.emission == "exemplar":
                log_densities = update_states(
                    np.eye(self.states)[viterbi_paths(log_densities, bounds, log_transitions)]
                )
            posteriors, transition_counts = baum_welch_expectations(log_densities, bounds, log_transitions)
            if self.emission == "gaussian":
                log_densities = update_states(posteriors)
            transitions = (transition_counts + prior) / (transition_counts + prior).sum(axis=1, keepdims=True)
        return states, transitions

    def log_likelihoods(self, sequences: Sequence[Array]) -> Array:
        """Return the log-likelihood of each sequence under each class's model."""
        from benchbox_plugins.kernels.markov import forward_algorithm

        model = self.emission_model()
        frames, bounds = model.encode_frames(np.concatenate(sequences)), sequence_bounds(sequences)
        densities_per_class = np.hsplit(model.log_density(frames, np.concatenate(self.states_)), len(self.classes_))
        return np.column_stack(
            [
                forward_algorithm(np.ascontiguousarray(log_densities), bounds, log_transitions)[0]
                for log_densities, log_transitions in zip(
                    densities_per_class, log_probabilities(self.transitions_), strict=True
                )
            ]
        )

    def decision_function(self, sequences: Sequence[Array]) -> Array:
        starts = range(0, len(sequences), SEQUENCES_PER_BATCH)
        return np.concatenate(
            [self.log_likelihoods(sequences[start : start + SEQUENCES_PER_BATCH]) for start in starts]
        )

    predict = predict_highest_score


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [benchbox.Classifier("hmm", HiddenMarkov, sequences=True, developed_on=["weizmann"])]
