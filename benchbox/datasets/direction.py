"""Whether the direction of travel tells a dataset's classes apart, where the dataset does not say."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from benchbox.core.arrays import Masks, heading
from benchbox.core.grouping import group_by
from benchbox.core.stretches import split_at_long_gaps
from benchbox.datasets.store import StoredClip

SAMPLE = 24
"""Clips of each class that are looked at."""
ONE_WAY = 0.8
"""The share of a class's travelling clips that must go one way."""
TRAVELLING = 0.3
"""The share of its clips that must travel at all."""
SEVERAL = 2
"""How many different clips of a class must go that way."""
DISTANCE = 0.4
"""How far a traveller must get, in heights. One who bends moves about half as far."""


def travel(masks: Masks) -> int:
    """The `heading` of a person who really gets somewhere, or else 0."""
    if not (way := heading(masks)):
        return 0
    start, end = (np.nonzero(mask)[1].mean() for mask in (masks[0], masks[-1]))
    return way if way * (end - start) >= DISTANCE * masks.any(axis=2).sum(axis=1).max() else 0


def classes_with_opposite_directions(labels: Sequence[str], masks: Sequence[StoredClip]) -> tuple[str, str] | None:
    """A class that travels left and one that travels right, if there are such."""
    ways = {}
    for label, positions in group_by(range(len(labels)), labels.__getitem__).items():
        sample = sorted((masks[position] for position in positions), key=lambda stored: stored.digest)[:SAMPLE]
        headings: Counter[int] = Counter()
        travellers = defaultdict(set)
        for stored in sample:
            clip = stored.inside()
            for stretch in split_at_long_gaps(clip, stored.breaks):
                way = travel(clip[stretch])
                headings[way] += 1
                travellers[way].add(stored.digest)
        for way in (-1, 1):
            one_way = headings[way] > ONE_WAY * (headings[-1] + headings[1])
            if one_way and headings[way] >= TRAVELLING * headings.total() and len(travellers[way]) >= SEVERAL:
                ways[way] = label
    return (ways[-1], ways[1]) if len(ways) == 2 else None
