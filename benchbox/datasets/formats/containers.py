"""Whether a video file ends before its container does. FFmpeg plays most such files as if they were short and whole."""

import io
from typing import BinaryIO

ASF_FILE_PROPERTIES_GUID = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
MATROSKA_SEGMENT_ID = bytes.fromhex("18538067")
MPEG_PACK_START_CODE = bytes.fromhex("000001ba")


def is_truncated(file: BinaryIO) -> bool:
    """Whether a video file is shorter than its container declares. A file that declares no size counts as complete."""
    size = file.seek(0, io.SEEK_END)
    head = read_bytes_at(file, 0, 4096)
    if head.startswith(b"RIFF"):
        return size < 8 + int.from_bytes(head[4:8], "little") < 2**32
    if head[4:8] == b"ftyp":
        return end_of_mp4_boxes(file, size) > size
    if head.startswith(b"\x1aE\xdf\xa3") and MATROSKA_SEGMENT_ID in head[:-12]:
        return end_of_matroska_segment(head) > size
    if ASF_FILE_PROPERTIES_GUID in head:
        start = head.index(ASF_FILE_PROPERTIES_GUID) + 40
        return int.from_bytes(head[start : start + 8], "little") > size
    tail = read_bytes_at(file, max(0, size - 2**17), 2**17)
    if head.startswith(b"OggS"):
        return not ends_with_final_ogg_page(tail)
    if head.startswith(MPEG_PACK_START_CODE):
        return not ends_with_complete_mpeg_packet(tail)
    # A transport stream consists of packets of one length, each with the sync byte "G" at the same offset.
    for sync_offset, packet_length in ((0, 188), (4, 192)):
        if head[sync_offset::packet_length][:4] == b"GGGG" and size % packet_length:
            return True
    return False


def end_of_mp4_boxes(file: BinaryIO, size: int) -> int:
    """MP4 and QuickTime files are a sequence of boxes, each of which begins with its length and its name."""
    end = 0
    while end < size:
        box = read_bytes_at(file, end, 16)
        length = int.from_bytes(box[8:] if box[:4] == b"\0\0\0\1" else box[:4])
        if length < 8 or not box[4:8].isalpha():
            break
        end += length
    return end


def end_of_matroska_segment(head: bytes) -> int:
    """A Matroska length has as many bytes as its first has leading zeros, plus one. All ones mean unknown."""
    start = head.index(MATROSKA_SEGMENT_ID) + 4
    width = 9 - head[start].bit_length()
    unknown = 2 ** (7 * width) - 1
    length = int.from_bytes(head[start : start + width]) & unknown
    return 0 if length == unknown else start + width + length


def ends_with_final_ogg_page(tail: bytes) -> bool:
    page = tail[tail.rfind(b"OggS") :]
    if len(page) < 27:
        return False
    header_length = 27 + page[26]
    is_end_of_stream = bool(page[5] & 4)
    return is_end_of_stream and len(page) >= header_length + sum(page[27:header_length])


def ends_with_complete_mpeg_packet(tail: bytes) -> bool:
    """A program stream's packets begin with 0, 0, 1, their kind and their length."""
    start = max(tail.rfind(bytes([0, 0, 1, kind])) for kind in (0xBD, 0xBE, 0xC0, 0xE0, 0xE2))
    return start + 6 + int.from_bytes(tail[start + 4 : start + 6]) <= len(tail)


def read_bytes_at(file: BinaryIO, start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)
