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
from benchbox.core.clips import KEYS, Clip, ClipInfo, Dataset, Role, Task
from benchbox.core.components import Loader
from benchbox.core.errors import InputError, PluginError, blame, unknown
from benchbox.core.grouping import linked
from benchbox.datasets import store, where
from benchbox.datasets.store import Stored
from benchbox.registry.choosing import choose_one, positional
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice
from benchbox.results.schema import DatasetInfo
from benchbox.runtime import cache
from benchbox.runtime.provenance import is_built_in

FACTS = attrgetter(*KEYS)


@dataclass(frozen=True, eq=False)
class Data:
    """A dataset ready to run on. `masks[i]()` loads the masks of `clips[i]`."""

    info: DatasetInfo
    clips: list[ClipInfo]
    masks: list[Stored]
    notes: list[str]
    seconds: float


def home(name: str) -> Path:
    """Where a dataset is looked for without `--data`."""
    return Path(os.environ.get("BENCHBOX_DATA") or "datasets") / name


def load(
    dataset: Any, data: str | Path | None = None, conditions: Sequence[str] = (), registry: Registry | None = None
) -> Data:
    """Load the dataset that a SPEC, a choice or an object stands for."""
    start = time.perf_counter()
    loader = dataset if isinstance(dataset, Choice) else choose_one(Loader, dataset, registry or Registry())
    tests = [where.parse(text) for text in conditions]
    whole = read(loader, data)
    for test in tests:
        test.check([*whole.clips, *whole.absent])
    selected = [clip for clip in whole.clips if all(test.holds(clip) for test in tests)]
    if not selected:
        raise InputError(f"--where {' '.join(conditions)} leaves no clips" if tests else f"{loader} has no clips")
    for name, count in Counter(clip.name for clip in selected).most_common(1):
        if count > 1:
            raise InputError(f"{loader} has {count} clips named {name!r}")
    pairs = [(clip, decode(loader, clip)) for clip in terminal.progress(selected, len(selected), "loading")]
    values = sorted({fact for clip in selected for fact in facts(clip)})
    order = {value: place for place, value in enumerate(natsorted(values))}
    pairs.sort(key=lambda pair: (*map(order.get, facts(pair[0])), pair[1].digest, pair[0].name))
    clips = [
        ClipInfo(str(clip.name), *facts(clip), recording, clip.role, masks.digest[:16])
        for (clip, masks), recording in zip(pairs, recordings(pairs), strict=True)
    ]
    absent = [clip.name for clip in whole.absent if all(test.holds(clip) for test in tests)]
    name, params = loader.named.name, loader.named.params
    selection = sorted(set(map(str, tests)))
    info = DatasetInfo(
        name, params, fingerprint(clips), selection, whole.task, whole.directional, whole.synthetic, absent
    )
    return Data(info, clips, [masks for _, masks in pairs], list(whole.notes), time.perf_counter() - start)


def read(loader: Choice[Loader], data: str | Path | None) -> Dataset:
    name = loader.component.name
    arguments = [Path(data).expanduser() if data else home(name)] if positional(loader.component.function) else []
    if data and not arguments:
        raise InputError(f"{loader} reads no files; with --data, say which --dataset it holds")
    if arguments and not arguments[0].exists():
        getting = f", or see `benchbox data get {name}`" if is_built_in(loader.component.function) else ""
        hint = "" if data else f"; give --data PATH{getting}"
        raise InputError(f"{loader}: {arguments[0]} does not exist{hint}")
    with blame(str(loader)):
        try:
            dataset = loader(*arguments)
        except OSError as error:
            if is_built_in(loader.component.function):
                raise InputError(str(error)) from None
            raise
        if not isinstance(dataset, Dataset):
            raise PluginError(f"expected a benchbox.Dataset, got {type(dataset).__name__}")
        dataset = replace(dataset, clips=list(dataset.clips))
        check_facts(dataset)
    return dataset


def check_facts(dataset: Dataset) -> None:
    if dataset.task not in get_args(Task):
        raise unknown("task", str(dataset.task), get_args(Task))
    for clip in dataset.clips:
        if clip.role not in get_args(Role):
            raise InputError(f"clip {clip.name}: {unknown('role', str(clip.role), get_args(Role))}")
        if bool(clip.role) != bool(dataset.clips[0].role):
            raise InputError(
                f"only one of the clips {dataset.clips[0].name} and {clip.name} has a role; give all or none"
            )
        if dataset.task == "gait" and str(clip.label) != str(clip.subject):
            raise InputError(f"clip {clip.name}: in gait the label must be the subject, not {clip.label!r}")


def decode(loader: Choice[Loader], clip: Clip) -> Stored:
    with blame(f"{loader}, clip {clip.name}"):
        return store.stored(clip)


def facts(clip: Clip | ClipInfo) -> tuple[str, str, str, str, str]:
    subject, label, view, condition, take = map(str, FACTS(clip))
    return subject, label, view, condition, take


def fingerprint(clips: Iterable[ClipInfo]) -> str:
    """Covers masks and metadata, and not the clips' names, which come from files."""
    return cache.key(sorted((*facts(clip), clip.digest) for clip in clips))[:16]


def recordings(pairs: Sequence[tuple[Clip, Stored]]) -> list[int]:
    """Number the recordings: clips are joined by naming the same one, or by having the same silhouettes."""
    return linked(
        [("name", clip.recording)] * bool(clip.recording) + [("masks", masks.likeness)] * (masks.usable > 0)
        for clip, masks in pairs
    )
