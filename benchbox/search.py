"""Classifying by distances, in blocks, with each distance computed once however many splits need it."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from benchbox.arrays import Array
from benchbox.errors import PluginError, blame
from benchbox.extraction import Table
from benchbox.result import Split
from benchbox.rows import Rows
from benchbox.voting import Verdicts, classes_of
from benchbox.workers import Workers

BAND_CELLS = 2**24
"""The most distances that are held whole, so that they can be mirrored. More come in bands of a quarter of this."""
CACHED_CELLS = 2**19


def searches(estimator: Any) -> bool:
    """Whether a classifier learns nothing beyond its gallery, and says so by having these two methods."""
    return hasattr(estimator, "distances") and hasattr(estimator, "class_scores")


def search(
    name: str, estimator: Any, gallery: Table, probes: Table, labels: Array, splits: Sequence[Split], workers: Workers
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
            if len(asked := among(owners, split.probe, len(labels))):
                known = among(gallery.owners, split.gallery, len(labels))
                present, codes = classes_of(kinds[known])
                classes[number] = names[present]
                with blame(name):
                    scores[number] += [estimator.class_scores(part, codes) for part in cells(band, asked, known)]
    joined = [np.concatenate(parts) if parts else np.zeros((0, 1)) for parts in scores]
    return [Verdicts(own, table.argmax(axis=1), table) for own, table in zip(classes, joined, strict=True)]


def among(owners: Array, clips: Sequence[int], count: int) -> Array:
    """The rows that belong to some of `count` clips."""
    wanted = np.zeros(count, bool)
    wanted[np.fromiter(clips, int)] = True
    return np.flatnonzero(wanted[owners])


def cells(band: Array, rows: Array, columns: Array) -> Iterator[Array]:
    """Some rows and columns, in parts that stay in the processor's cache."""
    height = max(CACHED_CELLS // band.shape[1], 1)
    return (band[rows[top : top + height]].take(columns, axis=1) for top in range(0, len(rows), height))


def distances(name: str, estimator: Any, probes: Rows, gallery: Rows, workers: Workers) -> Array:
    same = probes.path == gallery.path and np.array_equal(probes.starts, gallery.starts)
    symmetric = same and getattr(estimator, "symmetric", False)
    down, across = [probes[part] for part in probes.slices()], [gallery[part] for part in gallery.slices()]
    places = [(i, j) for i, j in np.ndindex(len(down), len(across)) if not symmetric or i <= j]
    places.sort(key=lambda place: place[0] == place[1])  # Tiles on the diagonal are cheaper, so they even out the end.
    tiles = [(down[i], None if symmetric and i == j else across[j]) for i, j in places]
    found = dict(zip(places, workers.map(partial(tile, name, estimator), tiles, nogil=True), strict=True))
    return np.block(
        [[found[i, j] if (i, j) in found else found[j, i].T for j in range(len(across))] for i in range(len(down))]
    )


def tile(name: str, estimator: Any, pair: tuple[Rows, Rows | None]) -> Array:
    first = np.asarray(pair[0])
    second = first if pair[1] is None else np.asarray(pair[1])
    with blame(name):
        found = np.asarray(estimator.distances(first, second))
        if found.shape != (len(first), len(second)) or np.isnan(found).any():
            raise PluginError(f"expected {len(first)} x {len(second)} distances without NaN, got shape {found.shape}")
    return found.astype(np.promote_types(found.dtype, np.float32), copy=False)
