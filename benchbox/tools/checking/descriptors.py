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
from benchbox.extraction.describing import Described, Recipe, describe
from benchbox.extraction.rows import resample
from benchbox.extraction.windows import CLIP
from benchbox.registry.choosing import choose_one
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice
from benchbox.runtime import pickling, processes
from benchbox.tools.checking.shapes import degenerate, figure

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
        self.recipe, self.registry = Recipe(descriptor, (), Choice(CLIP, {}), 0), registry
        self.clips = [(f"synthetic {action}", store.put(figure(action))) for action in ACTIONS]
        self.untouched = b""
        with suppress(pickling.UnsendableError):
            self.untouched = pickling.pickled(partial(describe, self.recipe))

    @cached_property
    def usual(self) -> list[Described]:
        return [describe(self.recipe, clip) for clip in self.clips]

    def checks(self) -> dict[str, Callable[[], object]]:
        return {
            "finite": lambda: self.usual,
            "deterministic": self.deterministic,
            "no state between calls": self.stateless,
            "constant length": self.constant_length,
            "degenerate shapes": lambda: self.keeps_length(dict(degenerate())),
        }

    def deterministic(self) -> None:
        for clip in self.clips:
            *_, first, second = (describe(self.recipe, clip).values for _ in range(3))
            if not np.array_equal(first, second):
                raise PluginError(f"the same masks ({clip[0]}) gave different features twice in a row")

    def stateless(self) -> None:
        """In the opposite order, and in a new process if possible, which also shows what a first call leaves behind."""
        backwards = self.clips[::-1]
        try:
            again = list(processes.on_processes(self.untouched, backwards, 1))
        except pickling.UnsendableError:
            again = [describe(self.recipe, clip) for clip in backwards]
        for (name, _), before, after in zip(self.clips, self.usual, again[::-1], strict=True):
            if not before.agrees_with(after):
                raise PluginError(f"the features of {name} depend on the process, or on what was described before")

    def constant_length(self) -> None:
        others = {"a smaller person": figure("jack", height=64), "a larger person": figure("jack", height=288)}
        self.keeps_length(others | {"a longer window": figure("walk", 30)} | {n: load() for n, load in self.clips})

    def keeps_length(self, clips: dict[str, Masks]) -> None:
        usual = self.usual[0].values.shape[1]
        for name, masks in clips.items():
            if (length := describe(self.recipe, (name, store.put(masks))).values.shape[1]) != usual:
                raise PluginError(f"{name} gave {length} features, and {self.clips[0][0]} gave {usual}")

    def sensitivity(self) -> dict[str, float]:
        """The median distance that each change moves the features, over the median distance between actions."""

        def apart(a: Array, b: Array) -> float:
            return float(np.linalg.norm(resample(a, 12).astype(float) - resample(b, 12)))

        shifted = [(name, store.put(np.pad(load(), ((0, 0), (7, 0), (13, 0))))) for name, load in self.clips]
        changed = {"translation": [describe(self.recipe, clip) for clip in shifted]}
        for change, spec in CHANGES.items():
            recipe = replace(self.recipe, filters=(choose_one(Filter, spec, self.registry),))
            changed[change] = [describe(recipe, clip) for clip in self.clips]
        unit = statistics.median(apart(a.values, b.values) for a, b in itertools.combinations(self.usual, 2)) or 1
        return {
            change: statistics.median(apart(a.values, b.values) for a, b in zip(self.usual, after, strict=True)) / unit
            for change, after in changed.items()
        }

    def seconds_per_frame(self) -> float:
        return statistics.median(describe(self.recipe, clip).seconds_per_frame or 0 for clip in self.clips)
