"""What all protocols share: grouping clips, making leave-out splits, and checking and fingerprinting splits."""

import itertools
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import msgspec
import numpy as np
from natsort import natsorted

from benchbox.core.arrays import Array
from benchbox.core.clips import ClipInfo, Task
from benchbox.core.components import Protocol
from benchbox.core.errors import InputError, PluginError, abbreviated_list
from benchbox.core.grouping import group_by, in_natural_order
from benchbox.core.splits import AllClipsExcept, Split
from benchbox.core.tasks import TASKS
from benchbox.registry.spec import Choice
from benchbox.results.retrieval import count_relevant
from benchbox.runtime import cache

Clips: TypeAlias = Sequence[ClipInfo]

MAX_FINGERPRINTED_POSITIONS = 2**30
"""Where splits x clips exceeds this, a leave-out split's fingerprint covers its excluded clips, not all the others."""


def group_positions(clips: Clips, key: Callable[[ClipInfo], Any]) -> dict[Any, tuple[int, ...]]:
    """Group the positions of the clips by a key, with the keys in natural order."""
    groups = in_natural_order(group_by(range(len(clips)), lambda position: key(clips[position])))
    return {name: tuple(positions) for name, positions in groups.items()}


def at_least_two_groups(clips: Clips, field: str) -> dict[str, tuple[int, ...]]:
    """Group the positions of the clips by a field such as "subject", and raise `InputError` if there is one group."""
    groups = group_positions(clips, lambda clip: getattr(clip, field))
    if len(groups) < 2:
        only_value = getattr(clips[0], field)
        present = f"only {only_value!r}" if only_value else "none"
        raise InputError(f"it needs at least two {field}s, and the data has {present}")
    return groups


def positions_by_recording(clips: Clips) -> dict[int, list[int]]:
    return group_by(range(len(clips)), lambda position: clips[position].recording)


def leave_out_each_group(clips: Clips, probe_groups: Mapping[str, Sequence[int]]) -> list[Split]:
    """Make a split for each named group of probes, which trains on all clips outside the probes' recordings.

    No clip may be in two groups.
    """
    by_recording, splits = positions_by_recording(clips), []
    for name, probes in probe_groups.items():
        recordings = {clips[position].recording for position in probes}
        excluded = [position for recording in recordings for position in by_recording[recording]]
        splits.append(Split.leaving_out(name, len(clips), excluded, probes))
    return splits


def make_splits(protocol: Choice[Protocol], clips: Clips, task: Task) -> list[Split]:
    """Call a protocol, and return its splits once they are known to be valid and free of leaks."""
    splits, declared = list(protocol(clips, task)), protocol.component
    if not all(isinstance(split, Split) for split in splits):
        raise PluginError("expected a list of benchbox.Split")
    return validate_splits(splits, clips, shares_recordings=declared.shares_recordings, retrieval=declared.retrieval)


def is_leave_out(split: Split) -> bool:
    gallery: object = split.gallery
    return isinstance(gallery, AllClipsExcept) and split.fit is split.gallery


def validate_splits(
    splits: Iterable[Split], clips: Clips, *, shares_recordings: bool = False, retrieval: bool = False
) -> list[Split]:
    """Return the splits with plain integers, or raise `InputError` if one is malformed or trains on its probes."""
    splits = [split if is_leave_out(split) else split.with_tuples() for split in splits]
    if not splits or not all(split.probe for split in splits):
        raise InputError("nothing is left to be a probe")
    if len({split.name for split in splits}) < len(splits):
        raise InputError("two splits have one name")
    by_recording = positions_by_recording(clips)
    for split in splits:
        if not split.gallery:
            raise InputError(f"split {split.name!r} has nothing to learn from outside its probes' recordings")
        listed = split.probe if is_leave_out(split) else split.probe + split.fit + split.gallery
        if min(listed) < 0 or max(listed) >= len(clips):
            raise InputError(f"split {split.name!r} names a position that is not in `clips`")
        if len(set(split.probe)) < len(split.probe):
            raise InputError(f"split {split.name!r} lists a probe twice")
        if retrieval and not set(split.gallery).issuperset(split.probe):
            raise InputError(f"split {split.name!r} has queries that are not in its gallery, which retrieval needs")
        training = training_positions(split, retrieval=retrieval)
        probe_of_recording = {clips[position].recording: position for position in split.probe}
        forbidden = split.probe
        if retrieval or not shares_recordings:
            forbidden = tuple(itertools.chain.from_iterable(map(by_recording.__getitem__, probe_of_recording)))
        for leaked in filter(training.__contains__, forbidden):
            probe = clips[probe_of_recording[clips[leaked].recording]]
            raise InputError(
                f"split {split.name!r} learns from a recording that it asks about: "
                f"{clips[leaked].name!r} and {probe.name!r} are one recording"
            )
    return splits


def training_positions(split: Split, *, retrieval: bool) -> Container[int]:
    """Return the clips whose labels a split may learn from. In retrieval the gallery is ranked, not learned from."""
    if is_leave_out(split):
        return split.fit
    return set(split.fit) if retrieval else {*split.fit, *split.gallery}


class GalleryClassCounter:
    """Counts the clips of each class in a gallery, without the blank ones."""

    def __init__(self, clips: Clips, blank: Collection[int]) -> None:
        self.labels, self.label_codes = np.unique([clip.label for clip in clips], return_inverse=True)
        self.is_usable = np.ones(len(clips), bool)
        self.is_usable[list(blank)] = False
        self.totals = self.count(range(len(clips)))

    def count(self, positions: Sequence[int]) -> Array:
        if isinstance(positions, AllClipsExcept):
            return np.asarray(self.totals - self.count(positions.excluded))
        selected = np.array(positions, int)
        return np.bincount(self.label_codes[selected[self.is_usable[selected]]], minlength=len(self.labels))


