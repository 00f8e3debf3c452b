"""Nearest neighbours under dynamic time warping, within a Sakoe-Chiba band."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array
from benchbox_plugins.classifiers.voting import Search
from benchbox_plugins.transforms.algebra import unit


def warped_squares(probes: Sequence[Array], gallery: Sequence[Array], band: int) -> Array:
    """For each pair, the least sum of squared distances along a path. Passing one list twice halves the work."""
    from benchbox_plugins.kernels.warping import ABREAST, warp

    same = probes is gallery
    # Sequences of like length have like bands, so little is wasted when they are warped side by side.
    down, across = (np.argsort(lengths(sequences), kind="stable") for sequences in (probes, gallery))
    steps = np.concatenate([probes[n] for n in down], dtype=np.float32)
    steps = np.pad(steps, ((0, 0), (0, -steps.shape[1] % 4)))
    bounds = np.cumsum([0, *lengths(probes)[down]])
    squares = np.zeros((len(probes), len(gallery)))
    for start in range(0, len(gallery), ABREAST):
        columns = across[start : start + ABREAST]
        rows = down[: start + ABREAST] if same else down
        group = [gallery[n] for n in np.resize(columns, ABREAST).tolist()]
        found = warp(steps, bounds[: len(rows) + 1], interleaved(group, steps.shape[1]), lengths(group), band)
        squares[np.ix_(rows, columns)] = found[:, : len(columns)]
    if not np.isfinite(squares).all():
        raise benchbox.InputError("the features are too large to square in float32; put --transform standardize first")
    return np.maximum(squares, squares.T) if same else squares


def lengths(sequences: Sequence[Array]) -> Array:
    return np.array([len(sequence) for sequence in sequences])


def interleaved(sequences: Sequence[Array], width: int) -> Array:
    """A row per feature: every sequence's first step, then every one's second, and so on, padded with zeros."""
    table = np.zeros((width, lengths(sequences).max(), len(sequences)), np.float32)
    for lane, sequence in enumerate(sequences):
        table[: sequence.shape[1], : len(sequence), lane] = sequence.T
    return table.reshape(width, -1)


@dataclass(kw_only=True)
class TimeWarping(Search):
    """The vote of the nearest gallery sequences, each stretched in time to fit the probe best.

    k: how many neighbours vote
    band: steps by which a path may stray, beyond the difference in length
    metric: the distance between steps; cosine scales each to length 1 first
    normalize: divide by the two lengths' mean, so that short sequences are not nearer to everything
    """

    band: Annotated[int, Meta(ge=0, le=1_000_000)] = 10
    metric: Literal["euclidean", "cosine"] = "euclidean"
    normalize: bool = True
    symmetric: ClassVar[bool] = True

    def distances(self, probes: Sequence[Array], gallery: Sequence[Array]) -> Array:
        if self.metric == "cosine":
            same = probes is gallery
            gallery = [unit(sequence) for sequence in gallery]
            probes = gallery if same else [unit(sequence) for sequence in probes]
        squares = warped_squares(probes, gallery, self.band)
        if self.normalize:
            squares /= np.add.outer(lengths(probes), lengths(gallery)) / 2
        return np.asarray(np.sqrt(squares))

    def prepared(self, features: Sequence[Array]) -> list[Array]:
        return [np.asarray(sequence, np.float32) for sequence in features]


@benchbox.hookimpl
def benchbox_classifiers() -> list[benchbox.Classifier]:
    return [benchbox.Classifier("dtw", TimeWarping, sequences=True, nogil=True)]
