"""From files to stored masks, on all cores, with only a few clips in memory at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from benchbox.core import terminal
from benchbox.core.arrays import Array, Masks
from benchbox.core.clips import LONG_GAP, Clip
from benchbox.core.errors import InputError
from benchbox.datasets import still_images, store
from benchbox.datasets.formats import images, limits, numbering, subtraction, walk
from benchbox.datasets.formats.sources import File, Source
from benchbox.datasets.frames import Segmenter, open_segmenter
from benchbox.datasets.layouts import DatasetLayout
from benchbox.datasets.read_settings import PUBLISHED_MASKS, ReadSettings, Shade
from benchbox.datasets.still_images import ShadeGuess, ShapeMask
from benchbox.datasets.store import MaskOrigin, StoredClip
from benchbox.datasets.where import ClipSelector
from benchbox.runtime import parallel

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_LISTED_ERRORS = 100


@dataclass(frozen=True)
class DecodedClip:
    """A clip with its stored masks, and what `caveats.review_masks` needs to know of them."""

    where: str
    """The path that the clip was read from."""
    clip: Clip
    subtracted: bool = False
    """Whether the masks were cut out of camera footage."""
    missing_frames: int = 0
    """How many frames the gaps in the frame numbers stand for."""
    only_fragments: bool = False
    """Whether subtracting the clip's own median left no whole person."""
    shade_guess: ShadeGuess | None = None
    """Whether a still shape is light or dark, if that had to be guessed."""
    opposite_masks: StoredClip | None = None
    """The shape if it has the other shade, unless the guess is certain."""


