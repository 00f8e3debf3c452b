"""What the loaders of public datasets share: from a layout to clips, with notes on what a copy lacks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchbox.core.clips import Clip, Dataset
from benchbox.datasets import caveats, decoding, store
from benchbox.datasets.decoding import DecodedClip
from benchbox.datasets.formats import walk
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.layouts import Layout
from benchbox.datasets.where import ClipSelector

COUNTED = {
    "people": "subject",
    "actors": "subject",
    "objects": "subject",
    "classes": "label",
    "views": "view",
    "cameras": "view",
    "clips": "name",
    "shapes": "name",
}
"""What a dataset's size may be stated in, and the field of a clip that tells them apart."""


@dataclass(frozen=True)
class Public:
    layout: Layout
    described: Callable[..., Clip]
    """The clip, from the named groups of the layout's pattern."""
    size: Mapping[str, int]
    """Of the whole dataset, such as `{"people": 20}`."""
    expected: Callable[[Sequence[Clip]], Iterable[Clip]] = iter
    """The clips that a copy with these should have."""
    decode: Callable[[Clip, Source], DecodedClip] = decoding.decode_clip

    def read(self, path: Path, selected: ClipSelector) -> Dataset:
        paths = walk.list_files(path)

        def decode(needed: ClipSelector) -> Dataset:
            found = decoding.decode_matching_clips(path, paths, self.layout, self.described, self.decode, needed)
            clips = [one.clip for one in found]
            counts = {what: (len(values(clips, COUNTED[what])), full) for what, full in self.size.items()}
            notes = caveats.incomplete_copy_notes(**counts) + caveats.long_gap_notes(found)
            return Dataset(clips, absent=caveats.missing_clips(self.expected(clips), clips), notes=notes)

        return store.cached_decode(self.layout.title, paths, decode, selected)


def values(clips: Iterable[Clip], field: str) -> list[str]:
    return sorted({getattr(clip, field) for clip in clips})
