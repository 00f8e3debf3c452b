"""Saving predictions: as a CSV table, or as a video with the labels drawn on."""

import csv
import io
import itertools
import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import cv2
import msgspec

from benchbox.core import files
from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.core.spreadsheet_text import escape_formula
from benchbox.prediction.timeline import Segment

VIDEO_CODECS = {".avi": "mjpeg", ".mp4": "mpeg4"}
DEFAULT_FPS = 25.0
MAX_FPS = 1000
MAX_RATE_NUMERATOR = 65535
"""MPEG-4 stores the numerator of its frame rate in 16 bits, so 120000/1001 does not fit."""


class LabelledSegment(NamedTuple):
    """A segment, and the name of the clip or image that it belongs to."""

    clip: str
    segment: Segment

    def as_dict(self) -> dict[str, object]:
        """The fields of a line of CSV or an object of JSON. Bytes of a file's name that are not UTF-8 are escaped."""
        return {"clip": self.clip.encode(errors="backslashreplace").decode(), **msgspec.structs.asdict(self.segment)}


def is_video_name(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_CODECS


def check_output(out: Path, inputs: Iterable[Path], *, force: bool) -> None:
    """Refuse a path that predictions cannot or must not be written to. Not even `force` replaces an input."""
    if out.suffix.lower() != ".csv" and not is_video_name(out):
        raise InputError(f"cannot write {out}: give a name that ends in .csv, {' or '.join(VIDEO_CODECS)}")
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is also an input; give the output another name")
    files.check_output_file(out, force=force)


def write_csv(predictions: Sequence[LabelledSegment], out: Path, *, force: bool = False) -> None:
    """Write a line for each segment. The columns of seconds are left out unless a clip was a video."""
    columns = ["clip", "first", "last", "label", "confidence"]
    if any(prediction.segment.start_seconds is not None for prediction in predictions):
        columns += ["start_seconds", "end_seconds"]
    writer = csv.writer(text := io.StringIO())
    writer.writerow(columns)
    for prediction in predictions:
        fields = prediction.as_dict()
        writer.writerow([csv_cell(fields[column]) for column in columns])
    files.write_outputs({out: text.getvalue()}, force=force)


def csv_cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 4)
    return escape_formula(value) if isinstance(value, str) else value


def write_captioned_video(
    frames: Iterable[Array],
    segments: Sequence[Segment],
    out: Path,
    *,
    fps: float | None = None,
    frame_times: Array | None = None,
    force: bool = False,
) -> None:
    """Write BGR frames with their labels. With `frame_times`, in seconds, a varying frame rate is kept."""
    import av

    labels = (segment.label for segment in segments for _ in range(segment.first, segment.last + 1))
    frames = iter(frames)
    first_frame = next(frames)
    height, width = first_frame.shape[:2]
    codec, rate = VIDEO_CODECS[out.suffix.lower()], encodable_frame_rate(fps or DEFAULT_FPS)
    with files.output_file(out, force=force) as temporary_path:
        try:
            with av.open(str(temporary_path), "w") as video:
                stream = video.add_stream(codec, rate, options={"qmax": "4"})
                assert isinstance(stream, av.VideoStream)
                encoder = stream.codec_context
                encoder.width, encoder.height = width, height
                encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
                timestamp = -1
                labelled_frames = zip(itertools.chain([first_frame], frames), labels, strict=True)
                for number, (frame, label) in enumerate(labelled_frames):
                    picture = av.VideoFrame.from_ndarray(with_caption(frame, label) if label else frame, "bgr24")
                    timestamp += 1
                    if frame_times is not None and number < len(frame_times):
                        timestamp = max(timestamp, round(frame_times[number] * rate))
                    picture.pts = timestamp
                    video.mux(stream.encode(picture))
                video.mux(stream.encode())
        except av.FFmpegError as error:
            raise InputError(f"cannot write {out}: {error.strerror}") from None


def encodable_frame_rate(fps: float) -> Fraction:
    fps = min(fps, MAX_FPS)
    return Fraction(fps).limit_denominator(min(MAX_RATE_NUMERATOR // math.ceil(fps), 1001))


def with_caption(frame: Array, label: str) -> Array:
    scale = max(len(frame) / 360, 0.45)
    font, thickness = cv2.FONT_HERSHEY_SIMPLEX, max(round(1.5 * scale), 1)
    (width, height), baseline = cv2.getTextSize(label, font, scale, thickness)
    captioned = cv2.rectangle(frame.copy(), (0, 0), (width + 8, height + baseline + 8), (40, 40, 40), cv2.FILLED)
    return cv2.putText(captioned, label, (4, height + 4), font, scale, (255, 255, 255), thickness, cv2.LINE_AA)
