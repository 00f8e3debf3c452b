"""The checks on a descriptor, and its measured sensitivity."""

import itertools
import statistics
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from benchbox.core.arrays import Array, Masks
from benchbox.core.components import Descriptor, Filter
from benchbox.core.errors import PluginError
from benchbox.datasets import store
from benchbox.datasets.store import StoredClip
from benchbox.extraction.clip_features import ClipFeatures, FeatureRecipe, describe_clip
from benchbox.extraction.rows import resample
from benchbox.extraction.windows import CLIP
from benchbox.plugin_checks.shapes import degenerate, figure
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice
from benchbox.runtime import pickling, processes

ACTIONS = ("walk", "jack", "bend", "run", "wave1", "skip")
CHANGES = {
    "scale by 1.5": "rescale:level=1.5",
    "mirroring": "mirror",
    "rotation by 10 degrees": "rotate:level=10",
    "noise on 1% of the box": "noise:level=1",
}


class Trial:
    """A descriptor alone, without its default filters and transforms, on windows of the synthetic mannequin."""

    def __init__(self, descriptor: Choice[Descriptor], registry: Registry) -> None:
        self.recipe, self.registry = FeatureRecipe(descriptor, (), Choice(CLIP, {}), 0), registry
        self.clips = [(f"synthetic {action}", store.store_masks(figure(action))) for action in ACTIONS]
        self.untouched = b""
        with suppress(pickling.UnsendableError):
            self.untouched = pickling.pickle_with_plugins(partial(describe_clip, self.recipe))

    @cached_property
    def usual(self) -> list[ClipFeatures]:
        return [describe_clip(self.recipe, clip) for clip in self.clips]

    def checks(self) -> dict[str, Callable[[], object]]:
        return {
            "finite": lambda: self.usual,
            "tells shapes apart": self.informative,
            "deterministic": self.deterministic,
            "no state between calls": self.stateless,
            "constant length": self.constant_length,
            "degenerate shapes": lambda: self.keeps_length(dict(degenerate())),
        }

    def informative(self) -> None:
        first, *others = self.usual
        if all(np.array_equal(first.values, other.values) for other in others):
            raise PluginError(f"it gives the same features for all of {', '.join(ACTIONS)}")

    def afresh(self, clips: list[tuple[str, StoredClip]]) -> list[ClipFeatures]:
        """In a new process if possible, which has nothing that an earlier call left behind."""
        try:
            return list(processes.on_processes(self.untouched, clips, 1))
        except pickling.UnsendableError:
            return [describe_clip(self.recipe, clip) for clip in clips]

    @cached_property
    def random(self) -> bool:
        """Whether two new processes disagree. Calls that differ within one process may show state instead."""
        if all(
            before.agrees_with(describe_clip(self.recipe, c)) for before, c in zip(self.usual, self.clips, strict=True)
        ):
            return False
        return not self.afresh(self.clips[:1])[0].agrees_with(self.afresh(self.clips[:1])[0])

    def deterministic(self) -> None:
        if self.random:
            raise PluginError("the same masks gave different features in two new processes; seed what is random")

    def stateless(self) -> None:
        if self.random:
            return
        backwards = self.afresh(self.clips[::-1])[::-1]
        for clip, before, after in zip(self.clips, self.usual, backwards, strict=True):
            if not (before.agrees_with(after) and before.agrees_with(describe_clip(self.recipe, clip))):
                raise PluginError(f"the features of {clip[0]} depend on the process, or on what was described before")

    def constant_length(self) -> None:
        others = {"a smaller person": figure("jack", height=64), "a larger person": figure("jack", height=288)}
        self.keeps_length(others | {"a longer window": figure("walk", 30)} | {n: load() for n, load in self.clips})

    def keeps_length(self, clips: dict[str, Masks]) -> None:
        usual = self.usual[0].values.shape[1]
        for name, masks in clips.items():
            if (length := describe_clip(self.recipe, (name, store.store_masks(masks))).values.shape[1]) != usual:
                raise PluginError(f"{name} gave {length} features, and {self.clips[0][0]} gave {usual}")

    def sensitivity(self) -> dict[str, float]:
        """The median distance that each change moves the features, over the median distance between actions."""

        def apart(a: Array, b: Array) -> float:
            if self.recipe.descriptor.component.unordered:
                return float(np.linalg.norm(np.concatenate([a.mean(0) - b.mean(0), a.std(0) - b.std(0)])))
            return float(np.linalg.norm(resample(a, 12).astype(float) - resample(b, 12)))

        shifted = [(name, store.store_masks(np.pad(load(), ((0, 0), (7, 0), (13, 0))))) for name, load in self.clips]
        changed = {"translation": [describe_clip(self.recipe, clip) for clip in shifted]}
        for change, spec in CHANGES.items():
            recipe = replace(self.recipe, filters=(resolve_single_choice(Filter, spec, self.registry),))
            changed[change] = [describe_clip(recipe, clip) for clip in self.clips]
        unit = statistics.median(apart(a.values, b.values) for a, b in itertools.combinations(self.usual, 2)) or 1
        return {
            change: statistics.median(apart(a.values, b.values) for a, b in zip(self.usual, after, strict=True)) / unit
            for change, after in changed.items()
        }

    def seconds_per_frame(self) -> float:
        return statistics.median(describe_clip(self.recipe, clip).seconds_per_frame for clip in self.clips)
