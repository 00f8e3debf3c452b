"""Noticing that a person is cut by the edge of the frame. Half a walker looks like another action."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from benchbox.core.arrays import Masks, box

Edge: TypeAlias = Literal["left", "right", "top", "bottom"]

SIDE_CONTACT = 0.08
END_CONTACT = 0.3
"""A silhouette is cut where it meets an edge along this share of its length. Hair and feet may rest on an edge."""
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


def edges_that_often_cut(edges_by_frame: Sequence[Sequence[Edge]]) -> list[Edge]:
    """The edges that cut many of a dataset's silhouettes, as when people are filmed from the waist up."""
    counts = Counter(edge for edges in edges_by_frame for edge in edges)
    return sorted(edge for edge, count in counts.items() if count > OFTEN * len(edges_by_frame))
