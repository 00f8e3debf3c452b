"""Actions that a depth camera recorded, as silhouettes: MSR Action3D and UTD-MHAD."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from benchbox.core.clips import Clip, Dataset
from benchbox.core.components import Loader
from benchbox.core.hooks import hookimpl
from benchbox.datasets import layouts, store
from benchbox.datasets.builtin.public import Public, values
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
    """Ten people perform 20 actions before a depth camera (Li, Zhang and Liu 2010)."""
    series = Series("a{:02}_s{:02}_e{:02}", MSR_ACTIONS, takes=3, unpublished=MSR_UNPUBLISHED)
    public = Public(layouts.MSR_ACTION3D, series.clip, {"people": 10, "clips": 567}, series.expected, decode)
    return replace(public.read(path, selected), directional=False)


def utd_mhad(path: Path, selected: ClipSelector) -> Dataset:
    """Eight people perform 27 actions, told apart also by direction (Chen, Jafari and Kehtarnavaz 2015)."""
    series = Series("a{}_s{}_t{}", UTD_ACTIONS, takes=4, unpublished=UTD_UNPUBLISHED)
    public = Public(layouts.UTD_MHAD, series.clip, {"people": 8, "clips": 861}, series.expected, decode)
    return replace(public.read(path, selected), directional=True)


@dataclass(frozen=True)
class Series:
    """Clips that are numbered by action, person and take, each from 1."""

    name: str
    actions: Sequence[str]
    takes: int
    unpublished: Collection[tuple[int, int, int]]

    def clip(self, action: int | str, subject: int | str, take: int | str) -> Clip:
        action, subject, take = int(action), int(subject), int(take)
        return Clip(self.name.format(action, subject, take), str(subject), self.actions[action - 1], take=str(take))

    def expected(self, clips: Sequence[Clip]) -> list[Clip]:
        people = sorted(map(int, values(clips, "subject")))
        grid = product(range(1, len(self.actions) + 1), people, range(1, self.takes + 1))
        return [self.clip(*numbers) for numbers in grid if numbers not in self.unpublished]


def decode(clip: Clip, source: Source) -> DecodedClip:
    return DecodedClip(source.where, replace(clip, load=store.store_masks(depth.silhouettes(source.files[0]))))


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("msr-action3d", msr_action3d), Loader("utd-mhad", utd_mhad)]
