"""From a dataset's loader to the clips of a run: selected, stored, sorted and fingerprinted."""

import os
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from benchbox.datasets import caveats, copies, direction, store, where
from benchbox.datasets.builtin.cards import dataset_cards
from benchbox.datasets.store import StoredClip
from benchbox.registry.choosing import positional_arguments, resolve_single_choice
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice
from benchbox.results.schema import DatasetInfo
from benchbox.runtime import cache

MAX_SHAPES = 200_000
GET_METADATA = attrgetter(*METADATA_KEYS)
HOW_TO_LABEL = (
    "Arrange clips as SUBJECT/LABEL/CLIP and shapes as CLASS/IMAGE (folder:task=shape), describe their names with "
    "folder:pattern, or list them in a CSV file. Give such a list to --data, or as folder:labels=FILE, and name its "
    "columns with label_column=NAME and subject_column=NAME. `benchbox features` and `data show` need no labels"
)


@dataclass(frozen=True, eq=False)
class LoadedDataset:
    """A dataset that is ready to run on. `masks[i]()` loads the masks of `clips[i]`."""

    info: DatasetInfo
    clips: list[ClipInfo]
    masks: list[StoredClip]
    notes: list[str]
    seconds: float
    """How long loading took."""
    all_names: frozenset[str] = frozenset()
    """The names of all the dataset's clips, whether or not `--where` selects them."""
    protocol: str = ""
    """The SPEC of the dataset's default protocol."""
    read_parameters: Mapping[str, Any] = field(default_factory=dict)
    """The parameters, other than defaults, that decided how pixels became masks."""

    @property
    def has_labels(self) -> bool:
        """Whether every clip has a label. A clip without one has the empty label."""
        return all(clip.label for clip in self.clips)

    @property
    def blank(self) -> set[int]:
        """The positions of the clips without a silhouette."""
        return {position for position, masks in enumerate(self.masks) if not masks.usable}


def default_data_folder(name: str) -> Path:
    """Return the folder in which a dataset is looked for without `--data`."""
    return Path(os.environ.get("BENCHBOX_DATA") or "datasets") / name


def load_dataset(
    dataset: Any,
    data: str | Path | None = None,
    conditions: Sequence[str] = (),
    registry: Registry | None = None,
    *,
    require_labels: bool = True,
) -> LoadedDataset:
    """Load the dataset that a SPEC, a choice or an object stands for, and keep the clips that meet the conditions."""
    start_time = time.perf_counter()
    loader = dataset if isinstance(dataset, Choice) else resolve_single_choice(Loader, dataset, registry or Registry())
    parsed_conditions = [where.parse_where_condition(text) for text in conditions]

    def is_selected(clip: Clip) -> bool:
        # Loaders ask this before they decode a clip, so data without labels is refused at once.
        if require_labels and clip.label == "":
            raise InputError(f"{clip.name} has no label, and this command needs labels. {HOW_TO_LABEL}")
        return all(condition.is_met_by(clip) for condition in parsed_conditions)

    full_dataset = call_loader(loader, data, is_selected)
    task = TASKS[full_dataset.task]
    noun = "shapes" if task.still else "clips"
    for condition in parsed_conditions:
        condition.require_known_values([*full_dataset.clips, *full_dataset.absent])
    selected = list(filter(is_selected, full_dataset.clips))
    if not selected:
        cause = f"--where {' '.join(conditions)} leaves" if conditions else f"{loader} has"
        raise InputError(f"{cause} no {noun}")
    [(name, count)] = Counter(clip.name for clip in selected).most_common(1)
    if count > 1:
        raise InputError(f"{loader} has {count} {noun} named {name!r}")
    if task.still:
        check_shape_count(len(selected))

    masks = [store_clip(loader, clip) for clip in terminal.progress(selected, len(selected), "loading")]
    selected, masks = sort_by_metadata_and_content(selected, masks)
    if task.still:
        require_single_frames(loader, selected, masks)
    copy_groups = copies.group_copies([stored.poses for stored in masks])
    recordings = number_recordings(selected, None if full_dataset.keeps_copies else copy_groups)
    clips = [
        ClipInfo(str(clip.name), *metadata_values(clip), recording, clip.role, stored.digest[:16])
        for clip, stored, recording in zip(selected, masks, recordings, strict=True)
    ]
    is_directional, direction_notes = decide_if_directional(full_dataset, clips, masks)
    info = DatasetInfo(
        name=loader.record.name,
        params=loader.record.params,
        fingerprint=dataset_fingerprint(clips),
        where=sorted(set(map(str, parsed_conditions))),
        task=full_dataset.task,
        directional=is_directional,
        synthetic=full_dataset.synthetic,
        absent=[clip.name for clip in full_dataset.absent if is_selected(clip)],
    )
    return LoadedDataset(
        info,
        clips,
        masks,
        notes=[
            *full_dataset.notes,
            *caveats.mask_origin_notes([clip.name for clip in clips], masks),
            *copy_notes(full_dataset, clips, copy_groups),
            *direction_notes,
        ],
        seconds=time.perf_counter() - start_time,
        all_names=frozenset(str(clip.name) for clip in full_dataset.clips),
        protocol=full_dataset.protocol or task.protocol,
        read_parameters=full_dataset.read_parameters,
    )


