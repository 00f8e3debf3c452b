"""The protocols that identify people against a gallery, after the transforms were fitted on other people."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from natsort import natsorted

from benchbox.core.clips import ClipInfo, Role, Task
from benchbox.core.components import Protocol
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.core.grouping import group_by
from benchbox.core.splits import Split
from benchbox.core.tasks import TASKS
from benchbox.evaluation.splitting import Clips, at_least_two_groups, group_positions


def has_published_roles(clips: Clips) -> bool:
    return all(clip.role for clip in clips)


def assign_roles(clips: Clips, task: Task) -> list[Role]:
    """Return each clip's role: the dataset's own if it has roles, and otherwise the default."""
    if not TASKS[task].identifies_people:
        raise InputError(
            f"it identifies people, and this dataset's task is {task}; use leave-subject-out, k-fold or leave-view-out"
        )
    return [clip.role for clip in clips] if has_published_roles(clips) else default_roles(clips)


def default_roles(clips: Clips) -> list[Role]:
    """Fit on the first half of the people. The first takes of the others are the gallery, and the rest are probes."""
    roles: list[Role] = ["fit"] * len(clips)
    people = list(at_least_two_groups(clips, "subject").values())
    for positions in people[len(people) // 2 :]:
        gallery = gallery_of_person([clips[position] for position in positions])
        for position in positions:
            roles[position] = "gallery" if clips[position] in gallery else "probe"
    return roles


def gallery_of_person(person_clips: Clips) -> set[ClipInfo]:
    """Choose one person's gallery clips: their first takes in each condition, or else their first takes overall.

    A person with a single take is all gallery, and gives no probe.
    """
    by_condition = first_half_of_takes(person_clips, lambda clip: clip.condition)
    return by_condition or first_half_of_takes(person_clips, lambda clip: "") or set(person_clips)


def first_half_of_takes(person_clips: Clips, condition_of: Callable[[ClipInfo], str]) -> set[ClipInfo]:
    """Return the first half of a person's takes in each condition. Clips without takes count by name, in each view."""
    has_takes = len({clip.take for clip in person_clips}) > 1
    selected: set[ClipInfo] = set()
    for clips in group_by(person_clips, lambda clip: (condition_of(clip), "" if has_takes else clip.view)).values():
        takes = list(group_positions(clips, lambda clip: clip.take if has_takes else clip.name).values())
        selected |= {clips[position] for take in takes[: len(takes) // 2] for position in take}
    return selected


def clips_like_published_gallery(clips: Clips) -> set[ClipInfo]:
    """Return everybody's clips of those conditions and takes that the published gallery has."""
    gallery_takes = {(clip.condition, clip.take) for clip in clips if clip.role == "gallery"}
    return {clip for clip in clips if (clip.condition, clip.take) in gallery_takes}


def default_gallery(clips: Clips) -> set[ClipInfo]:
    """Choose gallery clips for everybody: like the published gallery if there is one, and otherwise the first takes."""
    people = group_by(clips, lambda clip: clip.subject).values()
    return clips_like_published_gallery(clips) or {clip for person in people for clip in gallery_of_person(person)}


def positions_by_role(roles: Sequence[Role]) -> tuple[list[int], list[int], list[int]]:
    """Return the positions of the fit, gallery and probe clips."""
    positions = group_by(range(len(roles)), roles.__getitem__)
    return positions.get("fit", []), positions.get("gallery", []), positions.get("probe", [])


def split_per_gallery_view(clips: Clips, roles: Sequence[Role], *, across_views: bool) -> list[Split]:
    """Make a split for each view of the gallery, with the probes of that view or of all the other views."""
    fit, gallery, probes = positions_by_role(roles)
    splits = []
    for view in natsorted({clips[position].view for position in (gallery if across_views else probes)}):
        view_gallery = [position for position in gallery if clips[position].view == view]
        view_probes = [position for position in probes if (clips[position].view != view) == across_views]
        if view_probes:
            splits.append(Split.apart(clips, view, fit, view_gallery, view_probes))
    return splits


def same_view(clips: Clips, task: Task) -> list[Split]:
    """Identify people against a gallery from the probe's own view. Transforms are fitted on other people."""
    return split_per_gallery_view(clips, assign_roles(clips, task), across_views=False)


def cross_view(clips: Clips, task: Task) -> list[Split]:
    """Identify people against a gallery from each other view in turn. Transforms are fitted on other people."""
    roles = assign_roles(clips, task)
    at_least_two_groups(clips, "view")
    return split_per_gallery_view(clips, roles, across_views=True)


def probe_gallery(clips: Clips, task: Task) -> list[Split]:
    """Identify people against one gallery of all views, as OpenGait does on Gait3D, and also give mAP and mINP."""
    return [Split.apart(clips, "test", *positions_by_role(assign_roles(clips, task)))]


def inner_view_splits(clips: Clips, split: Split, task: Task, *, across_views: bool) -> list[Split]:
    """For tuning, repeat same-view or cross-view among the people whom the split fits on."""
    fit_clips = [clips[position] for position in split.fit]
    roles = roles_like_published(fit_clips, clips) if has_published_roles(clips) else assign_roles(fit_clips, task)
    return [inner.within(split.fit) for inner in split_per_gallery_view(fit_clips, roles, across_views=across_views)]


def inner_probe_gallery_splits(clips: Clips, split: Split, task: Task) -> list[Split]:
    """For tuning, repeat probe-gallery among the people whom the split fits on, with the default roles."""
    if not split.fit:
        return []
    fit_clips = [clips[position] for position in split.fit]
    return [Split.apart(fit_clips, "test", *positions_by_role(default_roles(fit_clips))).within(split.fit)]


def roles_like_published(fit_clips: Clips, all_clips: Clips) -> list[Role]:
    """Halve the people of `fit_clips`, and give the second half a gallery of the same takes as the published one."""
    people = list(group_positions(fit_clips, lambda clip: clip.subject))
    fit_people = set(people[: len(people) // 2])
    gallery = clips_like_published_gallery(all_clips)

    def role_of(clip: ClipInfo) -> Role:
        if clip.subject in fit_people:
            return "fit"
        return "gallery" if clip in gallery else "probe"

    return list(map(role_of, fit_clips))


def gallery_notes(clips: Clips, splits: Sequence[Split], task: Task) -> Iterator[str]:
    """Say which clips became the gallery, where the dataset does not decide that."""
    if not has_published_roles(clips):
        gallery = [clips[position] for position in sorted({index for split in splits for index in split.gallery})]
        person = gallery[0].subject
        names = natsorted(clip.name for clip in gallery if clip.subject == person)
        yield f"The gallery is each person's first takes; for {person}: {abbreviated_list(names)}."


def view_protocol(name: str, function: Callable[..., list[Split]], *, across_views: bool) -> Protocol:
    inner = partial(inner_view_splits, across_views=across_views)
    return Protocol(name, function, inner=inner, notes=gallery_notes, by_view=True)


PROTOCOLS = [
    view_protocol("same-view", same_view, across_views=False),
    view_protocol("cross-view", cross_view, across_views=True),
    Protocol("probe-gallery", probe_gallery, inner=inner_probe_gallery_splits, notes=gallery_notes),
]
