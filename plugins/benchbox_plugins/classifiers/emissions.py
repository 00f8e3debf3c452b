"""How a hidden Markov model's states explain frames. A state is a row of numbers, which each kind reads its own way."""

import numpy as np

from benchbox import Array
from benchbox_plugins.classifiers.distances import DISTANCES, Metric
from benchbox_plugins.transforms.algebra import unit
from benchbox_plugins.transforms.standardize import Standardize


def weighted_means(frames: Array, weights: Array) -> Array:
    return np.asarray((weights / weights.sum(axis=0)).T.astype(frames.dtype) @ frames)


class Gaussians:
    """A state is the mean of the standardised frames and of their squares: a Gaussian with diagonal covariance."""

    def __init__(self, frames: Array, floor: float) -> None:
        self.scaler, self.floor = Standardize().fit(frames), floor

    def prepare(self, frames: Array) -> Array:
        scaled = (frames - self.scaler.mean_) / self.scaler.scale_
        return np.hstack([scaled, scaled**2])

    def estimate(self, frames: Array, weights: Array) -> Array:
        return weighted_means(frames, weights)

    def log_density(self, frames: Array, states: Array) -> Array:
        width = states.shape[1] // 2
        means = states[:, :width]
        variances = np.maximum(states[:, width:] - means**2, 0) + self.floor
        constant = (means**2 / variances + np.log(2 * np.pi * variances * self.scaler.scale_**2)).sum(axis=1)
        return np.asarray(frames @ np.hstack([means / variances, -0.5 / variances]).T - constant / 2)


class Exemplars:
    """A state is an exemplar `e`, and a frame `x` has a density proportional to exp(-alpha D(x, e))."""

    def __init__(self, classes: list[Array], metric: Metric, sharpness: float) -> None:
        self.metric = metric
        # One alpha serves all classes, so that the density's unknown normalising factor cancels between them.
        spread = np.concatenate(
            [
                self.distances(frames, self.estimate(frames, np.ones((len(frames), 1))))
                for frames in map(self.prepare, classes)
            ]
        )
        self.alpha = sharpness / (float(spread.mean()) or 1)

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
