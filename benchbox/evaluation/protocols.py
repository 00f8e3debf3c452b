"""Ways to split clips into what is learned from and what is asked."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from natsort import natsorted

from benchbox.core.clips import ClipInfo, Role, Task
from benchbox.core.components import Protocol
from benchbox.core.errors import InputError
from benchbox.core.hooks import hookimpl
from benchbox.core.splits import Split
from benchbox.evaluation.split_file import read_splits
from benchbox.runtime import cache

Clips: TypeAlias = Sequence[ClipInfo]


def positions(clips: Clips, key: Callable[[ClipInfo], Any]) -> dict[Any, tuple[int, ...]]:
    """The clips' positions, grouped by a key, in the key's natural order."""
    groups = defaultdict(list)
    for position, clip in enumerate(clips):
        groups[key(clip)].append(position)
    return {name: tuple(groups[name]) for name in natsorted(groups)}


def apart(clips: Clips, name: str, fit: Iterable[int], gallery: Iterable[int], probe: Sequence[int]) -> Split:
    """A split that learns nothing from the probes' recordings."""
    asked = {clips[position].recording for position in probe}
    fit, gallery = (tuple(p for p in part if clips[p].recording not in asked) for part in (fit, gallery))
    return Split(name, gallery if fit == gallery else fit, gallery, tuple(probe))


def leave_out(clips: Clips, groups: dict[str, tuple[int, ...]]) -> list[Split]:
    everything = list(range(len(clips)))
    return [apart(clips, name, everything, everything, probe) for name, probe in groups.items()]


def several(clips: Clips, key: str) -> dict[str, tuple[int, ...]]:
    groups = positions(clips, lambda clip: getattr(clip, key))
    if len(groups) < 2:
        only = getattr(clips[0], key)
        raise InputError(f"it needs at least two {key}s, and the data has " + (f"only {only!r}" if only else "none"))
    return groups


def people(clips: Clips, task: Task) -> dict[str, tuple[int, ...]]:
    if task == "gait":
        raise InputError(
            "in gait the label is the person, so one who is left out could never be recognised; "
            "use same-view, cross-view or leave-clip-out"
        )
    return several(clips, "subject")


def leave_subject_out(clips: Clips, task: Task) -> list[Split]:
    """Ask about each person in turn, learning from all the others."""
    return leave_out(clips, people(clips, task))


def leave_clip_out(clips: Clips, task: Task) -> list[Split]:
    """Ask about each recording in turn, learning from all the others, the same person's included."""
    groups = positions(clips, lambda clip: clip.recording)
    return leave_out(clips, {str(recording): probe for recording, probe in groups.items()})


def leave_view_out(clips: Clips, task: Task) -> list[Split]:
    """Ask about each camera view in turn, learning from the other views, those of the same recordings included."""
    views = several(clips, "view")
    others = {view: tuple(p for p, clip in enumerate(clips) if clip.view != view) for view in views}
    return [Split(view, others[view], others[view], probe) for view, probe in views.items()]


def holdout(clips: Clips, task: Task) -> list[Split]:
    """Learn from the first half of the people, in natural order, and ask about the rest."""
    groups = list(people(clips, task).values())
    return leave_out(clips, {"holdout": sum(groups[(len(groups) + 1) // 2 :], ())})


def roles(clips: Clips, task: Task) -> list[Role]:
    """The published roles; else half of the people fit, and the first half of the others' takes are the gallery."""
    if task != "gait":
        raise InputError(
            "it identifies people, and this dataset's task is action; use leave-subject-out or leave-view-out"
        )
    if all(clip.role for clip in clips):
        return [clip.role for clip in clips]
    found: list[Role] = ["fit"] * len(clips)
    persons = list(several(clips, "subject").values())
    for person in persons[len(persons) // 2 :]:
        own = [clips[position] for position in person]
        enrolled = first_takes(own, lambda clip: clip.condition) or first_takes(own, lambda clip: "")
        for position, clip in zip(person, own, strict=True):
            found[position] = "gallery" if clip in enrolled or not enrolled else "probe"
    return found


def first_takes(own: Clips, condition: Callable[[ClipInfo], str]) -> set[ClipInfo]:
    """The first half of a person's takes in each condition. Clips without a take count by name, within each view."""
    numbered = len({clip.take for clip in own}) > 1
    first: set[ClipInfo] = set()
    for group in positions(own, lambda clip: (condition(clip), "" if numbered else clip.view)).values():
        clips = [own[position] for position in group]
        takes = list(positions(clips, lambda clip: clip.take if numbered else clip.name).values())
        first |= {clips[position] for take in takes[: len(takes) // 2] for position in take}
    return first


def by_gallery_view(clips: Clips, given: Sequence[Role], *, cross: bool) -> list[Split]:
    fit, gallery, probe = ([p for p, role in enumerate(given) if role == part] for part in ("fit", "gallery", "probe"))
    views = natsorted({clips[position].view for position in (gallery if cross else probe)})
    splits = [
        apart(
            clips,
            view,
            fit,
            [position for position in gallery if clips[position].view == view],
            [position for position in probe if (clips[position].view != view) == cross],
        )
        for view in views
    ]
    return [split for split in splits if split.probe]


def same_view(clips: Clips, task: Task) -> list[Split]:
    """Identify people against a gallery from the probe's own view. Transforms learn from other people."""
    return by_gallery_view(clips, roles(clips, task), cross=False)


def cross_view(clips: Clips, task: Task) -> list[Split]:
    """Identify people against a gallery from each other view in turn. Transforms learn from other people."""
    given = roles(clips, task)
    several(clips, "view")
    return by_gallery_view(clips, given, cross=True)


def file(clips: Clips, task: Task, *, path: Path) -> list[Split]:
    """Your own splits.

    path: a CSV with the columns clip, fold and role (gallery or train, probe or test, fit)
    """
    return read_splits(path, clips)


def checked(splits: list[Split]) -> list[Split]:
    if not splits:
        raise InputError("no clip is left to be a probe")
    for split in splits:
        if not split.gallery:
            raise InputError(f"split {split.name!r} has no clip to learn from outside its probes' recordings")
    return splits


def splits_fingerprint(splits: Iterable[Split]) -> str:
    """Covers who is learned from and asked, whatever the splits are called."""
    return cache.key(sorted(cache.key(*map(sorted, (split.fit, split.gallery, split.probe))) for split in splits))[:16]


PROTOCOLS = [
    Protocol(function.__name__.replace("_", "-"), function)
    for function in (leave_subject_out, leave_clip_out, leave_view_out, holdout, same_view, cross_view, file)
]


@hookimpl
def benchbox_protocols() -> list[Protocol]:
    return PROTOCOLS
