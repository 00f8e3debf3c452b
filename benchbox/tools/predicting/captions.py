"""Writing a video with its timeline's labels drawn on."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2

from benchbox.core import files
from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.tools.predicting.timeline import Segment

CODECS = {".avi": "MJPG", ".mp4": "mp4v"}


def check_target(target: Path, *inputs: Path | None) -> None:
    if target.suffix.lower() not in CODECS:
        raise InputError(f"cannot write {target}: give a name that ends in {' or '.join(CODECS)}")
    if target.exists() and any(source and source.exists() and target.samefile(source) for source in inputs):
        raise InputError(f"{target} is also an input; give the labelled video another name")
    files.check_writable(target.parent)


def write(frames: Iterable[Array], segments: Sequence[Segment], fps: float, target: Path) -> None:
    labels = (segment.label for segment in segments for _ in range(segment.first, segment.last + 1))
    frames = iter(frames)
    first = next(frames)
    height, width = first.shape[:2]
    scale, codec = max(height / 360, 0.45), cv2.VideoWriter.fourcc(*CODECS[target.suffix.lower()])
    with files.atomic(target) as partial:
        writer = cv2.VideoWriter(str(partial), codec, fps, (width, height))
        if not writer.isOpened():
            raise InputError(f"OpenCV cannot write {target}")
        try:
            for frame, label in zip(itertools.chain([first], frames), labels, strict=True):
                writer.write(captioned(frame.copy(), label, scale) if label else frame)
        finally:
            writer.release()


def captioned(frame: Array, label: str, scale: float) -> Array:
    font, weight = cv2.FONT_HERSHEY_SIMPLEX, max(round(1.5 * scale), 1)
    (width, height), below = cv2.getTextSize(label, font, scale, weight)
    cv2.rectangle(frame, (0, 0), (width + 8, height + below + 8), (40, 40, 40), cv2.FILLED)
    return cv2.putText(frame, label, (4, height + 4), font, scale, (255, 255, 255), weight, cv2.LINE_AA)
