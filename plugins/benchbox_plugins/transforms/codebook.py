"""Encoding a set of local vectors with a learned codebook: bag of words, VLAD and Fisher vectors."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Rows
from benchbox_plugins.transforms.blocks import SMALL_BLOCK_VALUES
from benchbox_plugins.transforms.linear_algebra import normalise_rows

MAX_SAMPLE_VALUES = 2**23
"""The limit on the values in the training sample, and in its table of vectors by words."""
MAX_ITERATIONS = 30
"""The limit on the iterations of k-means, and of expectation-maximisation."""
VARIANCE_FLOOR = 1e-3
"""The fraction of the features' mean variance that is added to the variance of each Gaussian."""


def sample_vectors(sets: Rows | Sequence[Array], max_count: int, seed: int | None) -> Array:
    """Draw up to `max_count` vectors uniformly from all the sets. Only those vectors are read from disk."""
    total = int(sets.steps.sum()) if isinstance(sets, Rows) else sum(map(len, sets))
    indices = np.sort(np.random.default_rng(seed).choice(total, min(max_count, total), replace=False))
    parts = (sets[part].stacked() for part in sets.slices()) if isinstance(sets, Rows) else sets
    sampled = []
    for vectors in parts:
        indices_in_part, indices = np.split(indices, [indices.searchsorted(len(vectors))])
        sampled.append(np.asarray(vectors[indices_in_part]))
        indices -= len(vectors)
    return np.concatenate(sampled, dtype=float)


def power_normalise(vector: Array) -> Array:
    """Take signed square roots and scale to unit length, so that a word that comes in bursts does not dominate."""
    return np.asarray(normalise_rows(np.copysign(np.sqrt(np.abs(vector)), vector)[None])[0])


@dataclass(kw_only=True)
class Codebook:
    """Encode a set or a sequence of vectors with a codebook of words, which is learned from the training vectors.

    encoding: bow is the fraction of the vectors nearest to each word; vlad is the sum of their offsets from it;
        fisher is their Fisher vector under a Gaussian mixture
    words: the number of words; there are fewer if the training data has fewer distinct vectors
    samples: the largest number of training vectors that the words are learned from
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
        vectors = sample_vectors(sets, min(self.samples, max(MAX_SAMPLE_VALUES // columns, 2)), self.random_state)
        n_words = min(self.words, len({step.tobytes() for step in vectors}))
        self.origin_ = vectors.mean(axis=0)
        vectors -= self.origin_
        # With several threads, k-means would add up its sums in any order. The words are useful without converging.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if self.encoding == "fisher":
                variance_floor = VARIANCE_FLOOR * vectors.var() or 1.0
                mixture = GaussianMixture(
                    n_words,
                    covariance_type="diag",
                    reg_covar=variance_floor,
                    max_iter=MAX_ITERATIONS,
                    random_state=self.random_state,
                ).fit(vectors)
                self.centres_, self.variances_, self.weights_ = mixture.means_, mixture.covariances_, mixture.weights_
            else:
                clusters = KMeans(n_words, n_init=1, max_iter=MAX_ITERATIONS, random_state=self.random_state).fit(
                    vectors
                )
                self.centres_ = clusters.cluster_centers_
        return self

    def transform(self, sets: Sequence[Array]) -> Array:
        encode = {"bow": self.bag_of_words, "vlad": self.vlad, "fisher": self.fisher_vector}[self.encoding]
        return np.stack([encode(vectors).astype(np.float32) for vectors in sets])

    def centred_blocks(self, vectors: Array) -> Iterator[Array]:
        """Yield a few centred vectors at a time, so that a table of vectors by words stays small."""
        size = SMALL_BLOCK_VALUES // len(self.centres_)
        return (vectors[start : start + size] - self.origin_ for start in range(0, len(vectors), size))

    def nearest_words(self, vectors: Array) -> Array:
        """Return the index of the word that is nearest to each centred vector."""
        closeness = vectors @ self.centres_.T
        closeness -= np.vecdot(self.centres_, self.centres_) / 2
        return np.asarray(closeness.argmax(axis=1))

    def bag_of_words(self, vectors: Array) -> Array:
        """Return the fraction of the vectors that are nearest to each word."""
        words = np.concatenate([self.nearest_words(block) for block in self.centred_blocks(vectors)])
        return np.bincount(words, minlength=len(self.centres_)) / len(vectors)

    def vlad(self, vectors: Array) -> Array:
        """Return, for each word, the sum of the offsets of the vectors that are nearest to it."""
        offsets = np.zeros(self.centres_.shape)
        for block in self.centred_blocks(vectors):
            words = self.nearest_words(block)
            offsets += (words == np.arange(len(offsets))[:, None]) @ (block - self.centres_[words])
        return power_normalise(offsets.ravel())

    def posteriors(self, vectors: Array) -> Array:
        """Return the probability that each centred vector came from each Gaussian."""
        means, precisions = self.centres_, 1 / self.variances_
        constants = np.log(self.weights_) + (np.log(precisions) - means**2 * precisions).sum(axis=1) / 2
        log_densities = constants + vectors @ (means * precisions).T - vectors**2 @ precisions.T / 2
        densities = np.exp(log_densities - log_densities.max(axis=1, keepdims=True))
        return np.asarray(densities / densities.sum(axis=1, keepdims=True))

    def fisher_vector(self, vectors: Array) -> Array:
        """Return the gradients by weight, mean and standard deviation, with the order and the signs of scikit-image."""
        means, variances, weights = self.centres_, self.variances_, self.weights_[:, None]
        occupancies, first_moments, second_moments = (
            np.zeros(weights.shape),
            np.zeros(means.shape),
            np.zeros(means.shape),
        )
        for block in self.centred_blocks(vectors):
            posteriors = self.posteriors(block).T / len(vectors)
            occupancies += posteriors.sum(axis=1, keepdims=True)
            first_moments += posteriors @ block
            second_moments += posteriors @ block**2
        by_weight = (occupancies - weights) / np.sqrt(weights)
        by_mean = (first_moments - occupancies * means) / np.sqrt(weights * variances)
        by_deviation = (occupancies * (variances - means**2) + 2 * first_moments * means - second_moments) / (
            np.sqrt(2 * weights) * variances
        )
        return power_normalise(np.concatenate([by_weight, by_mean, by_deviation], axis=None))


@benchbox.hookimpl
def benchbox_transforms() -> list[benchbox.Transform]:
    return [benchbox.Transform("codebook", Codebook, sequences=True, sets=True, blocks=True)]
