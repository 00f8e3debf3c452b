"""Cutting the clips of a list out of their sources, and joining those that overlap into one recording."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchbox.core.clips import Clip
from benchbox.core.errors import InputError
from benchbox.core.grouping import connected_components
from benchbox.datasets.decoding import DecodedClip, MaskCollector
from benchbox.datasets.formats.images import ImageFolderReader
from benchbox.datasets.formats.readers import FrameReader
from benchbox.datasets.frames import Segmenter
from benchbox.datasets.read_settings import Numbering, ObjectChoice, ReadSettings


@dataclass(frozen=True, slots=True)
class ListedClip:
    """What one row of a CSV file asks for."""

    location: str
    """The file and the line, for messages."""
    clip: Clip
    path: Path
    first: int | None
    last: int | None
    background: Path | None
    object: ObjectChoice | None

    def read_settings(self, dataset_settings: ReadSettings) -> ReadSettings:
        """Return the dataset's settings, with the row's object if it names one."""
        return dataset_settings if self.object is None else replace(dataset_settings, object=self.object)


@dataclass(frozen=True)
class DecodedRange:
    """A row's clip, and the frames `start:stop` of the source that it came from."""

    row: ListedClip
    decoded: DecodedClip
    start: int
    stop: int


def cut_ranges(rows: Sequence[ListedClip], segmenter: Segmenter, numbering: Numbering) -> list[DecodedRange]:
    """Decode the rows' clips in one pass through the frames of their common source."""
    reader = segmenter.reader
    waiting = [
        (row, MaskCollector(f"{row.location}: {reader.where}", segmenter, *start_and_stop(row, reader, numbering)))
        for row in rows
    ]
    waiting.sort(key=lambda pair: -pair[1].start)
    collecting: dict[MaskCollector, ListedClip] = {}
    ranges = []

    def finish(collector: MaskCollector) -> None:
        row = collecting.pop(collector)
        stop = collector.start + collector.length
        ranges.append(DecodedRange(row, collector.decoded(row.clip), collector.start, stop))

    block_start = waiting[-1][1].start
    for block in segmenter.blocks(block_start):
        block_stop = block_start + len(block)
        while waiting and waiting[-1][1].start < block_stop:
            row, collector = waiting.pop()
            collecting[collector] = row
        for collector in list(collecting):
            collector.add(block[max(0, collector.start - block_start) : (collector.stop or block_stop) - block_start])
            if collector.stop and collector.stop <= block_stop:
                finish(collector)
        block_start = block_stop
        if not waiting and not collecting:
            break
    # A video's decoder may give fewer frames than the video has packets.
    unfinished_rows = [row for row, _ in waiting] + [row for row in collecting.values() if row.last is not None]
    if unfinished_rows:
        raise out_of_range_error(unfinished_rows[0], reader, block_start)
    for collector in list(collecting):
        finish(collector)
    return ranges


def start_and_stop(row: ListedClip, reader: FrameReader, numbering: Numbering) -> tuple[int, int | None]:
    """Turn the row's `first` and `last` into the bounds of a slice of the source's frames."""
    counts_by_name = numbering == "name" and isinstance(reader, ImageFolderReader)
    frame_numbers = reader.numbers if counts_by_name else range(1, 1 + reader.length)
    try:
        start = 0 if row.first is None else frame_numbers.index(row.first)
        stop = None if row.last is None else frame_numbers.index(row.last) + 1
    except ValueError:
        if counts_by_name:
            raise InputError(f"{row.location}: {reader.where} has no image with the number of first or last") from None
        raise out_of_range_error(row, reader, reader.length) from None
    return start, stop


def out_of_range_error(row: ListedClip, reader: FrameReader, frame_count: int) -> InputError:
    message = f"{row.location}: first and last must lie within frames 1 to {frame_count} of {reader.where}"
    if isinstance(reader, ImageFolderReader):
        message += "; for the numbers in the images' names, use folder:numbering=name"
    return InputError(message)


def join_overlapping_ranges(ranges: Sequence[DecodedRange]) -> list[DecodedClip]:
    """Give one recording to the clips that show the same object in the same frames, or that the list gives one."""
    decoded = [item.decoded for item in ranges]
    links: list[list[Hashable]] = [[item.clip.recording] if item.clip.recording else [] for item in decoded]
    latest_ending: dict[Hashable, int] = {}  # For each source and object, the range that reaches farthest so far.

    sources = [item.row.path.resolve() for item in ranges]
    # A row that takes the whole frame overlaps every object of its source.
    read_whole = {source for source, item in zip(sources, ranges, strict=True) if not isinstance(item.row.object, int)}
    for position, item in sorted(enumerate(ranges), key=lambda pair: pair[1].start):
        key = sources[position], None if sources[position] in read_whole else item.row.object
        earlier = latest_ending.setdefault(key, position)
        links[position] += [other for other in (position, earlier) if item.start < ranges[other].stop]
        latest_ending[key] = max(earlier, position, key=lambda other: ranges[other].stop)
    return [
        replace(item, clip=replace(item.clip, recording=recording))
        for item, recording in zip(decoded, recording_names(links), strict=True)
    ]


def join_objects_of_one_image(rows: Sequence[ListedClip]) -> list[ListedClip]:
    """Give one recording to the shapes that come from one image, or that the list gives one."""
    recordings = recording_names([[row.path, row.clip.recording or row.path] for row in rows])
    return [
        replace(row, clip=replace(row.clip, recording=recording)) if recording else row
        for row, recording in zip(rows, recordings, strict=True)
    ]


def recording_names(links: Sequence[Sequence[Hashable]]) -> list[str]:
    """Name the recording of each clip, given keys that it shares with others. A clip on its own gets no name."""
    groups = connected_components(links)
    group_sizes = Counter(groups)
    return [f"group {group}" if group_sizes[group] > 1 else "" for group in groups]
