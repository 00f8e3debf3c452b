"""OpenGait's partition files, which list the people to train on and to test on, and may list the probe clips."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

import msgspec
from natsort import natsorted

from benchbox.core import csv_file, files
from benchbox.core.clips import Clip, ClipInfo, Dataset
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.datasets.formats import names

PROBE_SET_PROTOCOL = "probe-gallery"


class Partition(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    train: frozenset[str] = msgspec.field(name="TRAIN_SET")
    test: frozenset[str] = msgspec.field(name="TEST_SET")
    probes: frozenset[str] | None = msgspec.field(name="PROBE_SET", default=None)
    """The probe clips, as `opengait_name` spells them. All other clips of the test set are the gallery."""

    def is_probe(self, clip: Clip | ClipInfo) -> bool:
        """Whether the `PROBE_SET` lists the clip."""
        return opengait_name(clip.name) in (self.probes or ())

    def require_test_subjects(self, subjects: Collection[str]) -> None:
        """Raise an `InputError` unless someone of the test set is among the data's subjects."""
        if self.test.isdisjoint(subjects):
            people = abbreviated_list(natsorted(subjects))
            raise InputError(f"nobody in TEST_SET of the partition is in the data, whose people are {people}")


def opengait_name(clip_name: str) -> str:
    """Join a clip's three folders as OpenGait does: `0002/camid33_videoid2/seq0` is `0002-camid33_videoid2-seq0`."""
    levels = names.clip_name_of(clip_name).split("/")
    if len(levels) > 3 and levels[-1] == levels[-2]:  # The file seq0/seq0.pkl.
        levels.pop()
    return "-".join(levels[-3:])


def parse_partition(path: Path) -> Partition:
    """Read a partition file, and check that it does not contradict itself."""
    text = files.read_user_text(path, "partition file", csv_file.MAX_BYTES)
    try:
        partition = msgspec.json.decode(text, type=Partition)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{path}: expected TRAIN_SET, TEST_SET and optionally PROBE_SET, each a list of names as text ({error})"
        ) from None
    if in_both := partition.train & partition.test:
        raise InputError(f"{path} has people in both TRAIN_SET and TEST_SET ({abbreviated_list(natsorted(in_both))})")
    if partition.probes is not None and not partition.probes:
        raise InputError(f"{path}: PROBE_SET is empty; list the probe clips, or remove it")
    return partition


def read_partition(path: Path, subjects: Collection[str]) -> Partition:
    """Read a partition file for data that has these subjects."""
    partition = parse_partition(path)
    partition.require_test_subjects(subjects)
    return partition


def assign_roles(dataset: Dataset, partition: Partition, is_gallery: Callable[[Clip], bool]) -> Dataset:
    """Keep the partition's people, and make each clip one to fit on, a gallery clip or a probe.

    `is_gallery` divides the test set's clips if the partition has no `PROBE_SET`.
    """
    subjects = {clip.subject for clip in dataset.clips}
    partition.require_test_subjects(subjects)
    listed_subjects = partition.train | partition.test

    def with_role(clip: Clip) -> Clip:
        if partition.probes:
            # Gait3D numbers the walks of each camera separately, so equal takes are not one recording.
            clip = replace(clip, recording="")
        if clip.subject in partition.train:
            return replace(clip, role="fit")
        is_probe = partition.is_probe(clip) if partition.probes else not is_gallery(clip)
        return replace(clip, role="probe" if is_probe else "gallery")

    clips = [with_role(clip) for clip in dataset.clips if clip.subject in listed_subjects]
    absent = [with_role(clip) for clip in dataset.absent if clip.subject in listed_subjects]
    missing_probes = (partition.probes or frozenset()) - {opengait_name(c.name) for c in clips if c.role == "probe"}
    if partition.probes and missing_probes == partition.probes:
        example = next(clip.name for clip in clips if clip.role != "fit")
        raise InputError(
            f"no clip of TEST_SET is in the partition's PROBE_SET, which has names such as {min(partition.probes)}; "
            f"the clip {example} would be listed as {opengait_name(example)}"
        )
    differences = {
        "People who were left out because the partition does not list them": subjects - listed_subjects,
        "People of the partition who are not in the data": listed_subjects - subjects,
        "Probes of the partition that are not among the test set's clips": missing_probes,
    }
    notes = [
        f"{what}: {len(items):,} ({abbreviated_list(natsorted(items))})."
        for what, items in differences.items()
        if items
    ]
    protocol = PROBE_SET_PROTOCOL if partition.probes else dataset.protocol
    return replace(dataset, clips=clips, absent=absent, notes=[*dataset.notes, *notes], protocol=protocol)
