"""What a protocol makes of clips."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from benchbox.core.clips import ClipInfo

Unit: TypeAlias = Literal["subject", "label", "recording"]


class Split(Struct, frozen=True):
    """Positions of clips: what transforms learn from, what the classifier learns from, and what is asked."""

    name: str
    fit: tuple[int, ...]
    gallery: tuple[int, ...]
    probe: tuple[int, ...]

    @classmethod
    def apart(
        cls, clips: Sequence[ClipInfo], name: str, fit: Iterable[int], gallery: Iterable[int], probe: Sequence[int]
    ) -> "Split":
        """The split without the probes' recordings in `fit` and `gallery`."""
        probed = {clips[position].recording for position in probe}
        fit, gallery = (tuple(p for p in part if clips[p].recording not in probed) for part in (fit, gallery))
        if fit == gallery:
            fit = gallery  # One tuple serves both, which halves the memory of many splits.
        return cls(name, fit, gallery, tuple(probe))

    def within(self, positions: Sequence[int]) -> "Split":
        """For a split of a selection of clips, the same split of all the clips, given the selection's positions."""
        fit, gallery, probe = (tuple(positions[p] for p in part) for part in (self.fit, self.gallery, self.probe))
        return Split(self.name, fit, gallery, probe)
