"""Ways to cut a clip into windows."""

from typing import Annotated

from msgspec import Meta

from benchbox.core.arrays import Masks, Span
from benchbox.core.components import Windows
from benchbox.core.errors import InputError
from benchbox.core.hooks import hookimpl
from benchbox.extraction.periods import estimate_period

Length = Annotated[int, Meta(ge=1, le=1000)]


def sliding(masks: Masks, *, length: Length = 12, overlap: Annotated[int, Meta(ge=0)] | None = None) -> list[Span]:
    """Windows of one length. Frames after the last whole window are not used.

    length: frames in a window
    overlap: frames that a window shares with the next; half the length unless given
    """
    overlap = resolve_overlap(length=length, overlap=overlap)["overlap"]
    if overlap >= length:
        raise InputError(f"overlap={overlap} must be less than length={length}")
    return [(start, start + length) for start in range(0, max(len(masks) - length, 0) + 1, length - overlap)]


def cycle(masks: Masks, *, shortest: Length = 8, longest: Length = 50) -> list[Span]:
    """One window per period of the motion, found by self-similarity. A clip with no period is one window.

    shortest: the shortest period to consider, in frames
    longest: the longest period to consider, in frames
    """
    if shortest > longest:
        raise InputError(f"shortest={shortest} must not exceed longest={longest}")
    return sliding(masks, length=estimate_period(masks, shortest, longest) or len(masks), overlap=0)


def clip(masks: Masks) -> list[Span]:
    """The whole clip as one window."""
    return [(0, len(masks))]


def resolve_overlap(*, length: int, overlap: int | None) -> dict[str, int]:
    """Return the overlap of sliding windows, which is half their length unless it is given."""
    return {"overlap": length // 2 if overlap is None else overlap}


CLIP = Windows("clip", clip, whole=True)


@hookimpl
def benchbox_windows() -> list[Windows]:
    return [
        Windows("sliding", sliding, length=lambda length, overlap: length, resolve=resolve_overlap),
        Windows("cycle", cycle),
        CLIP,
    ]
