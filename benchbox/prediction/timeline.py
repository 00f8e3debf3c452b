"""From a stream of masks to windows, and from labelled windows to a timeline. Neither holds the whole stream."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from benchbox.core.arrays import Masks, box, crop
from benchbox.core.clips import LONG_GAP
from benchbox.extraction.clip_features import FeatureRecipe

MAX_WINDOW_FRAMES = 100
"""The most frames in which `cycle` looks for a period, and that `clip` takes as one window."""


class Segment(Struct):
    """Consecutive frames that have one label. `benchbox.predict` returns a list of these."""

    first: int
    """The first frame, counted from 0."""
    last: int
    """The last frame, which is included."""
    label: str | None
    """It is None where nobody is in full view."""
    confidence: float | None = None
    """An estimate of the chance that the label is right. It is low for what is unlike the training data."""
    start_seconds: float | None = None
    """In a video, the time at which the first frame appears."""
    end_seconds: float | None = None
    """In a video, the time at which the last frame ends."""


class Silhouette(NamedTuple):
    """One frame's mask, cropped so that a large frame takes little memory."""

    frame: int
    top: int
    left: int
    mask: Masks


def crop_silhouettes(masks: Iterable[Masks]) -> Iterator[Silhouette]:
    """The silhouette of each frame that is not blank."""
    for frame, mask in enumerate(masks):
        rows, columns = box(mask)
        if rows.stop:
            yield Silhouette(frame, rows.start, columns.start, mask[rows, columns].copy())


def stack_silhouettes(silhouettes: list[Silhouette]) -> Masks:
    """Put silhouettes back in their places, within the box that holds them all."""
    corners = np.array([(silhouette.top, silhouette.left) for silhouette in silhouettes])
    corners -= corners.min(axis=0)
    sizes = np.array([silhouette.mask.shape for silhouette in silhouettes])
    masks = np.zeros((len(silhouettes), *(corners + sizes).max(axis=0)), bool)
    for mask, silhouette, (top, left), (height, width) in zip(masks, silhouettes, corners, sizes, strict=True):
        mask[top : top + height, left : left + width] = silhouette.mask
    return masks


def stream_windows(silhouettes: Iterable[Silhouette], recipe: FeatureRecipe) -> Iterator[list[Silhouette]]:
    """Cut windows that cover every silhouette. The last window before a long gap ends on the last frame before it."""
    buffer_length, overlap = recipe.window_length or MAX_WINDOW_FRAMES, 0
    if recipe.window_length:
        _, (second_start, _), *_ = recipe.windows(crop(np.ones((3 * buffer_length, 1, 1), bool)))
        overlap = max(buffer_length - second_start, 0)
    buffer: list[Silhouette] = []
    window: list[Silhouette] = []

    def take_windows(min_buffered: int) -> Iterator[list[Silhouette]]:
        nonlocal window
        while len(buffer) >= min_buffered and not (window and window[-1] is buffer[-1]):
            length = recipe.window_length or recipe.windows(crop(stack_silhouettes(buffer)))[0][1]
            # If too few frames are left, the window reaches back into the previous one.
            earlier = [silhouette for silhouette in window if silhouette.frame < buffer[0].frame]
            window = (earlier + buffer[:length])[-length:]
            del buffer[: length - overlap]
            yield window

    previous_frame = 0
    for silhouette in silhouettes:
        if silhouette.frame - previous_frame > LONG_GAP + 1:
            yield from take_windows(1)
            buffer.clear()
            window = []
        previous_frame = silhouette.frame
        buffer.append(silhouette)
        yield from take_windows(buffer_length)
    yield from take_windows(1)


def merge_windows(windows: Iterable[Segment]) -> Iterator[Segment]:
    """Join labelled windows into segments. Where two labels overlap, the change comes halfway through the overlap."""
    current: Segment | None = None
    for window in overrule_lone_windows(windows):
        if current is None:
            current = window
        elif window.first - current.last > LONG_GAP + 1:
            yield current
            yield Segment(current.last + 1, window.first - 1, None)
            current = window
        elif window.label == current.label:
            current = extend_segment(current, window)
        else:
            change = max((window.first + current.last + 1) // 2, current.first + 1)
            yield replace(current, last=change - 1)
            current = replace(window, first=change)
    if current:
        yield current


def extend_segment(segment: Segment, window: Segment) -> Segment:
    """Add a window to a segment's end. The confidence becomes the mean over the frames."""
    if segment.confidence is None or window.confidence is None:
        return replace(segment, last=window.last)
    new_share = (window.last - segment.last) / (window.last - segment.first + 1)
    confidence = segment.confidence + new_share * (window.confidence - segment.confidence)
    return replace(segment, last=window.last, confidence=confidence)


def overrule_lone_windows(windows: Iterable[Segment]) -> Iterator[Segment]:
    """Give a window the label of its two overlapping neighbours, if they agree with each other and not with it."""
    before: Segment | None = None
    middle: Segment | None = None
    for after in windows:
        if before and middle:
            overlaps_both = before.last >= middle.first and middle.last >= after.first
            if overlaps_both and before.label == after.label != middle.label:
                middle = replace(middle, label=after.label, confidence=None if after.confidence is None else 0.0)
        if middle:
            yield middle
        before, middle = middle, after
    if middle:
        yield middle
