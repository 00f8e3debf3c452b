"""What all protocols share: grouping clips into splits, and checking the splits."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from natsort import natsorted

from benchbox.core.clips import ClipInfo, Task
from benchbox.core.components import Protocol
from benchbox.core.errors import InputError, PluginError, abbreviated_list
from benchbox.core.grouping import group_by, in_natural_order
from benchbox.core.splits import Split
from benchbox.registry.spec import Choice
from benchbox.runtime import cache

Clips: TypeAlias = Sequence[ClipInfo]


def positions(clips: Clips, key: Callable[[ClipInfo], Any]) -> dict[Any, tuple[int, ...]]:
    """The clips' positions, grouped by a key, in the key's natural order."""
    groups = in_natural_order(group_by(range(len(clips)), lambda position: key(clips[position])))
    return {name: tuple(group) for name, group in groups.items()}


def several(clips: Clips, key: str) -> dict[str, tuple[int, ...]]:
    groups = positions(clips, lambda clip: getattr(clip, key))
    if len(groups) < 2:
        only = getattr(clips[0], key)
        raise InputError(f"it needs at least two {key}s, and the data has " + (f"only {only!r}" if only else "none"))
    return groups


def leave_out(clips: Clips, groups: dict[str, tuple[int, ...]]) -> list[Split]:
    everything = list(range(len(clips)))
    return [Split.apart(clips, name, everything, everything, probe) for name, probe in groups.items()]


def make_splits(protocol: Choice[Protocol], clips: Clips, task: Task) -> list[Split]:
    splits, declared = list(protocol(clips, task)), protocol.component
    if not all(isinstance(split, Split) for split in splits):
        raise PluginError("expected a list of benchbox.Split")
    return validate_splits(splits, clips, shares_recordings=declared.shares_recordings, retrieval=declared.retrieval)


def validate_splits(
    splits: Iterable[Split], clips: Clips, *, shares_recordings: bool = False, retrieval: bool = False
) -> list[Split]:
    """The splits in plain types, unless they are unsound."""
    splits = [Split(str(s.name), *(tuple(map(int, part)) for part in (s.fit, s.gallery, s.probe))) for s in splits]
    if not splits or not all(split.probe for split in splits):
        raise InputError("no clip is left to be a probe")
    if len({split.name for split in splits}) < len(splits):
        raise InputError("two splits have one name")
    for split in splits:
        training = {*split.fit, *split.gallery}
        if not split.gallery:
            raise InputError(f"split {split.name!r} has no clip to learn from outside its probes' recordings")
        if min(*training, *split.probe) < 0 or max(*training, *split.probe) >= len(clips):
            raise InputError(f"split {split.name!r} names a clip that is not in `clips`")
        if len(set(split.probe)) < len(split.probe):
            raise InputError(f"split {split.name!r} asks about a clip twice")
        probed = {clips[position].recording: clips[position].name for position in split.probe}
        suspects = training.intersection(split.probe) if shares_recordings else training
        for clip in map(clips.__getitem__, split.fit if retrieval else suspects):
            if clip.recording in probed:
                raise InputError(
                    f"split {split.name!r} learns from a recording that it asks about: "
                    f"{clip.name!r} and {probed[clip.recording]!r} are one recording"
                )
    return splits


def check_classes(splits: Sequence[Split], clips: Clips, blank: Collection[int]) -> None:
    for split in splits:
        classes = {clips[position].label for position in split.gallery if position not in blank}
        if len(classes) == 1:
            raise InputError(
                f"the gallery of split {split.name!r} has the one class {classes.pop()!r}, so every answer would be "
                "that; add people or classes, or choose another --protocol"
            )


def class_notes(splits: Sequence[Split], clips: Clips, blank: Collection[int]) -> Iterator[str]:
    unlearned: set[str] = set()
    for split in splits:
        gallery = set(split.gallery)
        members = Counter(clips[position].label for position in split.gallery if position not in blank)
        unlearned |= {clips[p].label for p in split.probe if members[clips[p].label] <= int(p in gallery)}
    if unlearned:
        names = abbreviated_list(natsorted(unlearned))
        yield f"Probes of a class that their split's gallery lacks can never be right ({names})."


def fingerprint(splits: Iterable[Split]) -> str:
    """Covers who is learned from and asked, whatever the splits are called."""
    return cache.digest_key(
        sorted(cache.digest_key(*map(sorted, (split.fit, split.gallery, split.probe))) for split in splits)
    )[:16]


def check_splits(protocol: Protocol, splits: Sequence[Split], clips: Clips, blank: Collection[int]) -> None:
    check_classes(splits, clips, blank)


def split_notes(
    protocol: Protocol, splits: Sequence[Split], clips: Clips, blank: Collection[int], task: Task
) -> list[str]:
    return [*class_notes(splits, clips, blank), *(protocol.notes(clips, splits, task) if protocol.notes else ())]
