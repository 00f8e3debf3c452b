"""From a stream of masks to windows, and from labelled windows to a timeline. Neither holds the whole stream."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from benchbox.core.arrays import Masks, box, crop
from benchbox.core.clips import LONG_GAP
from benchbox.extraction.clip_features import FeatureRecipe

HORIZON = 100
"""The most frames in which `cycle` looks for a period, and that `clip` takes as one window."""


class Segment(Struct):
    """Frames `first` to `last`, counted from 0 and both included. The label is None where nobody is seen."""

    first: int
    last: int
    label: str | None
    confidence: float | None = None
    """The mean over its windows of the chance that a window's label is right."""

    def extend(self, window: "Segment") -> None:
        if self.confidence is not None and window.confidence is not None:
            share = (window.last - self.last) / (window.last - self.first + 1)
            self.confidence += share * (window.confidence - self.confidence)
        self.last = window.last


class Piece(NamedTuple):
    """A frame's silhouette, cut out so that a large frame takes no memory."""

    number: int
    top: int
    left: int
    shape: Masks


def pieces_of(frames: Iterable[Masks]) -> Iterator[Piece]:
    """Of the frames that have a silhouette."""
    for number, frame in enumerate(frames):
        rows, columns = box(frame)
        if rows.stop:
            yield Piece(number, rows.start, columns.start, frame[rows, columns].copy())


def assemble(pieces: list[Piece]) -> Masks:
    top, left = min(piece.top for piece in pieces), min(piece.left for piece in pieces)
    bottom, right = np.max([np.add((piece.top, piece.left), piece.shape.shape) for piece in pieces], axis=0)
    masks = np.zeros((len(pieces), bottom - top, right - left), bool)
    for mask, piece in zip(masks, pieces, strict=True):
        height, width = piece.shape.shape
        mask[piece.top - top :, piece.left - left :][:height, :width] = piece.shape
    return masks


def cut(frames: Iterable[Masks], recipe: FeatureRecipe) -> Iterator[list[Piece]]:
    """Windows that cover every frame with a silhouette; the last of a stretch ends on its last frame."""
    windows, horizon, overlap = recipe.windows, recipe.window_length or HORIZON, 0
    if recipe.window_length:
        _, (hop, _), *_ = windows(crop(np.ones((3 * horizon, 1, 1), bool)))
        overlap = max(horizon - hop, 0)
    waiting: list[Piece] = []
    previous: list[Piece] = []

    def drain(least: int) -> Iterator[list[Piece]]:
        nonlocal previous
        while len(waiting) >= least and not (previous and previous[-1] is waiting[-1]):
            length = recipe.window_length or windows(crop(assemble(waiting)))[0][1]
            earlier = [piece for piece in previous if piece.number < waiting[0].number]
            previous = (earlier + waiting[:length])[-length:]
            del waiting[: length - overlap]
            yield previous

    last = 0
    for piece in pieces_of(frames):
        if piece.number - last > LONG_GAP + 1:
            yield from drain(1)
            waiting.clear()
            previous = []
        last = piece.number
        waiting.append(piece)
        yield from drain(horizon)
    yield from drain(1)


def timeline(windows: Iterable[Segment]) -> Iterator[Segment]:
    """Join labelled windows into stretches; where two overlap, the change comes halfway through the overlap."""
    current: Segment | None = None
    for window in smoothed(windows):
        if current is None:
            current = window
        elif window.first - current.last > LONG_GAP + 1:
            yield current
            yield Segment(current.last + 1, window.first - 1, None)
            current = window
        elif window.label == current.label:
            current.extend(window)
        else:
            change = max((window.first + current.last + 1) // 2, current.first + 1)
            yield Segment(current.first, change - 1, current.label, current.confidence)
            current = Segment(change, window.last, window.label, window.confidence)
    if current:
        yield current


def smoothed(windows: Iterable[Segment]) -> Iterator[Segment]:
    """Overrule a lone window whose two overlapping neighbours agree."""
    before: Segment | None = None
    middle: Segment | None = None
    for after in windows:
        if middle:
            lone = before and before.label == after.label != middle.label
            if before and lone and before.last >= middle.first and middle.last >= after.first:
                middle.label, middle.confidence = after.label, None if after.confidence is None else 0.0
            yield Segment(middle.first, middle.last, middle.label, middle.confidence)
        before, middle = middle, after
    if middle:
        yield middle
