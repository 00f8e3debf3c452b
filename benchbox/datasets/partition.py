"""OpenGait's partition files, which list the people to train on and to test on."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec
from natsort import natsorted

from benchbox.core import csv_file, files
from benchbox.core.clips import Clip, Dataset, Role
from benchbox.core.errors import InputError, abbreviated_list


class Partition(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    train: frozenset[str] = msgspec.field(name="TRAIN_SET")
    test: frozenset[str] = msgspec.field(name="TEST_SET")


def read_partition(path: Path, people: set[str]) -> Partition:
    """The partition, for data with these people."""
    try:
        partition = msgspec.json.decode(
            files.read_user_text(path, "partition file", csv_file.MAX_BYTES), type=Partition
        )
    except msgspec.DecodeError as error:
        raise InputError(
            f"{path}: expected only TRAIN_SET and TEST_SET, each a list of names as text ({error})"
        ) from None
    if both := partition.train & partition.test:
        raise InputError(f"{path} has people in both TRAIN_SET and TEST_SET ({abbreviated_list(natsorted(both))})")
    if not partition.test & people:
        raise InputError(
            f"{path}: nobody in TEST_SET is in the data, whose people are {abbreviated_list(natsorted(people))}"
        )
    return partition


def partitioned(path: Path, dataset: Dataset, enrolled: Callable[[Clip], bool]) -> Dataset:
    """The dataset with the partition's people alone, in roles. Of the test set, `enrolled` clips are the gallery."""
    people = {clip.subject for clip in dataset.clips}
    partition = read_partition(path, people)
    listed = partition.train | partition.test

    def cast(clip: Clip) -> Clip:
        role: Role = "gallery" if enrolled(clip) else "probe"
        return replace(clip, role="fit" if clip.subject in partition.train else role)

    notes = list(dataset.notes)
    if unlisted := people - listed:
        notes.append(
            f"People left out, as the partition does not list them: "
            f"{len(unlisted):,} ({abbreviated_list(natsorted(unlisted))})."
        )
    if lacking := listed - people:
        notes.append(
            f"People of the partition who are not in the data: "
            f"{len(lacking):,} ({abbreviated_list(natsorted(lacking))})."
        )
    clips = [cast(clip) for clip in dataset.clips if clip.subject in listed]
    absent = [cast(clip) for clip in dataset.absent if clip.subject in listed]
    return replace(dataset, clips=clips, absent=absent, notes=notes)
