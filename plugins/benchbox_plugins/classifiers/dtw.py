"""Nearest neighbours under dynamic time warping, within a Sakoe-Chiba band."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array
from benchbox_plugins.classifiers.voting import NeighbourClassifier
from benchbox_plugins.transforms.linear_algebra import normalise_rows


def squared_warping_costs(probes: Sequence[Array], gallery: Sequence[Array], band: int) -> Array:
    """Return, for each pair, the least sum of squared distances along a warping path.

    Passing the same list twice halves the work.
    """
    from benchbox_plugins.kernels.warping import INTERLEAVED_SEQUENCES, time_warping_costs

    is_symmetric = probes is gallery
    # Sequences of similar length have similar bands, so little is wasted when they are warped side by side.
    probe_order = np.argsort(sequence_lengths(probes), kind="stable")
    gallery_order = np.argsort(sequence_lengths(gallery), kind="stable")
    probe_steps = np.concatenate([probes[probe] for probe in probe_order], dtype=np.float32)
    probe_steps = np.pad(probe_steps, ((0, 0), (0, -probe_steps.shape[1] % 4)))
    probe_bounds = np.cumsum([0, *sequence_lengths(probes)[probe_order]])
    costs = np.zeros((len(probes), len(gallery)))
    for start in range(0, len(gallery), INTERLEAVED_SEQUENCES):
        columns = gallery_order[start : start + INTERLEAVED_SEQUENCES]
        rows = probe_order[: start + INTERLEAVED_SEQUENCES] if is_symmetric else probe_order
        batch = [gallery[column] for column in np.resize(columns, INTERLEAVED_SEQUENCES).tolist()]
        batch_steps = interleave_sequences(batch, probe_steps.shape[1])
        batch_costs = time_warping_costs(
            probe_steps, probe_bounds[: len(rows) + 1], batch_steps, sequence_lengths(batch), band
        )
        costs[np.ix_(rows, columns)] = batch_costs[:, : len(columns)]
    if not np.isfinite(costs).all():
        raise benchbox.InputError("the features are too large to square in float32; put --transform standardize first")
    return np.maximum(costs, costs.T) if is_symmetric else costs


def sequence_lengths(sequences: Sequence[Array]) -> Array:
    return np.array([len(sequence) for sequence in sequences])


def interleave_sequences(sequences: Sequence[Array], feature_count: int) -> Array:
    """Make a row per feature: every sequence's first step, then every second step, and so on, padded with zeros."""
    table = np.zeros((feature_count, sequence_lengths(sequences).max(), len(sequences)), np.float32)
    for lane, sequence in enumerate(sequences):
        table[: sequence.shape[1], : len(sequence), lane] = sequence.T
    return table.reshape(feature_count, -1)


@dataclass(kw_only=True)
class TimeWarping(NeighbourClassifier):
    """The vote of the nearest gallery sequences, each stretched in time to fit the probe best.

    k: how many neighbours vote
    band: how many steps a warping path may stray from the diagonal, beyond the difference in length
    metric: the distance between time steps; cosine scales each to length 1 first
    normalize: whether to divide by the mean of the two lengths, so that short sequences are not nearer to everything
    """

    band: Annotated[int, Meta(ge=0, le=1_000_000)] = 10
    metric: Literal["euclidean", "cosine"] = "euclidean"
    normalize: bool = True
    symmetric: ClassVar[bool] = True

    def distances(self, probes: Sequence[Array], gallery: Sequence[Array]) -> Array:
        if self.metric == "cosine":
            is_symmetric = probes is gallery
            gallery = [normalise_rows(sequence) for sequence in gallery]
            probes = gallery if is_symmetric else [normalise_rows(sequence) for sequence in probes]
        costs = squared_warping_costs(probes, gallery, self.band)
        if self.normalize:
            costs /= np.add.outer(sequence_lengths(probes), sequence_lengths(gallery)) / 2
        return np.asarray(np.sqrt(costs))

    def convert_features(self, features: Sequence[Array]) -> list[Array]:
        return [np.asarray(sequence, np.float32) for sequence in features]


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [benchbox.Classifier("dtw", TimeWarping, sequences=True, nogil=True)]
