"""Actions that a depth camera recorded, as silhouettes: MSR Action3D and UTD-MHAD."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from benchbox.core.clips import Clip, Dataset
from benchbox.core.components import Loader
from benchbox.core.hooks import hookimpl
from benchbox.datasets import layouts, store
from benchbox.datasets.builtin.public import PublicDataset, distinct_values
from benchbox.datasets.decoding import DecodedClip
from benchbox.datasets.formats import depth
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.where import ClipSelector

MSR_ACTIONS = (
    "high-arm-wave", "horizontal-arm-wave", "hammer", "hand-catch", "forward-punch",
    "high-throw", "draw-x", "draw-tick", "draw-circle", "hand-clap",
    "two-hand-wave", "side-boxing", "bend", "forward-kick", "side-kick",
    "jogging", "tennis-swing", "tennis-serve", "golf-swing", "pick-up-and-throw",
)  # fmt: skip
MSR_UNPUBLISHED = {
    *product(range(1, 7), [4], [1, 2, 3]),
    *product([15], [3, 4, 5], [1, 2, 3]),
    *[(4, 3, 3), (5, 6, 3), (6, 6, 3), (7, 4, 3), (7, 7, 3), (15, 2, 3)],
}
"""The actions, people and takes that the dataset does not have."""
UTD_ACTIONS = (
    "swipe-left", "swipe-right", "wave", "clap", "throw", "cross-arms", "basketball-shoot",
    "draw-x", "draw-circle-clockwise", "draw-circle-anticlockwise", "draw-triangle", "bowling", "boxing",
    "baseball-swing", "tennis-swing", "arm-curl", "tennis-serve", "push", "knock", "catch", "pick-up-and-throw",
    "jog", "walk", "sit-to-stand", "stand-to-sit", "lunge", "squat",
)  # fmt: skip
UTD_UNPUBLISHED = {(8, 1, 4), (23, 6, 4), (27, 8, 4)}


def msr_action3d(path: Path, selected: ClipSelector) -> Dataset:
    """Ten people perform 20 actions in front of a depth camera (Li, Zhang and Liu 2010)."""
    numbered = NumberedClips("a{:02}_s{:02}_e{:02}", MSR_ACTIONS, take_count=3, unpublished=MSR_UNPUBLISHED)
    dataset = PublicDataset(
        layouts.MSR_ACTION3D,
        numbered.make_clip,
        {"people": 10, "clips": 567},
        numbered.expected_clips,
        decode_depth_maps,
    )
    return replace(dataset.load(path, selected), directional=False)


def utd_mhad(path: Path, selected: ClipSelector) -> Dataset:
    """Eight people perform 27 actions, told apart also by direction (Chen, Jafari and Kehtarnavaz 2015)."""
    numbered = NumberedClips("a{}_s{}_t{}", UTD_ACTIONS, take_count=4, unpublished=UTD_UNPUBLISHED)
    dataset = PublicDataset(
        layouts.UTD_MHAD, numbered.make_clip, {"people": 8, "clips": 861}, numbered.expected_clips, decode_depth_maps
    )
    return replace(dataset.load(path, selected), directional=True)


@dataclass(frozen=True)
class NumberedClips:
    """Clips that are numbered by action, person and take, each from 1."""

    name_format: str
    actions: Sequence[str]
    take_count: int
    unpublished: Collection[tuple[int, int, int]]

    def make_clip(self, action: int | str, subject: int | str, take: int | str) -> Clip:
        action, subject, take = int(action), int(subject), int(take)
        return Clip(
            self.name_format.format(action, subject, take), str(subject), self.actions[action - 1], take=str(take)
        )

    def expected_clips(self, clips: Sequence[Clip]) -> list[Clip]:
        people = sorted(map(int, distinct_values(clips, "subject")))
        all_numbers = product(range(1, len(self.actions) + 1), people, range(1, self.take_count + 1))
        return [self.make_clip(*numbers) for numbers in all_numbers if numbers not in self.unpublished]


def decode_depth_maps(clip: Clip, source: Source) -> DecodedClip:
    return DecodedClip(
        source.where, replace(clip, load=store.store_masks(depth.read_depth_silhouettes(source.files[0])))
    )


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("msr-action3d", msr_action3d), Loader("utd-mhad", utd_mhad)]
