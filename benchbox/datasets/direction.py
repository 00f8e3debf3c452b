"""Whether the direction of travel tells a dataset's classes apart, where the dataset does not say."""

from collections import Counter
from collections.abc import Sequence

from benchbox.core.arrays import heading
from benchbox.core.grouping import grouped
from benchbox.core.stretches import stretches
from benchbox.datasets.store import Stored

SAMPLE = 24
"""Clips of each class that are looked at."""
ONE_WAY = 0.8
"""The share of a class's travelling clips that must go one way."""
TRAVELLING = 0.3
"""The share of its clips that must travel at all."""


def opposed(labels: Sequence[str], masks: Sequence[Stored]) -> tuple[str, str] | None:
    """A class that travels left and one that travels right, if there are such."""
    ways = {}
    for label, positions in grouped(range(len(labels)), labels.__getitem__).items():
        sample = sorted((masks[position] for position in positions), key=lambda stored: stored.digest)[:SAMPLE]
        headings: Counter[int] = Counter()
        for stored in sample:
            clip = stored.inside()
            headings.update(heading(clip[stretch]) for stretch in stretches(clip, stored.breaks))
        for way in (-1, 1):
            one_way = headings[way] > ONE_WAY * (headings[-1] + headings[1])
            if one_way and headings[way] >= TRAVELLING * headings.total():
                ways[way] = label
    return (ways[-1], ways[1]) if len(ways) == 2 else None
