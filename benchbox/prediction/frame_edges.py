"""Noticing that a person is cut by the edge of the frame. Half a walker looks like another action."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from benchbox.core.arrays import Masks, box
from benchbox.datasets.formats.arrays import spread_indices
from benchbox.datasets.store import StoredClip

Edge: TypeAlias = Literal["left", "right", "top", "bottom"]

SIDE_CONTACT = 0.08
END_CONTACT = 0.3
"""A silhouette is cut where it meets an edge along this share of its length. Hair and feet may rest on an edge."""
SAMPLE_CLIPS = 32
SAMPLE_FRAMES = 16
OFTEN = 0.25


def cutting_edges(mask: Masks) -> list[Edge]:
    """The edges that cut the silhouette. A mask that touches two opposite edges was cropped there, and is not cut."""
    contacts: dict[Edge, int] = {
        "left": int(np.count_nonzero(mask[:, 0])),
        "right": int(np.count_nonzero(mask[:, -1])),
        "top": int(np.count_nonzero(mask[0])),
        "bottom": int(np.count_nonzero(mask[-1])),
    }
    if not any(contacts.values()):
        return []
    length = max(mask[box(mask)].shape)
    pairs: list[tuple[Edge, Edge, float]] = [("left", "right", SIDE_CONTACT), ("top", "bottom", END_CONTACT)]
    edges: list[Edge] = []
    for edge, opposite, min_contact in pairs:
        if not (contacts[edge] and contacts[opposite]):
            edges += [side for side in (edge, opposite) if contacts[side] > min_contact * length]
    return edges


def edges_that_often_cut(clips: Sequence[StoredClip]) -> list[Edge]:
    """The edges that cut many of a dataset's silhouettes, as when people are filmed from the waist up."""
    counts: Counter[Edge] = Counter()
    frame_count = 0
    for position in spread_indices(len(clips), SAMPLE_CLIPS):
        masks = clips[position]()
        for frame in spread_indices(len(masks), SAMPLE_FRAMES):
            counts.update(cutting_edges(masks[frame]))
            frame_count += 1
    return sorted(edge for edge, count in counts.items() if count > OFTEN * frame_count)
