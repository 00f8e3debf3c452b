"""Clips cut from one source, each a range of its frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from benchbox.core.clips import Clip
from benchbox.core.errors import InputError
from benchbox.datasets import decoding
from benchbox.datasets.decoding import DecodedClip, MaskCollector
from benchbox.datasets.formats.images import ImageFolderReader
from benchbox.datasets.formats.readers import FrameReader
from benchbox.datasets.frames import Segmenter

Numbering: TypeAlias = Literal["position", "name"]


@dataclass(frozen=True)
class Range:
    """What a row of a CSV file asks for."""

    where: str
    clip: Clip
    path: Path
    first: int | None
    last: int | None
    background: Path | None


@dataclass(frozen=True)
class Cut:
    """A range's clip, and the frames `start:stop` that it came from."""

    path: Path
    decoded: DecodedClip
    start: int
    stop: int


def cut(rows: Sequence[Range], segmenter: Segmenter, numbering: Numbering) -> list[Cut]:
    """The clips, in one pass through the source's frames."""
    reader, cuts = segmenter.reader, []
    waiting = [
        (row, MaskCollector(f"{row.where}: {reader.where}", segmenter, *span(row, reader, numbering))) for row in rows
    ]
    waiting.sort(key=lambda pair: -pair[1].start)
    under_way: dict[MaskCollector, Range] = {}

    def finish(collector: MaskCollector) -> None:
        row = under_way.pop(collector)
        cuts.append(Cut(row.path, collector.decoded(row.clip), collector.start, collector.start + collector.length))

    position = waiting[-1][1].start
    for block in segmenter.blocks(position):
        after = position + len(block)
        while waiting and waiting[-1][1].start < after:
            row, collector = waiting.pop()
            under_way[collector] = row
        for collector in list(under_way):
            collector.add(block[max(0, collector.start - position) : (collector.stop or after) - position])
            if collector.stop and collector.stop <= after:
                finish(collector)
        position = after
        if not waiting and not under_way:
            break
    # A video's decoder may give fewer frames than it has packets.
    if unmet := [row for row, _ in waiting] + [row for row in under_way.values() if row.last is not None]:
        raise outside(unmet[0], reader, position)
    for collector in list(under_way):
        finish(collector)
    if segmenter.background is None:
        decoding.require_complete_bodies([one.decoded for one in cuts])
    return cuts


def span(row: Range, reader: FrameReader, numbering: Numbering) -> tuple[int, int | None]:
    """The row's frames as `start:stop`."""
    by_name = numbering == "name" and isinstance(reader, ImageFolderReader)
    numbers = reader.numbers if by_name else range(1, 1 + reader.length)
    try:
        start = 0 if row.first is None else numbers.index(row.first)
        stop = None if row.last is None else numbers.index(row.last) + 1
    except ValueError:
        if by_name:
            raise InputError(f"{row.where}: {reader.where} has no image with the number of first or last") from None
        raise outside(row, reader, reader.length) from None
    return start, stop


def outside(row: Range, reader: FrameReader, length: int) -> InputError:
    message = f"{row.where}: first and last must lie within frames 1 to {length} of {reader.where}"
    if isinstance(reader, ImageFolderReader):
        message += "; for the numbers in the images' names, use folder:numbering=name"
    return InputError(message)