def check_galleries_have_two_classes(splits: Sequence[Split], clips: Clips, blank: Collection[int]) -> None:
    """Raise `InputError` if the gallery of a split has a single class. `blank` are the clips without a silhouette."""
    counter = GalleryClassCounter(clips, blank)
    for split in splits:
        present = np.flatnonzero(counter.count(split.gallery))
        if len(present) == 1:
            raise InputError(
                f"the gallery of split {split.name!r} has the one class {str(counter.labels[present[0]])!r}, so every "
                "prediction would be that class; add subjects or classes, or choose another --protocol"
            )


def check_splits(protocol: Protocol, splits: Sequence[Split], clips: Clips, blank: Collection[int]) -> None:
    """Raise `InputError` if the splits could give no meaningful score."""
    check_galleries_have_two_classes(splits, clips, blank)
    if protocol.retrieval:
        check_queries_can_rank([clip for position, clip in enumerate(clips) if position not in blank])


def check_queries_can_rank(clips: Clips) -> None:
    """Raise `InputError` if leaving out each query's own subject and recording leaves it nothing to rank or to find."""
    rule = "a query ranks nothing of its own subject or recording"
    if not any(count_relevant(clips, excludes_own_subject=False).values()):
        advice = "add different images to each class, since copies of one image count as one recording"
    elif all(clip.label == clip.subject for clip in clips):
        advice = "to identify subjects, use --protocol leave-clip-out"
    else:
        advice = "give each object its own `subject`, or use --protocol leave-clip-out to let a subject find itself"
    as_one_class = [msgspec.structs.replace(clip, label="") for clip in clips]
    for name, ranked_count in count_relevant(as_one_class).items():
        if not ranked_count:
            raise InputError(f"{rule}, so {name!r} has nothing left to rank; {advice}")
    if clips and not any(count_relevant(clips).values()):
        raise InputError(f"{rule}, so no query has anything to find in its class; {advice}")


def split_notes(
    protocol: Protocol, splits: Sequence[Split], clips: Clips, blank: Collection[int], task: Task
) -> list[str]:
    """Return the sentences that a reader of the scores must know about the splits."""
    notes = []
    if unmatched := labels_missing_from_gallery(splits, clips, blank, retrieval=protocol.retrieval):
        names, noun = abbreviated_list(natsorted(unmatched)), "images" if TASKS[task].still else "clips"
        if protocol.retrieval:
            notes.append(f"Some queries have no {noun} of their class to find, so they can never be right ({names}).")
        else:
            notes.append(f"Some test {noun} are of a class with no training {noun}, and can never be right ({names}).")
    if protocol.notes:
        notes.extend(protocol.notes(clips, splits, task))
    return notes


def labels_missing_from_gallery(
    splits: Sequence[Split], clips: Clips, blank: Collection[int], *, retrieval: bool
) -> set[str]:
    """Return the labels of the probes whose gallery has no usable clip of their class."""
    if retrieval:
        usable = [clip for position, clip in enumerate(clips) if position not in blank]
        relevant_counts = count_relevant(usable)
        return {clip.label for clip in usable if not relevant_counts[clip.name]}
    counter, missing = GalleryClassCounter(clips, blank), set()
    for split in splits:
        probe_codes = counter.label_codes[list(split.probe)]
        missing.update(counter.labels[probe_codes[counter.count(split.gallery)[probe_codes] == 0]].tolist())
    return missing


def fingerprint_splits(splits: Sequence[Split], *, excludes_own_subject: bool = False) -> str:
    """Return a digest of which clips each split trains on and tests on, whatever the splits are called.

    Results store it, so it must never change. Only results with equal fingerprints share a table.
    """
    encoders: dict[int, Callable[[Sequence[int]], object]] = {}
    digests = []
    for split in splits:
        gallery: object = split.gallery
        if isinstance(gallery, AllClipsExcept) and is_leave_out(split):
            if gallery.clip_count not in encoders:
                encoders[gallery.clip_count] = remaining_positions_encoder(gallery.clip_count, len(splits))
            training = encoders[gallery.clip_count](gallery.excluded)
            digests.append(cache.digest_key(training, training, sorted(split.probe)))
        else:
            digests.append(cache.digest_key(sorted(split.fit), sorted(split.gallery), sorted(split.probe)))
    if excludes_own_subject:
        digests.append("excludes own subject")
    return cache.digest_key(sorted(digests))[:16]


def remaining_positions_encoder(clip_count: int, split_count: int) -> Callable[[Sequence[int]], object]:
    """Return a function from excluded positions to the JSON list of all the others, cut from one prepared text."""
    if clip_count * split_count > MAX_FINGERPRINTED_POSITIONS:
        return lambda excluded: {"clips": clip_count, "except": excluded}
    items = [b"%d," % position for position in range(clip_count)]
    text, offsets = b"".join(items), [0, *itertools.accumulate(map(len, items))]

    def encode(excluded: Sequence[int]) -> object:
        gaps = itertools.pairwise([-1, *excluded, clip_count])
        kept = b"".join(text[offsets[after + 1] : offsets[before]] for after, before in gaps)
        return msgspec.Raw(b"[%b]" % kept[:-1])

    return encode
