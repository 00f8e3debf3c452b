"""What a protocol makes of clips."""

from msgspec import Struct


class Split(Struct, frozen=True):
    """Positions of clips: what transforms learn from, what the classifier learns from, and what is asked."""

    name: str
    fit: tuple[int, ...]
    gallery: tuple[int, ...]
    probe: tuple[int, ...]
