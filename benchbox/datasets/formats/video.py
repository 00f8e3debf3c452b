"""Video files, through PyAV. Importing it takes time, so this module is imported only when there is a video."""

import struct
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from itertools import dropwhile, islice
from typing import Any, TypeVar

import av
import cv2
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.datasets.formats import arrays, containers, limits
from benchbox.datasets.formats.sources import File

PacketOrFrame = TypeVar("PacketOrFrame", "av.Packet[av.VideoStream]", av.VideoFrame)

IDENTITY_DISPLAY_MATRIX = (1, 0, 0, 0, 1)
"""The start of a display matrix `m`, which takes x and y to `x * m[0] + y * m[3]` and `x * m[1] + y * m[4]`."""

IGNORE_BAD_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if hasattr(av.container.Container, "metadata_errors") else {}
)
"""An older PyAV refuses tags that are not UTF-8 unless it is given this option, which a newer one lacks."""

ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
"""WebM stores alpha beside each frame. FFmpeg's own decoders for these codecs drop it, and libvpx's keep it."""


class VideoReader:
    """Reads each playable frame once, turned and stretched as a player shows it."""

    numbers: Sequence[float] = ()

    def __init__(self, file: File) -> None:
        self.where, self.file = file.where, file
        with self.open_stream() as stream:
            codec = stream.codec_context
            limits.check_frame_size(self.where, codec.height, codec.width)
            self.lossy = codec.codec.lossy
            self.fps = float(stream.guessed_rate or 0)
            self.display_size = round(codec.width * (stream.sample_aspect_ratio or 1)), codec.height
            limits.check_frame_size(self.where, *self.display_size[::-1])
            # Packets are counted, since the length in a header is wrong after trimming or remuxing.
            self.length = self.key_frame_count = 0
            for packet in self.read_packets(stream):
                if not packet.is_discard:
                    self.length += 1
                    self.key_frame_count += packet.is_keyframe
        first_frame = next(self.decode_frames(), None)
        if first_frame is None:
            raise InputError(f"cannot decode the video {self.where}: it has no readable frame")
        matrix = first_frame.side_data.get("DISPLAYMATRIX")
        self.display_matrix = struct.unpack_from("5i", bytes(matrix)) if matrix else IDENTITY_DISPLAY_MATRIX
        self.pixel_format = output_pixel_format(first_frame.format)
        self.reformatter = VideoReformatter()
        self.size: tuple[int, int] = self.displayed_pixels(first_frame).shape[:2]

    def sample(self, count: int) -> list[Array]:
        """Up to `count` frames from all through the video."""
        if self.key_frame_count >= count and (key_frames := self.sample_key_frames(count)):
            return key_frames
        wanted = arrays.spread_indices(self.length, count)
        frames = islice(self.decode_frames(), wanted[-1] + 1)
        return [self.displayed_pixels(frame) for index, frame in enumerate(frames) if index in wanted]

    def sample_key_frames(self, count: int) -> list[Array]:
        """Decode only key frames, which is quick. The list is empty if they cannot be decoded alone.

        With intra refresh, a container marks recovery points as key frames, though they depend on earlier frames.
        """
        wanted = set(arrays.spread_indices(self.key_frame_count, count))
        sample = []
        try:
            for frame in self.decode_frames(key_frame_indices=wanted):
                if frame.pict_type in (PictureType.P, PictureType.B):
                    return []
                sample.append(self.displayed_pixels(frame))
        except InputError:  # If the file is really damaged, decoding it in order reports that.
            return []
        return sample if len(sample) == len(wanted) else []

    def blocks(self, start: int = 0) -> Iterator[Array]:
        """The frames from `start` on, each as an array of one frame."""
        return (self.displayed_pixels(frame)[np.newaxis] for frame in islice(self.decode_frames(), start, None))

    def frame_times(self) -> Array | None:
        """The second at which each frame appears, and last the second at which the video ends.

        It is None for a video that has neither timestamps nor a frame rate.
        """
        with self.open_stream() as stream:
            packets = (packet for packet in self.read_packets(stream) if not packet.is_discard)
            timestamps = [packet.pts for packet in packets]
            time_base = float(stream.time_base or 0)
        # Packets are stored in the order of decoding, which is not that of display.
        distinct_timestamps = sorted({timestamp for timestamp in timestamps if timestamp is not None})
        if not time_base or len(distinct_timestamps) < max(self.length, 2):
            return np.arange(self.length + 1) / self.fps if self.fps else None
        starts = (np.array(distinct_timestamps) - distinct_timestamps[0]) * time_base
        return np.append(starts, 2 * starts[-1] - starts[-2])

    def decode_frames(self, key_frame_indices: Container[int] | None = None) -> Iterator[av.VideoFrame]:
        """Decode all the frames, or only those key frames whose positions among the key frames are given."""
        with self.open_stream() as stream:
            decoder = decoder_for(stream)
            packets = self.read_packets(stream)
            if key_frame_indices is not None:
                key_packets = (packet for packet in packets if packet.is_keyframe and not packet.is_discard)
                packets = (packet for index, packet in enumerate(key_packets) if index in key_frame_indices)
            for packet in packets:
                yield from map(self.require_intact, decoder.decode(packet))
            yield from map(self.require_intact, decoder.decode(None))

    def read_packets(self, stream: av.VideoStream) -> "Iterator[av.Packet[av.VideoStream]]":
        """The packets from the first key frame on, since a recording may begin between two key frames."""
        assert isinstance(stream.container, av.container.InputContainer)
        packets = (packet for packet in stream.container.demux(stream) if packet.size)
        return map(self.require_intact, dropwhile(lambda packet: not packet.is_keyframe, packets))

    def require_intact(self, packet_or_frame: PacketOrFrame) -> PacketOrFrame:
        if packet_or_frame.is_corrupt:
            raise InputError(f"the video {self.where} is cut off or damaged: a frame is incomplete")
        return packet_or_frame

    def displayed_pixels(self, frame: av.VideoFrame) -> Array:
        """The frame with square pixels, rotated and mirrored as its display matrix asks."""
        pixels: Array = self.reformatter.reformat(frame, format=self.pixel_format).to_ndarray()
        if pixels.shape[1::-1] != self.display_size:
            pixels = cv2.resize(pixels, self.display_size, interpolation=cv2.INTER_NEAREST_EXACT)
        x_scale, x_to_y, _, y_to_x, y_scale = self.display_matrix
        if abs(x_to_y) > abs(x_scale):
            pixels, x_scale, y_scale = pixels.swapaxes(0, 1), y_to_x, x_to_y
        if y_scale < 0:
            pixels = pixels[::-1]
        if x_scale < 0:
            pixels = pixels[:, ::-1]
        return np.ascontiguousarray(pixels)

    @contextmanager
    def open_stream(self) -> Iterator[av.VideoStream]:
        try:
            with self.file.open() as file:
                if containers.is_truncated(file):
                    raise InputError(f"the video {self.where} is cut off: the file ends before its container does")
                file.seek(0)
                # A playlist under a video's name must not lead to other files or to the network.
                options = {"protocol_whitelist": "none"}
                with av.open(file, "r", container_options=options, **IGNORE_BAD_TAGS) as container:
                    stream = container.streams.best("video")
                    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
                        raise InputError(f"{self.where} holds no video that FFmpeg can decode")
                    yield stream
        except (av.FFmpegError, OSError) as error:
            raise InputError(
                f"cannot decode the video {self.where}: it is empty, cut off, damaged or not a video ({error.strerror})"
            ) from None


def decoder_for(stream: av.VideoStream) -> av.VideoCodecContext:
    decoder = stream.codec_context
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    if tags.get("alpha_mode") == "1" and decoder.name in ALPHA_DECODERS:
        alpha_decoder = av.CodecContext.create(ALPHA_DECODERS[decoder.name], "r")
        assert isinstance(alpha_decoder, av.VideoCodecContext)
        decoder = alpha_decoder
    decoder.thread_count = 1  # Several clips are decoded at once, each in its own thread.
    return decoder


def output_pixel_format(stored_format: av.VideoFormat) -> str:
    """The format to decode to, so that grey labels and alpha are kept."""
    if stored_format.name.startswith("gray"):
        return "gray" if stored_format.name == "gray" else "gray16le"
    return "bgra" if any(component.is_alpha for component in stored_format.components) else "bgr24"
