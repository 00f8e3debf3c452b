"""The primitive actions of MuHAVi-MAS, in 14 classes or merged into 8."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from benchbox.core.clips import Clip, Dataset
from benchbox.core.components import Loader
from benchbox.core.errors import InputError
from benchbox.core.hooks import hookimpl
from benchbox.datasets import layouts
from benchbox.datasets.builtin.public import PublicDataset, distinct_values
from benchbox.datasets.where import ClipSelector

MERGED_CLASS = {
    "CollapseLeft": "Collapse",
    "CollapseRight": "Collapse",
    "GuardToKick": "Guard",
    "GuardToPunch": "Guard",
    "KickRight": "KickRight",
    "PunchRight": "PunchRight",
    "RunLeftToRight": "Run",
    "RunRightToLeft": "Run",
    "StandupLeft": "Standup",
    "StandupRight": "Standup",
    "TurnBackLeft": "TurnBack",
    "TurnBackRight": "TurnBack",
    "WalkLeftToRight": "Walk",
    "WalkRightToLeft": "Walk",
}
COMPOSITE_LABELS = ("Kick", "Punch", "RunStop", "ShotGunCollapse", "WalkTurnBack")
STANDARD_SPELLINGS = {label.lower(): label for label in (*MERGED_CLASS, *COMPOSITE_LABELS)}


def muhavi_14(path: Path, selected: ClipSelector) -> Dataset:
    """Two actors perform 14 actions, told apart also by direction (Singh, Velastin and Ragheb 2010)."""

    def expected_clips(clips: Sequence[Clip]) -> Iterable[Clip]:
        views = distinct_values(clips, "view")
        return (muhavi_clip(clip.label, clip.subject, view, clip.take) for clip in clips for view in views)

    dataset = PublicDataset(layouts.MUHAVI, muhavi_clip, {"actors": 2, "cameras": 2, "clips": 136}, expected_clips)
    return replace(dataset.load(path, selected), directional=True)


def muhavi_8(path: Path, selected: ClipSelector) -> Dataset:
    """MuHAVi's 14 actions merged into 8, none of which is another's mirror image."""

    def with_merged_label(clip: Clip) -> Clip:
        if clip.label not in MERGED_CLASS:
            raise InputError(
                f"{path}: {clip.name} is not one of the classes that muhavi-8 merges: {', '.join(MERGED_CLASS)}"
            )
        return replace(clip, label=MERGED_CLASS[clip.label])

    dataset = muhavi_14(path, lambda clip: selected(with_merged_label(clip)))
    clips, absent = list(map(with_merged_label, dataset.clips)), list(map(with_merged_label, dataset.absent))
    return replace(dataset, clips=clips, absent=absent, directional=False)


def muhavi_clip(label: str, subject: str, view: str, take: str = "1") -> Clip:
    """Make a primitive or composite clip, without masks. Both cameras filmed it at once, so they share a recording."""
    label = STANDARD_SPELLINGS.get(label.lower(), label)
    subject, view, take = (str(int(number)) for number in (subject, view, take))
    name = f"{label}_Actor{subject}_Camera{view}_Sample{take}"
    return Clip(name, subject, label, view=view, take=take, recording=f"{label}_Actor{subject}_Sample{take}")


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("muhavi-14", muhavi_14), Loader("muhavi-8", muhavi_8)]
