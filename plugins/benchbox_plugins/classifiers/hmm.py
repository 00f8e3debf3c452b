"""A hidden Markov model per class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array
from benchbox_plugins.classifiers.emissions import Exemplars, Gaussians
from benchbox_plugins.classifiers.ranking import highest_score
from benchbox_plugins.transforms.standardize import Standardize

PRIOR = 0.1
"""Added to the count of each transition of the ring, so that none becomes impossible."""
UNUSED = 1e-9
"""A state that explains fewer frames than this keeps its last estimate."""
BATCH = 64


def ring(states: int) -> Array:
    """Transitions that stay or advance with equal probability, the last state leading to the first."""
    return (np.eye(states) + np.roll(np.eye(states), 1, axis=1)) / 2


def logarithm(probabilities: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probabilities))


def bounds_of(sequences: Sequence[Array]) -> Array:
    return np.cumsum([0, *map(len, sequences)], dtype=np.int64)


def equal_parts(bounds: Array, states: int) -> Array:
    """The share of each frame that lies in each of its sequence's equal parts. No part is empty, however short."""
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
    states: states per class
    iterations: rounds of training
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
        groups = [[sequences[n] for n in np.flatnonzero(codes == code).tolist()] for code in range(len(self.classes_))]
        if self.emission == "gaussian":
            scaler = Standardize().fit(np.concatenate(sequences))
            self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        else:
            # One alpha serves all classes, so that the density's unknown normalising factor cancels between them.
            spread = Exemplars(self.metric).spread([np.concatenate(group) for group in groups])
            self.alpha_ = self.sharpness / (spread or 1)
        states, transitions = zip(*map(self.train, groups), strict=True)
        self.states_, self.transitions_ = np.stack(states), np.stack(transitions)
        return self

    def emitter(self) -> Gaussians | Exemplars:
        if self.emission == "gaussian":
            return Gaussians(self.mean_, self.scale_, self.floor)
        return Exemplars(self.metric, self.alpha_)

    def train(self, sequences: Sequence[Array]) -> tuple[Array, Array]:
        """One class's states and transitions."""
        from benchbox_plugins.kernels.markov import expectations, viterbi

        emitter, bounds = self.emitter(), bounds_of(sequences)
        frames = emitter.prepare(np.concatenate(sequences))
        states, transitions = emitter.estimate(frames, equal_parts(bounds, self.states)), ring(self.states)
        emissions, prior = emitter.log_density(frames, states), PRIOR * (transitions > 0)

        def refit(weights: Array) -> Array:
            used = weights.sum(axis=0) > UNUSED
            states[used] = emitter.estimate(frames, weights[:, used])
            return emitter.log_density(frames, states)

        for _ in range(self.iterations):
            moves = logarithm(transitions)
            if self.emission == "exemplar":
                emissions = refit(np.eye(self.states)[viterbi(emissions, bounds, moves)])
            posteriors, counts = expectations(emissions, bounds, moves)
            if self.emission == "gaussian":
                emissions = refit(posteriors)
            transitions = (counts + prior) / (counts + prior).sum(axis=1, keepdims=True)
        return states, transitions

    def likelihoods(self, sequences: Sequence[Array]) -> Array:
        """The logarithm of each sequence's likelihood under each class's model."""
        from benchbox_plugins.kernels.markov import forward

        emitter = self.emitter()
        frames, bounds = emitter.prepare(np.concatenate(sequences)), bounds_of(sequences)
        emissions = emitter.log_density(frames, np.concatenate(self.states_))
        models = zip(np.hsplit(emissions, len(self.classes_)), logarithm(self.transitions_), strict=True)
        return np.column_stack([forward(np.ascontiguousarray(own), bounds, moves)[0] for own, moves in models])

    def decision_function(self, sequences: Sequence[Array]) -> Array:
        return np.concatenate([self.likelihoods(sequences[n : n + BATCH]) for n in range(0, len(sequences), BATCH)])

    predict = highest_score


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [benchbox.Classifier("hmm", HiddenMarkov, sequences=True, developed_on=["weizmann"])]
