"""From a dataset's loader to the clips of a run: selected, stored, ordered and fingerprinted."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Any, get_args

from natsort import natsorted

from benchbox.core import terminal
from benchbox.core.clips import METADATA_KEYS, Clip, ClipInfo, Dataset, Role
from benchbox.core.components import Loader
from benchbox.core.errors import InputError, PluginError, abbreviated_list, blame_plugin, unknown_name_error
from benchbox.core.grouping import connected_components
from benchbox.core.tasks import TASKS
from benchbox.datasets import copies, direction, store, where
from benchbox.datasets.builtin.cards import dataset_cards
from benchbox.datasets.store import StoredClip
from benchbox.registry.choosing import positional_arguments, resolve_single_choice
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice
from benchbox.results.schema import DatasetInfo
from benchbox.runtime import cache

FACTS = attrgetter(*METADATA_KEYS)


@dataclass(frozen=True, eq=False)
class LoadedDataset:
    """A dataset ready to run on. `masks[i]()` loads the masks of `clips[i]`."""

    info: DatasetInfo
    clips: list[ClipInfo]
    masks: list[StoredClip]
    notes: list[str]
    seconds: float
    all_names: frozenset[str] = frozenset()
    """Of the dataset's clips, selected or not."""
    protocol: str = ""
    """The SPEC of the usual one."""

    @property
    def has_labels(self) -> bool:
        """Whether every clip has a label. A clip without one has the empty label."""
        return all(clip.label for clip in self.clips)

    @property
    def blank(self) -> set[int]:
        """The positions of the clips without a silhouette."""
        return {position for position, masks in enumerate(self.masks) if not masks.usable}


def default_data_folder(name: str) -> Path:
    """Where a dataset is looked for without `--data`."""
    return Path(os.environ.get("BENCHBOX_DATA") or "datasets") / name


def load_dataset(
    dataset: Any,
    data: str | Path | None = None,
    conditions: Sequence[str] = (),
    registry: Registry | None = None,
    *,
    require_labels: bool = True,
) -> LoadedDataset:
    """Load the dataset that a SPEC, a choice or an object stands for."""
    start = time.perf_counter()
    loader = dataset if isinstance(dataset, Choice) else resolve_single_choice(Loader, dataset, registry or Registry())
    selection = [where.parse(text) for text in conditions]
    meets_conditions = where.selecting(selection)

    def kept(clip: Clip) -> bool:
        if require_labels and clip.label == "":
            raise InputError(f"{clip.name} has no label")
        return meets_conditions(clip)

    whole = read(loader, data, kept)
    for condition in selection:
        condition.check([*whole.clips, *whole.absent])
    selected = list(filter(kept, whole.clips))
    task = TASKS[whole.task]
    noun = "shapes" if task.still else "clips"
    if not selected:
        raise InputError(f"--where {' '.join(conditions)} leaves no {noun}" if selection else f"{loader} has no {noun}")
    [(name, count)] = Counter(clip.name for clip in selected).most_common(1)
    if count > 1:
        raise InputError(f"{loader} has {count} {noun} named {name!r}")
    selected, masks = in_order(
        selected, [decode(loader, clip) for clip in terminal.progress(selected, len(selected), "loading")]
    )
    if task.still:
        check_still(loader, selected, masks)
    originals = copies.group_copies([stored.poses for stored in masks])
    apart = range(len(masks)) if whole.keeps_copies else originals
    clips = [
        ClipInfo(str(clip.name), *facts(clip), recording, clip.role, stored.digest[:16])
        for clip, stored, recording in zip(selected, masks, recordings(selected, apart), strict=True)
    ]
    notes = list(whole.notes)
    sizes = Counter(originals)
    if copied := [clip.name for clip, original in zip(clips, originals, strict=True) if sizes[original] > 1]:
        treated = "are kept apart, as in the published benchmark" if whole.keeps_copies else "count as one recording"
        notes.append(f"{len(copied)} {noun} that are copies of each other {treated} ({abbreviated_list(copied)}).")
    directional = bool(whole.directional)
    in_doubt = whole.directional is None and not (task.identifies_people or task.still)
    if in_doubt and (opposed := direction.classes_with_opposite_directions([clip.label for clip in clips], masks)):
        directional = True
        notes.append(
            f"No clip is mirrored, since the class {opposed[0]} travels left and {opposed[1]} right. "
            "If that is by chance, use folder:directional=false."
        )
    info = DatasetInfo(
        name=loader.named.name,
        params=loader.named.params,
        fingerprint=fingerprint(clips),
        where=sorted(set(map(str, selection))),
        task=whole.task,
        directional=directional,
        synthetic=whole.synthetic,
        absent=[clip.name for clip in whole.absent if kept(clip)],
    )
    protocol = whole.protocol or task.protocol
    all_names = frozenset(str(clip.name) for clip in whole.clips)
    return LoadedDataset(info, clips, masks, notes, time.perf_counter() - start, all_names, protocol)


