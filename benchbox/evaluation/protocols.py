"""The protocols that leave out people, clips or views, and a user's own."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from natsort import natsorted

from benchbox.core.clips import Task
from benchbox.core.components import Protocol
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.core.hooks import hookimpl
from benchbox.core.splits import Split
from benchbox.core.tasks import TASKS
from benchbox.evaluation import gait_protocols
from benchbox.evaluation.split_file import read_partition, read_splits
from benchbox.evaluation.splitting import Clips, leave_out, positions, several


def people(clips: Clips, task: Task) -> dict[str, tuple[int, ...]]:
    if TASKS[task].identifies_people:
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


def odd_even(clips: Clips, task: Task) -> list[Split]:
    """Learn from the odd-numbered people, and ask about the even-numbered."""
    groups = people(clips, task)
    even = [group for person, group in groups.items() if number(person) % 2 == 0]
    if len(even) in (0, len(groups)):
        raise InputError(f"it needs both odd and even numbers, and the people are {abbreviated_list(list(groups))}")
    return leave_out(clips, {"even": sum(even, ())})


def number(person: str) -> int:
    numbers = re.findall(r"\d+", person)
    if len(numbers) != 1:
        raise InputError(f"it needs one number in each person's name, which {person!r} has not; use holdout")
    return int(numbers[0])


def file(clips: Clips, task: Task, *, path: Path) -> list[Split]:
    """Your own splits.

    path: a CSV with the columns clip, fold and role (gallery or train, probe or test, fit), or OpenGait's .json
    """
    return read_partition(path, clips, task) if path.suffix.lower() == ".json" else read_splits(path, clips)


def view_notes(clips: Clips, splits: Sequence[Split], task: Task) -> Iterator[str]:
    yield "leave-view-out learns from the probes' own people and recordings, as seen by other cameras."


def file_notes(clips: Clips, splits: Sequence[Split], task: Task) -> Iterator[str]:
    both: set[str] = set()
    for split in splits:
        both |= {clips[p].subject for p in split.probe} & {clips[p].subject for p in split.fit + split.gallery}
    if both and not TASKS[task].identifies_people:
        yield f"{len(both)} people are on both sides of a split ({abbreviated_list(natsorted(both))})."
    used = {clips[position].subject for split in splits for position in split.fit + split.gallery + split.probe}
    if unused := {clip.subject for clip in clips} - used:
        yield f"Subjects in no split: {len(unused):,} ({abbreviated_list(natsorted(unused))})."
    views = max(len({clips[position].view for position in split.gallery}) for split in splits)
    if views > 1 and TASKS[task].identifies_people:
        yield f"The gallery holds {views} views at once, so scores are neither same-view's nor cross-view's."


@hookimpl
def benchbox_protocols() -> list[Protocol]:
    return [
        Protocol("leave-subject-out", leave_subject_out),
        Protocol("leave-clip-out", leave_clip_out),
        Protocol("leave-view-out", leave_view_out, notes=view_notes, shares_recordings=True),
        Protocol("holdout", holdout),
        Protocol("odd-even", odd_even),
        Protocol("file", file, notes=file_notes),
        *gait_protocols.PROTOCOLS,
    ]
