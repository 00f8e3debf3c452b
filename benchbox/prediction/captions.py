"""Writing a video with its timeline's labels drawn on."""

import itertools
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path

import cv2

from benchbox.core import files
from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.prediction.timeline import Segment

CODECS = {".avi": "mjpeg", ".mp4": "mpeg4"}


def check_target(target: Path, *inputs: Path | None) -> None:
    if target.suffix.lower() not in CODECS:
        raise InputError(f"cannot write {target}: give a name that ends in {' or '.join(CODECS)}")
    if target.exists() and any(source and source.exists() and target.samefile(source) for source in inputs):
        raise InputError(f"{target} is also an input; give the labelled video another name")
    files.check_writable(target.parent)


def write(frames: Iterable[Array], segments: Sequence[Segment], fps: float, target: Path) -> None:
    import av

    labels = (segment.label for segment in segments for _ in range(segment.first, segment.last + 1))
    frames = iter(frames)
    first = next(frames)
    height, width = first.shape[:2]
    scale, codec = max(height / 360, 0.45), CODECS[target.suffix.lower()]
    with files.atomic_path(target) as partial:
        try:
            with av.open(str(partial), "w") as video:
                video.metadata["comment"] = files.SIGNATURE
                stream = video.add_stream(codec, Fraction(fps).limit_denominator(1001), options={"qmax": "4"})
                assert isinstance(stream, av.VideoStream)
                encoder = stream.codec_context
                encoder.width, encoder.height = width, height
                encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
                for frame, label in zip(itertools.chain([first], frames), labels, strict=True):
                    picture = captioned(frame.copy(), label, scale) if label else frame
                    video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
                video.mux(stream.encode())
        except av.FFmpegError as error:
            raise InputError(f"cannot write {target}: {error.strerror}") from None


def captioned(frame: Array, label: str, scale: float) -> Array:
    font, weight = cv2.FONT_HERSHEY_SIMPLEX, max(round(1.5 * scale), 1)
    (width, height), below = cv2.getTextSize(label, font, scale, weight)
    cv2.rectangle(frame, (0, 0), (width + 8, height + below + 8), (40, 40, 40), cv2.FILLED)
    return cv2.putText(frame, label, (4, height + 4), font, scale, (255, 255, 255), weight, cv2.LINE_AA)
