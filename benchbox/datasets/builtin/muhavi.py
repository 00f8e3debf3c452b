"""The primitive actions of MuHAVi-MAS, in 14 classes or merged into 8."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from benchbox.core.clips import Clip, Dataset
from benchbox.core.components import Loader
from benchbox.core.errors import InputError
from benchbox.core.hooks import hookimpl
from benchbox.datasets import layouts
from benchbox.datasets.builtin.public import Public, values
from benchbox.datasets.where import ClipSelector

MERGED = {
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
COMPOSITES = ("Kick", "Punch", "RunStop", "ShotGunCollapse", "WalkTurnBack")
SPELLINGS = {label.lower(): label for label in (*MERGED, *COMPOSITES)}


def muhavi_14(path: Path, selected: ClipSelector) -> Dataset:
    """Two actors perform 14 actions, told apart also by direction (Singh, Velastin and Ragheb 2010)."""

    def expected(clips: Sequence[Clip]) -> Iterable[Clip]:
        views = values(clips, "view")
        return (described(clip.label, clip.subject, view, clip.take) for clip in clips for view in views)

    public = Public(layouts.MUHAVI, described, {"actors": 2, "cameras": 2, "clips": 136}, expected)
    return replace(public.read(path, selected), directional=True)


def muhavi_8(path: Path, selected: ClipSelector) -> Dataset:
    """MuHAVi's 14 actions merged into 8, none of which is another's mirror image."""

    def merged(clip: Clip) -> Clip:
        if clip.label not in MERGED:
            raise InputError(f"{path}: {clip.name} is not one of the classes that muhavi-8 merges: {', '.join(MERGED)}")
        return replace(clip, label=MERGED[clip.label])

    dataset = muhavi_14(path, lambda clip: selected(merged(clip)))
    clips, absent = list(map(merged, dataset.clips)), list(map(merged, dataset.absent))
    return replace(dataset, clips=clips, absent=absent, directional=False)


def described(label: str, subject: str, view: str, take: str = "1") -> Clip:
    """A clip of either kind, primitive or composite. Both cameras filmed each at once."""
    label = SPELLINGS.get(label.lower(), label)
    subject, view, take = (str(int(number)) for number in (subject, view, take))
    name = f"{label}_Actor{subject}_Camera{view}_Sample{take}"
    return Clip(name, subject, label, view=view, take=take, recording=f"{label}_Actor{subject}_Sample{take}")


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("muhavi-14", muhavi_14), Loader("muhavi-8", muhavi_8)]