def map_with_progress(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, in parallel and with a count of what is done. Bad inputs are all refused together, at the end."""
    outcomes = parallel.map_over_stream(partial(result_or_input_error, function), items)
    messages: dict[str, None] = {}
    for outcome in terminal.progress(outcomes, None, "decoding"):
        if isinstance(outcome, InputError):
            messages[str(outcome)] = None
        else:
            yield outcome
    if len(messages) == 1:
        raise InputError(*messages)
    if messages:
        lines = [f"{len(messages):,} inputs cannot be read:", *list(messages)[:MAX_LISTED_ERRORS]]
        if len(messages) > MAX_LISTED_ERRORS:
            lines.append(f"... and {len(messages) - MAX_LISTED_ERRORS:,} more.")
        raise InputError("\n  ".join(lines))


def result_or_input_error(function: Callable[[Item], Result], item: Item) -> Result | InputError:
    try:
        return function(item)
    except InputError as error:
        return InputError(str(error))  # The traceback would keep the clip's frames in memory.


class MaskCollector:
    """Gathers the masks of the frames `start:stop` of a source, at a bit for each pixel, until they are stored."""

    def __init__(self, path: str, segmenter: Segmenter, start: int = 0, stop: int | None = None) -> None:
        self.path = path
        self.segmenter = segmenter
        self.start = start
        self.stop = stop
        self.length = 0
        self.packed_blocks: list[Array] = []
        limits.check_clip_size(path, (stop or segmenter.reader.length) - start, *segmenter.reader.size)

    def add(self, block: Masks) -> None:
        self.length += len(block)
        limits.check_clip_size(self.path, self.length, *self.segmenter.reader.size)
        self.packed_blocks.append(np.packbits(block.reshape(len(block), -1), axis=1))

    def decoded(self, clip: Clip) -> DecodedClip:
        """Store the masks that were gathered, as those of the clip."""
        segmenter, (height, width) = self.segmenter, self.segmenter.reader.size
        segmenter.require_one_object()
        pixels = np.unpackbits(np.concatenate(self.packed_blocks), axis=1, count=height * width)
        masks = pixels.view(bool).reshape(self.length, height, width)
        origin = MaskOrigin(segmenter.description)
        only_fragments = False
        if segmenter.subtracts:
            origin = replace(
                origin,
                footage_path=segmenter.reader.where,
                first_frame=self.start,
                partial_body=bool(subtraction.shows_partial_body(masks)),
            )
            only_fragments = segmenter.background is None and subtraction.are_fragments(masks)
        clip = replace(clip, load=replace(store.store_masks(masks), origin=origin))
        gaps = {
            position - self.start: count
            for position, count in numbering.count_missing_frames(segmenter.reader.numbers).items()
            if 0 < position - self.start < self.length
        }
        return with_frame_gaps(DecodedClip(self.path, clip, segmenter.subtracts, only_fragments=only_fragments), gaps)


def with_frame_gaps(decoded: DecodedClip, missing_before: Mapping[int, int]) -> DecodedClip:
    """The clip with its breaks, given how many frames are missing before each position."""
    breaks = tuple(position for position, count in missing_before.items() if count > LONG_GAP)
    return replace(decoded, clip=replace(decoded.clip, breaks=breaks), missing_frames=sum(missing_before.values()))


def unselected_clip(clip: Clip, source: Source) -> DecodedClip:
    """A clip that `--where` leaves out: it has no masks, but the names of its files still show its gaps."""
    decoded = DecodedClip(source.where, clip)
    if len(source.files) <= 1:
        return decoded
    _, frame_numbers = images.sort_frame_files(source)
    return with_frame_gaps(decoded, numbering.count_missing_frames(frame_numbers))


def decode_clip(
    clip: Clip, source: Source, settings: ReadSettings = PUBLISHED_MASKS, background: Array | None = None
) -> DecodedClip:
    """Read all the frames of a source, and store their masks as those of the clip."""
    with open_segmenter(source, settings, background) as segmenter:
        collector = MaskCollector(source.where, segmenter)
        for block in segmenter.blocks():
            collector.add(block)
        return collector.decoded(clip)


def decode_shapes(clip: Clip, source: Source, settings: ReadSettings) -> list[DecodedClip]:
    """Read and store the shape in an image. With `object=each`, every object is a shape named `NAME#ID`."""
    image = still_images.open_still_image(only_file(source), settings)

    def store_shape(shape: ShapeMask, shade: Shade | None) -> StoredClip:
        stored = store.store_cropped_masks(shape.cropped.mask[np.newaxis], shape.cropped.top_left, image.size)
        return replace(stored, origin=MaskOrigin(shape.rule, guessed_shade=shade, cleaned=shape.cleaned))

    decoded = []
    for object_id, shape in still_images.find_shapes(image, settings).items():
        shade = shape.guess.shade if shape.guess else None
        shape_clip = replace(clip, load=store_shape(shape, shade))
        if object_id is not None:
            shape_clip = replace(shape_clip, name=f"{clip.name}#{object_id}", recording=clip.recording or clip.name)
        opposite = store_shape(shape.opposite, still_images.OPPOSITE[shade]) if shade and shape.opposite else None
        decoded.append(DecodedClip(source.where, shape_clip, shade_guess=shape.guess, opposite_masks=opposite))
    return decoded


def decode_benchmark_shape(clip: Clip, source: Source, foreground: Shade) -> DecodedClip:
    """Read and store a shape of a published benchmark, exactly as it was published."""
    mask = still_images.read_benchmark_mask(only_file(source), foreground)
    origin = MaskOrigin(f"{foreground} on {still_images.OPPOSITE[foreground]}, as published")
    return DecodedClip(source.where, replace(clip, load=replace(store.store_masks(mask[np.newaxis]), origin=origin)))


def only_file(source: Source) -> File:
    if source.where != source.files[0].where:
        raise InputError(f"{source.where} is not an image, which a shape must be")
    return source.files[0]


def decode_matching_clips(
    path: Path,
    file_paths: Sequence[str],
    layout: DatasetLayout,
    make_clip: Callable[..., Clip],
    decode: Callable[[Clip, Source], DecodedClip],
    selected: ClipSelector,
) -> list[DecodedClip]:
    """Each clip whose path fits the layout. `make_clip` gets the fields of that path. Only selected clips are read."""

    def clip_at(clip_path: str) -> Clip:
        return make_clip(**layout.metadata_in_path(clip_path))

    def decode_if_selected(source: Source) -> DecodedClip:
        clip = clip_at(source.where)
        return decode(clip, source) if source.needed else unselected_clip(clip, source)

    finder = walk.SourceFinder(layout.match, needed=lambda clip_path: selected(clip_at(clip_path)), still=layout.still)
    sources = (source for source in finder.sources(file_paths) if source.files)
    decoded = drop_duplicate_names(map_with_progress(decode_if_selected, sources))
    if not decoded:
        raise layout.no_clips_error(path, finder.unmatched_paths)
    return decoded


def drop_duplicate_names(decoded_clips: Iterable[DecodedClip]) -> list[DecodedClip]:
    """One clip of each name. An archive may lie beside its unpacked copy, as long as the two agree."""
    first_by_name: dict[str, DecodedClip] = {}
    for decoded in decoded_clips:
        first = first_by_name.setdefault(decoded.clip.name, decoded)
        if replace(first.clip, breaks=()) != replace(decoded.clip, breaks=()):
            raise InputError(
                f"{first.where} and {decoded.where} are both the clip {decoded.clip.name}, but differ; keep one of them"
            )
    return list(first_by_name.values())
