"""How a hidden Markov model's states explain frames. A state is a row of numbers, which each kind reads its own way."""

from dataclasses import dataclass

import numpy as np

from benchbox import Array
from benchbox_plugins.classifiers.distances import DISTANCES, Metric
from benchbox_plugins.transforms.algebra import unit


def weighted_means(frames: Array, weights: Array) -> Array:
    return np.asarray((weights / weights.sum(axis=0)).T.astype(frames.dtype) @ frames)


@dataclass(frozen=True)
class Gaussians:
    """A state is the mean of the standardised frames and of their squares: a Gaussian with diagonal covariance."""

    mean: Array
    scale: Array
    floor: float

    def prepare(self, frames: Array) -> Array:
        scaled = (frames - self.mean) / self.scale
        return np.hstack([scaled, scaled**2])

    def estimate(self, frames: Array, weights: Array) -> Array:
        return weighted_means(frames, weights)

    def log_density(self, frames: Array, states: Array) -> Array:
        width = states.shape[1] // 2
        means = states[:, :width]
        variances = np.maximum(states[:, width:] - means**2, 0) + self.floor
        constant = (means**2 / variances + np.log(2 * np.pi * variances * self.scale**2)).sum(axis=1)
        return np.asarray(frames @ np.hstack([means / variances, -0.5 / variances]).T - constant / 2)


@dataclass(frozen=True)
class Exemplars:
    """A state is an exemplar `e`, and a frame `x` has a density proportional to exp(-alpha D(x, e))."""

    metric: Metric
    alpha: float = 1.0

    def spread(self, classes: list[Array]) -> float:
        """The mean distance of a frame from its class's centre."""
        distances = []
        for frames in map(self.prepare, classes):
            centre = self.estimate(frames, np.ones((len(frames), 1)))
            distances.append(self.distances(frames, centre))
        return float(np.concatenate(distances).mean())

    def prepare(self, frames: Array) -> Array:
        frames = np.asarray(frames, np.float32)
        return unit(frames).astype(float) if self.metric == "cosine" else frames

    def estimate(self, frames: Array, weights: Array) -> Array:
        if self.metric == "l1":
            return np.stack([np.median(frames[members > 0], axis=0) for members in weights.T])
        means = weighted_means(frames, weights)
        return unit(means) if self.metric == "cosine" else means

    def distances(self, frames: Array, states: Array) -> Array:
        if self.metric == "cosine":
            return np.asarray(np.maximum(1 - frames @ states.T, 0))
        return DISTANCES[self.metric](frames, states)

    def log_density(self, frames: Array, states: Array) -> Array:
        return -self.alpha * self.distances(frames, states)
