"""What the loaders of public datasets share: from a layout to clips, with notes on what a copy lacks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchbox.core.clips import Clip, Dataset
from benchbox.datasets import caveats, decoding, store
from benchbox.datasets.decoding import DecodedClip
from benchbox.datasets.formats import walk
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.layouts import DatasetLayout
from benchbox.datasets.read_settings import PUBLISHED_MASKS
from benchbox.datasets.where import ClipSelector

CLIP_FIELD_OF_UNIT = {
    "people": "subject",
    "actors": "subject",
    "objects": "subject",
    "classes": "label",
    "views": "view",
    "cameras": "view",
    "clips": "name",
    "shapes": "name",
}
"""The units in which a dataset's size may be stated, and the field of a clip that tells them apart."""


def decode_published_masks(clip: Clip, source: Source) -> DecodedClip:
    """Decode frames that are known to hold the masks of one person."""
    return decoding.decode_clip(clip, source, PUBLISHED_MASKS)


@dataclass(frozen=True)
class PublicDataset:
    """How a published dataset names its clips, and how large it is."""

    layout: DatasetLayout
    make_clip: Callable[..., Clip]
    """Makes a clip without masks from the named groups of the layout's regex."""
    full_size: Mapping[str, int]
    """The size of the whole dataset, such as `{"people": 20}`."""
    expected_clips: Callable[[Sequence[Clip]], Iterable[Clip]] = iter
    """Gives the clips that a copy should have, going by those that it has."""
    decode_clip: Callable[[Clip, Source], DecodedClip] = decode_published_masks

    def load(self, path: Path, selected: ClipSelector) -> Dataset:
        paths = walk.list_files(path)

        def decode(needed: ClipSelector) -> Dataset:
            decoded = decoding.decode_matching_clips(path, paths, self.layout, self.make_clip, self.decode_clip, needed)
            clips = [item.clip for item in decoded]
            counts = {
                unit: (len(distinct_values(clips, CLIP_FIELD_OF_UNIT[unit])), full_count)
                for unit, full_count in self.full_size.items()
            }
            notes = caveats.incomplete_copy_notes(**counts) + caveats.long_gap_notes(decoded)
            return Dataset(clips, absent=caveats.missing_clips(self.expected_clips(clips), clips), notes=notes)

        return store.cached_decode(self.layout.title, paths, decode, selected)


def distinct_values(clips: Iterable[Clip], field: str) -> list[str]:
    """Return the sorted values that the clips have in a field such as `subject`."""
    return sorted({getattr(clip, field) for clip in clips})
