"""The protocols that identify people against a gallery of one view."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from natsort import natsorted

from benchbox.core.clips import ClipInfo, Role, Task
from benchbox.core.components import Protocol
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.core.splits import Split
from benchbox.core.tasks import TASKS
from benchbox.evaluation.splitting import Clips, positions, several


def roles(clips: Clips, task: Task) -> list[Role]:
    """The published roles; else half of the people fit, and the first half of the others' takes are the gallery."""
    if not TASKS[task].identifies_people:
        raise InputError(
            f"it identifies people, and this dataset's task is {task}; use leave-subject-out or leave-view-out"
        )
    if all(clip.role for clip in clips):
        return [clip.role for clip in clips]
    found: list[Role] = ["fit"] * len(clips)
    persons = list(several(clips, "subject").values())
    for person in persons[len(persons) // 2 :]:
        own = [clips[position] for position in person]
        gallery = enrolled(own)
        for position, clip in zip(person, own, strict=True):
            found[position] = "gallery" if clip in gallery else "probe"
    return found


def enrolled(own: Clips) -> set[ClipInfo]:
    """One person's gallery: their first takes in each condition, or else overall. Who has but one take is no probe."""
    return first_takes(own, lambda clip: clip.condition) or first_takes(own, lambda clip: "") or set(own)


def like_gallery(clips: Clips) -> set[ClipInfo]:
    """Everybody's clips of the conditions and takes that the published gallery has."""
    kinds = {(clip.condition, clip.take) for clip in clips if clip.role == "gallery"}
    return {clip for clip in clips if (clip.condition, clip.take) in kinds}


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
        Split.apart(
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


def inner(clips: Clips, split: Split, task: Task, *, cross: bool) -> list[Split]:
    """The same protocol on the people who are fitted on."""
    own = [clips[position] for position in split.fit]
    given = inner_roles(own, clips) if all(clip.role for clip in clips) else roles(own, task)
    return [part.within(split.fit) for part in by_gallery_view(own, given, cross=cross)]


def inner_roles(own: Clips, clips: Clips) -> list[Role]:
    """Halve the fitting people again, and enrol the second half with the kinds of take that the real gallery has."""
    people = list(positions(own, lambda clip: clip.subject))
    fitting = set(people[: len(people) // 2])
    gallery = like_gallery(clips)

    def role(clip: ClipInfo) -> Role:
        if clip.subject in fitting:
            return "fit"
        return "gallery" if clip in gallery else "probe"

    return list(map(role, own))


def notes(clips: Clips, splits: Sequence[Split], task: Task) -> Iterator[str]:
    if not all(clip.role for clip in clips):
        gallery = [clips[position] for position in sorted({p for split in splits for p in split.gallery})]
        first = [clip.name for clip in gallery if clip.subject == gallery[0].subject]
        yield (
            f"The gallery is each person's first takes; for {gallery[0].subject}: {abbreviated_list(natsorted(first))}."
        )


PROTOCOLS = [
    Protocol("same-view", same_view, inner=partial(inner, cross=False), notes=notes, by_view=True),
    Protocol("cross-view", cross_view, inner=partial(inner, cross=True), notes=notes, by_view=True),
]
