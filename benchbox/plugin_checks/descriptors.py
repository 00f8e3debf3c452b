"""The checks on a descriptor, and the measurement of its sensitivity."""

import itertools
import statistics
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from benchbox.core.arrays import Masks
from benchbox.core.components import Descriptor, Filter
from benchbox.core.errors import PluginError, abbreviated_list, blame_plugin
from benchbox.datasets import store
from benchbox.extraction.clip_features import ClipFeatures, FeatureRecipe, NamedClip, describe_clip, describe_clips
from benchbox.extraction.extractor import BATCH_TOLERANCE
from benchbox.extraction.rows import resample
from benchbox.extraction.windows import CLIP
from benchbox.plugin_checks.synthetic_masks import degenerate_clips, mannequin_masks
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice
from benchbox.runtime import parallel

ACTIONS = ("walk", "jack", "bend", "run", "wave1", "skip")
FILTER_SPEC_BY_CHANGE = {
    "scale by 1.5": "rescale:level=1.5",
    "mirroring": "mirror",
    "rotation by 10 degrees": "rotate:level=10",
    "noise on 1% of the box": "noise:level=1",
}


class DescriptorChecker:
    """Tries a descriptor, without its default filters and transforms, on clips of the synthetic mannequin."""

    def __init__(self, descriptor: Choice[Descriptor], registry: Registry) -> None:
        self.descriptor = descriptor
        self.registry = registry
        self.recipe = FeatureRecipe(descriptor, (), Choice(CLIP, {}), 0)
        self.clips = [(f"synthetic {action}", store.store_masks(mannequin_masks(action))) for action in ACTIONS]
        # Pickled now, so that a new process gets the descriptor as it was before any call.
        self.pickled_before_first_call = b""
        with suppress(parallel.NotPicklableError):
            self.pickled_before_first_call = parallel.pickle_with_plugins(partial(describe_clip, self.recipe))

    def checks(self) -> dict[str, Callable[[], object]]:
        """The checks by name. Each raises `PluginError` if the descriptor fails it."""
        checks: dict[str, Callable[[], object]] = {
            "finite": lambda: self.reference_features,
            "tells shapes apart": self.require_different_features,
            "deterministic": self.require_deterministic,
            "no state between calls": self.require_stateless,
            "constant length": self.require_constant_length,
            "degenerate shapes": lambda: self.require_reference_length(dict(degenerate_clips())),
        }
        if self.descriptor.component.batch_size:
            checks["independent of the batch"] = self.require_independent_of_batch
        if self.descriptor.component.feature_names:
            checks["one name for each feature"] = self.require_matching_feature_names
        return checks

    @cached_property
    def reference_features(self) -> list[ClipFeatures]:
        """The features of the unchanged clips, from the first calls to the descriptor."""
        return self.describe(self.clips)

    def describe(self, clips: Sequence[NamedClip]) -> list[ClipFeatures]:
        """Describe the clips one by one, in this process."""
        return [describe_clip(self.recipe, clip) for clip in clips]

    def describe_in_new_process(self, clips: Sequence[NamedClip]) -> list[ClipFeatures]:
        """Describe the clips where no earlier call has left anything behind, if the descriptor can be sent there."""
        try:
            return parallel.map_in_new_process(self.pickled_before_first_call, clips)
        except parallel.NotPicklableError:
            return self.describe(clips)

    @cached_property
    def is_random(self) -> bool:
        """Whether two new processes disagree. Two calls that differ within one process may show state instead."""
        if all(map(ClipFeatures.agrees_with, self.reference_features, self.describe(self.clips))):
            return False
        [first] = self.describe_in_new_process(self.clips[:1])
        [second] = self.describe_in_new_process(self.clips[:1])
        return not first.agrees_with(second)

    def require_different_features(self) -> None:
        first, *others = self.reference_features
        if all(np.array_equal(first.values, other.values) for other in others):
            raise PluginError(f"it gives the same features for all of {', '.join(ACTIONS)}")

    def require_deterministic(self) -> None:
        if self.is_random:
            raise PluginError("the same masks gave different features in two new processes; seed what is random")

    def require_stateless(self) -> None:
        if self.is_random:
            return
        in_reverse_order = self.describe_in_new_process(self.clips[::-1])[::-1]
        for clip, reference, reversed_call in zip(self.clips, self.reference_features, in_reverse_order, strict=True):
            if not (reference.agrees_with(reversed_call) and reference.agrees_with(describe_clip(self.recipe, clip))):
                raise PluginError(f"the features of {clip[0]} depend on the process, or on what was described before")

    def require_constant_length(self) -> None:
        other_sizes = {
            "a smaller person": mannequin_masks("jack", height=64),
            "a larger person": mannequin_masks("jack", height=288),
            "a longer window": mannequin_masks("walk", 30),
        }
        self.require_reference_length(other_sizes | {name: load_masks() for name, load_masks in self.clips})

    def require_reference_length(self, masks_by_name: Mapping[str, Masks]) -> None:
        """Raise `PluginError` unless each clip gives as many features as the first reference clip."""
        reference_length = self.reference_features[0].values.shape[1]
        for name, masks in masks_by_name.items():
            length = describe_clip(self.recipe, (name, store.store_masks(masks))).values.shape[1]
            if length != reference_length:
                raise PluginError(f"{name} gave {length} features, and {self.clips[0][0]} gave {reference_length}")

    def require_independent_of_batch(self) -> None:
        batched_features = describe_clips(self.recipe, self.clips)
        for (name, _), separate, batched in zip(self.clips, self.reference_features, batched_features, strict=True):
            if not separate.agrees_with(batched, BATCH_TOLERANCE):
                raise PluginError(
                    f"the features of {name} depend on the other masks in its batch; do not normalise over the "
                    "batch, and put a network in evaluation mode"
                )

    def require_matching_feature_names(self) -> None:
        make_names = self.descriptor.component.feature_names
        assert make_names is not None
        with blame_plugin("feature_names"):
            names = list(map(str, make_names(**self.descriptor.params)))
        feature_count = self.reference_features[0].values.shape[1]
        if len(names) != feature_count:
            raise PluginError(f"feature_names gives {len(names)} names for {feature_count} features")
        repeated_names = [name for name, count in Counter(names).items() if count > 1]
        if repeated_names:
            raise PluginError(f"feature_names gives some names more than once: {abbreviated_list(repeated_names)}")

    def feature_distance(self, first: ClipFeatures, second: ClipFeatures) -> float:
        """The Euclidean distance between two clips' features. Sets are compared by their means and deviations."""
        a, b = first.values, second.values
        if self.descriptor.component.unordered:
            return float(np.linalg.norm(np.concatenate([a.mean(0) - b.mean(0), a.std(0) - b.std(0)])))
        return float(np.linalg.norm(resample(a, 12).astype(float) - resample(b, 12)))

    def measure_sensitivity(self) -> dict[str, float]:
        """The median distance that each change moves the features, divided by the median distance between actions."""
        margins = ((0, 0), (7, 0), (13, 0))
        shifted_clips = [(name, store.store_masks(np.pad(load_masks(), margins))) for name, load_masks in self.clips]
        features_by_change = {"translation": self.describe(shifted_clips)}
        for change, filter_spec in FILTER_SPEC_BY_CHANGE.items():
            recipe = replace(self.recipe, filters=(resolve_single_choice(Filter, filter_spec, self.registry),))
            features_by_change[change] = [describe_clip(recipe, clip) for clip in self.clips]
        action_pairs = itertools.combinations(self.reference_features, 2)
        between_actions = statistics.median(itertools.starmap(self.feature_distance, action_pairs)) or 1
        return {
            change: statistics.median(map(self.feature_distance, self.reference_features, changed)) / between_actions
            for change, changed in features_by_change.items()
        }

    def measure_seconds_per_frame(self) -> float:
        """The median over the clips, after any compiling on the first call."""
        return statistics.median(features.seconds_per_frame for features in self.describe(self.clips))
