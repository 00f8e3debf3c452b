"""Encoding a set of local vectors against learnt words: bag of words, VLAD and Fisher vectors."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Rows
from benchbox_plugins.transforms.algebra import unit
from benchbox_plugins.transforms.blocks import SMALL_BLOCK_VALUES

MAX_SAMPLE_VALUES = 2**23
"""The most values in the sample, and in its table of steps by words."""
MAX_ITERATIONS = 30
"""The most iterations of k-means, and of expectation-maximisation."""
VARIANCE_FLOOR = 1e-3
"""The share of the features' mean variance that is added to each Gaussian's."""


def sample_vectors(sets: Rows | Sequence[Array], count: int, seed: int | None) -> Array:
    """Up to `count` steps, each as likely as any other. Only those are read from disk."""
    total = int(sets.steps.sum()) if isinstance(sets, Rows) else sum(map(len, sets))
    chosen = np.sort(np.random.default_rng(seed).choice(total, min(count, total), replace=False))
    parts = (sets[part].stacked() for part in sets.slices()) if isinstance(sets, Rows) else sets
    found = []
    for steps in parts:
        here, chosen = np.split(chosen, [chosen.searchsorted(len(steps))])
        found.append(np.asarray(steps[here]))
        chosen -= len(steps)
    return np.concatenate(found, dtype=float)


def power_normalise(vector: Array) -> Array:
    """Signed square roots at length 1, so that a word that comes in bursts does not drown the rest."""
    return np.asarray(unit(np.copysign(np.sqrt(np.abs(vector)), vector)[None])[0])


@dataclass(kw_only=True)
class Codebook:
    """Describe a set or a sequence by how its steps fall among words that are learnt from the training steps.

    encoding: each word's share of the steps; their offsets from it; or their Fisher vector under a Gaussian mixture
    words: how many, if the training steps have that many different values
    samples: the most training steps to learn from
    """

    encoding: Literal["bow", "vlad", "fisher"] = "bow"
    words: Annotated[int, Meta(ge=1, le=4096)] = 64
    samples: Annotated[int, Meta(ge=2)] = 20_000
    random_state: int | None = field(default=None, init=False)

    def fit(self, sets: Rows | Sequence[Array], labels: Array | None = None) -> Self:
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture
        from threadpoolctl import threadpool_limits

        width = sets.width if isinstance(sets, Rows) else sets[0].shape[1]
        columns = max(width, self.words) if self.encoding == "fisher" else width
        steps = sample_vectors(sets, min(self.samples, max(MAX_SAMPLE_VALUES // columns, 2)), self.random_state)
        words = min(self.words, len({step.tobytes() for step in steps}))
        self.origin_ = steps.mean(axis=0)
        steps -= self.origin_
        # Threads would add up k-means' sums in any order. Words need not have converged to serve.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if self.encoding == "fisher":
                floor = VARIANCE_FLOOR * steps.var() or 1.0
                mixture = GaussianMixture(
                    words,
                    covariance_type="diag",
                    reg_covar=floor,
                    max_iter=MAX_ITERATIONS,
                    random_state=self.random_state,
                ).fit(steps)
                self.centres_, self.variances_, self.weights_ = mixture.means_, mixture.covariances_, mixture.weights_
            else:
                clusters = KMeans(words, n_init=1, max_iter=MAX_ITERATIONS, random_state=self.random_state).fit(steps)
                self.centres_ = clusters.cluster_centers_
        return self

    def transform(self, sets: Sequence[Array]) -> Array:
        encode = {"bow": self.bag_of_words, "vlad": self.vlad, "fisher": self.fisher_vector}[self.encoding]
        return np.stack([encode(steps).astype(np.float32) for steps in sets])

    def centred(self, steps: Array) -> Iterator[Array]:
        """A few steps at a time, so that a table of steps by words stays small."""
        size = SMALL_BLOCK_VALUES // len(self.centres_)
        return (steps[start : start + size] - self.origin_ for start in range(0, len(steps), size))

    def nearest(self, steps: Array) -> Array:
        closeness = steps @ self.centres_.T
        closeness -= np.vecdot(self.centres_, self.centres_) / 2
        return np.asarray(closeness.argmax(axis=1))

    def bag_of_words(self, steps: Array) -> Array:
        words = np.concatenate([self.nearest(block) for block in self.centred(steps)])
        return np.bincount(words, minlength=len(self.centres_)) / len(steps)

    def vlad(self, steps: Array) -> Array:
        """For each word, the sum of the offsets of the steps that are nearest to it."""
        offsets = np.zeros(self.centres_.shape)
        for block in self.centred(steps):
            words = self.nearest(block)
            offsets += (words == np.arange(len(offsets))[:, None]) @ (block - self.centres_[words])
        return power_normalise(offsets.ravel())

    def posteriors(self, steps: Array) -> Array:
        """The probability that each Gaussian gave each step."""
        means, precisions = self.centres_, 1 / self.variances_
        constants = np.log(self.weights_) + (np.log(precisions) - means**2 * precisions).sum(axis=1) / 2
        logs = constants + steps @ (means * precisions).T - steps**2 @ precisions.T / 2
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def fisher_vector(self, steps: Array) -> Array:
        """The gradients by weight, mean and deviation, in scikit-image's order and signs."""
        means, variances, weights = self.centres_, self.variances_, self.weights_[:, None]
        shares, first, second = np.zeros(weights.shape), np.zeros(means.shape), np.zeros(means.shape)
        for block in self.centred(steps):
            posteriors = self.posteriors(block).T / len(steps)
            shares += posteriors.sum(axis=1, keepdims=True)
            first += posteriors @ block
            second += posteriors @ block**2
        by_weight = (shares - weights) / np.sqrt(weights)
        by_mean = (first - shares * means) / np.sqrt(weights * variances)
        by_deviation = (shares * (variances - means**2) + 2 * first * means - second) / (
            np.sqrt(2 * weights) * variances
        )
        return power_normalise(np.concatenate([by_weight, by_mean, by_deviation], axis=None))


@benchbox.hookimpl
def benchbox_transforms() -> list[benchbox.Transform]:
    return [benchbox.Transform("codebook", Codebook, sequences=True, sets=True, blocks=True)]
