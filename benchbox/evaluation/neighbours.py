"""Classifying by distances, in blocks, with each distance computed once however many splits need it."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.errors import PluginError, blame
from benchbox.core.splits import Split
from benchbox.evaluation.voting import Verdicts, classes_of
from benchbox.extraction.feature_table import FeatureTable, among
from benchbox.extraction.rows import Rows
from benchbox.runtime.parallel import Workers

BAND_CELLS = 2**24
"""The most distances that are held whole, so that they can be mirrored. More come in bands of a quarter of this."""
CACHED_CELLS = 2**18


def searches(estimator: Any) -> bool:
    """Whether a classifier learns nothing beyond its gallery, and says so by having these two methods."""
    return hasattr(estimator, "distances") and hasattr(estimator, "class_scores")


def search(
    name: str,
    estimator: Any,
    gallery: FeatureTable,
    probes: FeatureTable,
    labels: Array,
    splits: Sequence[Split],
    workers: Workers,
) -> list[Verdicts]:
    """Each split's verdicts on its own probes, from its own part of the gallery."""
    names, kinds = np.unique(labels[gallery.owners], return_inverse=True)
    scores: list[list[Array]] = [[] for _ in splits]
    classes = [names[:0]] * len(splits)
    whole = len(probes.rows) * len(gallery.rows) <= BAND_CELLS
    height = max(BAND_CELLS // (1 if whole else 4) // len(gallery.rows), 1)
    for top in range(0, len(probes.rows), height):
        owners = probes.owners[top : top + height]
        band = distances(name, estimator, probes.rows[top : top + height], gallery.rows, workers)
        for number, split in enumerate(splits):
            if len(rows := among(owners, split.probe)):
                columns = among(gallery.owners, split.gallery)
                present, codes = classes_of(kinds[columns])
                classes[number] = names[present]
                with blame(name):
                    scores[number] += [estimator.class_scores(part, codes) for part in cells(band, rows, columns)]
        del band  # Before the next one is made.
    joined = [np.concatenate(parts) if parts else np.zeros((0, 1)) for parts in scores]
    return [Verdicts(own, table.argmax(axis=1), table) for own, table in zip(classes, joined, strict=True)]


def cells(band: Array, rows: Array, columns: Array) -> Iterator[Array]:
    """Some rows and columns, in parts that stay in the processor's cache."""
    height = max(CACHED_CELLS // band.shape[1], 1)
    return (band[rows[top : top + height]].take(columns, axis=1) for top in range(0, len(rows), height))


def distances(name: str, estimator: Any, probes: Rows, gallery: Rows, workers: Workers) -> Array:
    same = probes.path == gallery.path and np.array_equal(probes.starts, gallery.starts)
    symmetric = same and getattr(estimator, "symmetric", False)
    parts = [(a, b) for a in probes.slices() for b in gallery.slices() if not symmetric or a.start <= b.start]
    parts.sort(key=lambda part: part[0] == part[1])  # Tiles on the diagonal are cheaper, so they even out the end.
    tiles = [(probes[a], None if symmetric and a == b else gallery[b]) for a, b in parts]
    matrix = np.empty((len(probes), len(gallery)))
    for found, (a, b) in zip(workers.map(partial(tile, name, estimator), tiles, nogil=True), parts, strict=True):
        matrix[a, b] = found
        if symmetric:
            matrix[b, a] = found.T
    return matrix


def tile(name: str, estimator: Any, pair: tuple[Rows, Rows | None]) -> Array:
    first = np.asarray(pair[0])
    second = first if pair[1] is None else np.asarray(pair[1])
    with blame(name):
        found = np.asarray(estimator.distances(first, second))
        if found.shape != (len(first), len(second)) or np.isnan(found).any():
            raise PluginError(f"expected {len(first)} x {len(second)} distances without NaN, got shape {found.shape}")
    return found
