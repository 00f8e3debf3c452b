"""Telling from its outline whether a region is a shape of its own, or only a hole or a notch in another shape."""

from collections.abc import Iterator

import cv2
import numpy as np

from benchbox.core.arrays import Array, Masks

MIN_CONVEX_SOLIDITY = 0.9
"""The least part of its convex hull that a convex region fills."""
MIN_NOTCH_OPENING = 0.8
"""A notch opens at least this widely, as a part of its own width. A shape meets an edge more narrowly."""
MIN_DEEP_NOTCH = 0.25
"""A deep notch, like that of a U, reaches at least this part of the way across the image."""
MIN_PIECE_FRACTION = 0.005
"""A piece that takes up less of the image says nothing about it."""
MIN_OUTLINE_AREA = 30
"""A region of fewer pixels is too coarse to have an outline of its own."""


def piece_outlines(mask: Masks) -> list[Array]:
    """The outer contour of each connected piece, including the pieces that lie in holes."""
    contours, hierarchy = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    return [contour for index, contour in enumerate(contours) if hierarchy[0, index, 3] < 0]


def fill_outline(outline: Array, image_shape: tuple[int, ...]) -> Masks:
    filled = np.zeros(image_shape, np.uint8)
    cv2.drawContours(filled, [outline], 0, 1, cv2.FILLED)
    return filled.view(bool)


def solidity(outline: Array) -> float:
    """The part of its convex hull that the outline encloses."""
    hull_area = cv2.contourArea(cv2.convexHull(outline))
    return cv2.contourArea(outline) / hull_area if hull_area else 1.0


def is_plain(outline: Array) -> bool:
    """Whether the outline is about a circle or a rectangle, as the holes in a plate usually are."""
    area = cv2.contourArea(outline)
    if area < MIN_OUTLINE_AREA:
        return True
    _, (width, height), _ = cv2.minAreaRect(outline)
    _, radius = cv2.minEnclosingCircle(outline)
    return area >= 0.85 * width * height or area >= 0.78 * np.pi * radius**2


def has_only_plain_pieces(mask: Masks) -> bool:
    return all(map(is_plain, piece_outlines(mask)))


def is_convex(mask: Masks) -> bool:
    """Whether the mask's largest piece is convex once its holes are filled."""
    return solidity(max(piece_outlines(mask), key=cv2.contourArea)) >= MIN_CONVEX_SOLIDITY


def edge_contacts(mask: Masks) -> list[int]:
    """How many pixels of the mask lie on the top, bottom, left and right edge of the image."""
    return [int(np.count_nonzero(edge)) for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1])]


def border_fraction(mask: Masks) -> float:
    return sum(edge_contacts(mask)) / (2 * sum(mask.shape))


def pieces_on_edge(mask: Masks) -> Iterator[Masks]:
    """The pieces that touch an edge of the image, without the very small ones."""
    _, pieces, statistics, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    is_large = statistics[:, cv2.CC_STAT_AREA] >= max(MIN_OUTLINE_AREA, MIN_PIECE_FRACTION * mask.size)
    for label in np.flatnonzero(is_large[1:]) + 1:
        if any(edge_contacts(piece := pieces == label)):
            yield piece


def is_notch(piece: Masks) -> bool:
    """Whether a piece on the edge of the image is convex, and about as wide on that edge as anywhere."""
    padded = np.pad(piece, 1).view(np.uint8)
    width = 2 * float(cv2.distanceTransform(padded, cv2.DIST_L2, 5).max()) - 1
    return is_convex(piece) and max(edge_contacts(piece)) >= MIN_NOTCH_OPENING * width


def has_shape_on_edge(mask: Masks) -> bool:
    """Whether a piece that is no plain notch touches an edge of the image, and most of the border is clear."""
    return border_fraction(mask) < 1 / 4 and not all(map(is_notch, pieces_on_edge(mask)))


def has_deep_notch(mask: Masks) -> bool:
    """Whether the largest piece on the edge of the image could be the gap in a tightly cropped U."""
    piece = max(pieces_on_edge(mask), key=np.count_nonzero, default=None)
    if piece is None or np.count_nonzero(piece) < np.count_nonzero(mask) / 5:
        return False
    span = max(piece.any(axis=0).mean(), piece.any(axis=1).mean())
    return bool(span >= MIN_DEEP_NOTCH) and is_notch(piece)