def call_loader(loader: Choice[Loader], data: str | Path | None, is_selected: where.ClipSelector) -> Dataset:
    """Call the loader with as many of the path and the selector as it takes, and check what it returns."""
    name = loader.component.name
    path = Path(data).expanduser() if data else default_data_folder(name)
    arguments = [path, is_selected][: len(positional_arguments(loader.component.function))]
    if data and not arguments:
        raise InputError(f"{loader} reads no files; with --data, say which --dataset it holds, such as folder")
    if arguments and not path.exists():
        download_hint = f", or see `benchbox data get {name}`" if name in dataset_cards() else ""
        hint = "" if data else f"; give --data PATH{download_hint}"
        raise InputError(f"{loader}: {path} does not exist{hint}")
    with blame_plugin(str(loader)):
        try:
            dataset = loader(*arguments)
        except OSError as error:
            raise InputError(str(error)) from None
        if not isinstance(dataset, Dataset):
            raise PluginError(f"expected a benchbox.Dataset, got {type(dataset).__name__}")
        dataset = replace(dataset, clips=list(dataset.clips))
        validate_task_and_roles(dataset)
    return dataset


def validate_task_and_roles(dataset: Dataset) -> None:
    if dataset.task not in TASKS:
        raise unknown_name_error("task", str(dataset.task), TASKS)
    known_roles = get_args(Role)
    for clip in dataset.clips:
        if clip.role not in known_roles:
            raise InputError(f"clip {clip.name}: {unknown_name_error('role', str(clip.role), known_roles)}")
        if bool(clip.role) != bool(dataset.clips[0].role):
            raise InputError(
                f"only one of the clips {dataset.clips[0].name} and {clip.name} has a role; give all or none"
            )
        if TASKS[dataset.task].identifies_people and str(clip.label) not in (str(clip.subject), ""):
            raise InputError(f"clip {clip.name}: in gait the label must be the subject, not {clip.label!r}")


def check_shape_count(count: int) -> None:
    """Refuse more still shapes than a run can hold. Call it before the shapes are decoded."""
    if count > MAX_SHAPES:
        raise InputError(
            f"the data has at least {count:,} shapes, which is over the limit of {MAX_SHAPES:,}; give --data a part "
            "of it, or choose some of an annotation file's classes with --where label=A,B"
        )


def store_clip(loader: Choice[Loader], clip: Clip) -> StoredClip:
    """Return the clip's masks in the store. If its `load` fails, the error names the loader and the clip."""
    with blame_plugin(f"{loader}, clip {clip.name}"):
        stored = store.ensure_stored(clip)
    return replace(stored, breaks=tuple(clip.breaks)) if clip.breaks else stored


def sort_by_metadata_and_content(
    clips: Sequence[Clip], masks: Sequence[StoredClip]
) -> tuple[list[Clip], list[StoredClip]]:
    """Sort both lists alike, so that the order of files does not matter. Metadata sorts naturally: p2 before p10."""
    metadata = list(map(metadata_values, clips))
    distinct_values = natsorted(sorted({value for values in metadata for value in values}))
    rank_of_value = {value: rank for rank, value in enumerate(distinct_values)}

    def sort_key(position: int) -> tuple[Any, ...]:
        return *map(rank_of_value.get, metadata[position]), masks[position].digest, clips[position].name

    order = sorted(range(len(clips)), key=sort_key)
    return [clips[position] for position in order], [masks[position] for position in order]


def require_single_frames(loader: Choice[Loader], clips: Sequence[Clip], masks: Sequence[StoredClip]) -> None:
    for clip, stored in zip(clips, masks, strict=True):
        if stored.shape[0] != 1:
            raise InputError(f"{loader}: {clip.name} has {stored.shape[0]} frames, but a shape is one image, (1, H, W)")


def number_recordings(clips: Sequence[Clip], copy_groups: Sequence[int] | None) -> list[int]:
    """Return each clip's recording. Clips share one if they name the same one, or if groups join them."""

    def links(position: int, clip: Clip) -> list[Hashable]:
        keys: list[Hashable] = [("named", clip.recording)] if clip.recording else []
        if copy_groups is not None:
            keys.append(copy_groups[position])
            if original := copies.roboflow_original(str(clip.name)):
                keys.append(("augmented", clip.label, original))
        return keys

    return connected_components(links(position, clip) for position, clip in enumerate(clips))


def copy_notes(dataset: Dataset, clips: Sequence[ClipInfo], copy_groups: Sequence[int]) -> list[str]:
    group_sizes = Counter(copy_groups)
    names = [clip.name for clip, group in zip(clips, copy_groups, strict=True) if group_sizes[group] > 1]
    if not names:
        return []
    noun = "shapes" if TASKS[dataset.task].still else "clips"
    treatment = "are kept apart, as in the published benchmark" if dataset.keeps_copies else "count as one recording"
    return [f"{len(names)} {noun} that are copies of each other {treatment} ({abbreviated_list(names)})."]


def decide_if_directional(
    dataset: Dataset, clips: Sequence[ClipInfo], masks: Sequence[StoredClip]
) -> tuple[bool, list[str]]:
    """Return whether the direction of travel tells classes apart, and a note if that had to be measured."""
    task = TASKS[dataset.task]
    if dataset.directional is not None or task.identifies_people or task.still:
        return bool(dataset.directional), []
    opposite_classes = direction.classes_with_opposite_directions([clip.label for clip in clips], masks)
    if not opposite_classes:
        return False, []
    leftward, rightward = opposite_classes
    return True, [
        f"No clip is mirrored, since the class {leftward} travels left and {rightward} right. "
        "If that is by chance, use folder:directional=false."
    ]


def metadata_values(clip: Clip | ClipInfo) -> tuple[str, str, str, str, str]:
    """Return the clip's subject, label, view, condition and take as text."""
    subject, label, view, condition, take = map(str, GET_METADATA(clip))
    return subject, label, view, condition, take


def dataset_fingerprint(clips: Iterable[ClipInfo]) -> str:
    """Return a digest of the clips' masks and metadata. It does not cover their names, which come from files."""
    return cache.digest_key(sorted((*metadata_values(clip), clip.digest) for clip in clips))[:16]
