"""Video files, through PyAV. Importing it takes time, so this module is imported only when there is a video."""

import struct
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from itertools import dropwhile, islice
from typing import Any, TypeVar

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.datasets.formats import arrays, containers, limits
from benchbox.datasets.formats.sources import File

Part = TypeVar("Part", "av.Packet[av.VideoStream]", av.VideoFrame)

UPRIGHT = (1, 0, 0, 0, 1)
"""The start of a display matrix, which takes x and y to `x * m[0] + y * m[3]` and `x * m[1] + y * m[4]`."""

LENIENT: dict[str, Any] = {"metadata_errors": "ignore"} if hasattr(av.container.Container, "metadata_errors") else {}
"""An older PyAV refuses tags that are not UTF-8 unless it is given this option, which a newer one lacks."""


class VideoReader:
    """Each playable frame once, turned and stretched as a player shows it."""

    numbers: Sequence[float] = ()

    def __init__(self, file: File) -> None:
        self.where, self.file = file.where, file
        with self.opened() as stream:
            coded = stream.codec_context
            limits.check_frame(self.where, coded.height, coded.width)
            self.lossy = coded.codec.lossy
            self.fps = float(stream.guessed_rate or 0)
            self.stretched = round(coded.width * (stream.sample_aspect_ratio or 1)), coded.height
            limits.check_frame(self.where, *self.stretched[::-1])
            # Packets are counted, since what a header declares is wrong after trimming or remuxing.
            self.length = self.key_frames = 0
            for packet in self.packets(stream):
                self.length += not packet.is_discard
                self.key_frames += packet.is_keyframe and not packet.is_discard
        first = next(self.decoded(), None)
        if first is None:
            raise InputError(f"cannot decode the video {self.where}: it has no readable frame")
        matrix = first.side_data.get("DISPLAYMATRIX")
        self.matrix = struct.unpack_from("5i", bytes(matrix)) if matrix else UPRIGHT
        self.format = pixel_format(first.format)
        self.reformatter = VideoReformatter()
        self.size: tuple[int, int] = self.shown(first).shape[:2]

    def sample(self, count: int) -> list[Array]:
        if self.key_frames >= count:
            return list(map(self.shown, self.decoded(set(arrays.spread_indices(self.key_frames, count)))))
        wanted = arrays.spread_indices(self.length, count)
        frames = islice(self.decoded(), wanted[-1] + 1)
        return [self.shown(frame) for index, frame in enumerate(frames) if index in wanted]

    def blocks(self, start: int = 0) -> Iterator[Array]:
        return (self.shown(frame)[np.newaxis] for frame in islice(self.decoded(), start, None))

    def decoded(self, key_frames: Container[int] | None = None) -> Iterator[av.VideoFrame]:
        """All the frames, or only some of the key frames, which decode without the others."""
        with self.opened() as stream:
            packets = self.packets(stream)
            if key_frames is not None:
                keys = (packet for packet in packets if packet.is_keyframe and not packet.is_discard)
                packets = (packet for index, packet in enumerate(keys) if index in key_frames)
            for packet in packets:
                yield from map(self.intact, stream.decode(packet))
            yield from map(self.intact, stream.decode(None))

    def packets(self, stream: av.VideoStream) -> "Iterator[av.Packet[av.VideoStream]]":
        """From the first key frame on, since a recording may begin between two."""
        assert isinstance(stream.container, av.container.InputContainer)
        packets = (packet for packet in stream.container.demux(stream) if packet.size)
        return map(self.intact, dropwhile(lambda packet: not packet.is_keyframe, packets))

    def intact(self, part: Part) -> Part:
        if part.is_corrupt:
            raise InputError(f"the video {self.where} is cut off or damaged: a frame is incomplete")
        return part

    def shown(self, frame: av.VideoFrame) -> Array:
        pixels: Array = self.reformatter.reformat(frame, format=self.format).to_ndarray()
        if pixels.shape[1::-1] != self.stretched:
            pixels = cv2.resize(pixels, self.stretched, interpolation=cv2.INTER_NEAREST_EXACT)
        across, x_down, _, y_across, down = self.matrix
        if abs(x_down) > abs(across):
            pixels, across, down = pixels.swapaxes(0, 1), y_across, x_down
        return np.ascontiguousarray(pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1])

    @contextmanager
    def opened(self) -> Iterator[av.VideoStream]:
        try:
            with self.file.open() as file:
                if containers.cut_off(file):
                    raise InputError(f"the video {self.where} is cut off: the file ends before its container does")
                file.seek(0)
                # A playlist under a video's name must not lead to other files or to the network.
                options = {"protocol_whitelist": "none"}
                with av.open(file, "r", container_options=options, **LENIENT) as container:
                    stream = container.streams.best("video")
                    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
                        raise InputError(f"{self.where} holds no video that FFmpeg can decode")
                    stream.codec_context.thread_count = 1  # Clips are decoded side by side.
                    yield stream
        except (av.FFmpegError, OSError) as error:
            raise InputError(
                f"cannot decode the video {self.where}: it is empty, cut off, damaged or not a video ({error.strerror})"
            ) from None


def pixel_format(stored: av.VideoFormat) -> str:
    """What to decode to, so that labels and alpha are kept."""
    if stored.name.startswith("gray"):
        return "gray" if stored.name == "gray" else "gray16le"
    return "bgra" if any(component.is_alpha for component in stored.components) else "bgr24"