def in_order(clips: Sequence[Clip], masks: Sequence[StoredClip]) -> tuple[list[Clip], list[StoredClip]]:
    """By their facts in natural order, then by content, so that the order of files does not matter."""
    places = {fact: place for place, fact in enumerate(natsorted(sorted({f for clip in clips for f in facts(clip)})))}
    order = sorted(range(len(clips)), key=lambda n: (*map(places.get, facts(clips[n])), masks[n].digest, clips[n].name))
    return [clips[n] for n in order], [masks[n] for n in order]


def read(loader: Choice[Loader], data: str | Path | None, selected: where.ClipSelector) -> Dataset:
    name = loader.component.name
    path = Path(data).expanduser() if data else default_data_folder(name)
    arguments = [path, selected][: len(positional_arguments(loader.component.function))]
    if data and not arguments:
        raise InputError(f"{loader} reads no files; with --data, say which --dataset it holds")
    if arguments and not path.exists():
        getting = f", or see `benchbox data get {name}`" if name in dataset_cards() else ""
        hint = "" if data else f"; give --data PATH{getting}"
        raise InputError(f"{loader}: {path} does not exist{hint}")
    with blame_plugin(str(loader)):
        try:
            dataset = loader(*arguments)
        except OSError as error:
            raise InputError(str(error)) from None
        if not isinstance(dataset, Dataset):
            raise PluginError(f"expected a benchbox.Dataset, got {type(dataset).__name__}")
        dataset = replace(dataset, clips=list(dataset.clips))
        check_facts(dataset)
    return dataset


def check_facts(dataset: Dataset) -> None:
    if dataset.task not in TASKS:
        raise unknown_name_error("task", str(dataset.task), TASKS)
    for clip in dataset.clips:
        if clip.role not in get_args(Role):
            raise InputError(f"clip {clip.name}: {unknown_name_error('role', str(clip.role), get_args(Role))}")
        if bool(clip.role) != bool(dataset.clips[0].role):
            raise InputError(
                f"only one of the clips {dataset.clips[0].name} and {clip.name} has a role; give all or none"
            )
        if TASKS[dataset.task].identifies_people and str(clip.label) != str(clip.subject):
            raise InputError(f"clip {clip.name}: in gait the label must be the subject, not {clip.label!r}")


def check_still(loader: Choice[Loader], clips: Sequence[Clip], masks: Sequence[StoredClip]) -> None:
    for clip, stored in zip(clips, masks, strict=True):
        if stored.shape[0] != 1:
            raise InputError(f"{loader}: {clip.name} has {stored.shape[0]} frames, but a shape is one image, (1, H, W)")


def decode(loader: Choice[Loader], clip: Clip) -> StoredClip:
    with blame_plugin(f"{loader}, clip {clip.name}"):
        stored = store.ensure_stored(clip)
    return replace(stored, breaks=tuple(clip.breaks)) if clip.breaks else stored


def facts(clip: Clip | ClipInfo) -> tuple[str, str, str, str, str]:
    subject, label, view, condition, take = map(str, FACTS(clip))
    return subject, label, view, condition, take


def fingerprint(clips: Iterable[ClipInfo]) -> str:
    """Covers masks and metadata, and not the clips' names, which come from files."""
    return cache.digest_key(sorted((*facts(clip), clip.digest) for clip in clips))[:16]


def recordings(clips: Sequence[Clip], originals: Sequence[int]) -> list[int]:
    """Number the recordings: clips are joined by naming the same one, or by being copies."""
    return connected_components(
        [original, ("named", clip.recording)] if clip.recording else [original]
        for clip, original in zip(clips, originals, strict=True)
    )
