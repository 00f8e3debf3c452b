from collections.abc import Sequence
from typing import Any

from benchbox.extraction.clip_features import FrameSegment, describe_segments

__all__ = ["FrameSegment", "features_of"]


def features_of(descriptor: Any, segments: Sequence[FrameSegment], name: str) -> Any:
    return describe_segments(descriptor, [name], [segments])[0]
