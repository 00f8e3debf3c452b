"""Keeping features between runs, with one cache entry for each recipe and clip."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from benchbox.core.errors import InputError
from benchbox.datasets.store import StoredClip
from benchbox.extraction.clip_features import ClipFeatures, FeatureRecipe, max_frames_per_clip
from benchbox.registry.spec import Choice
from benchbox.runtime import cache, provenance


@dataclass(frozen=True)
class FeatureCache:
    """The cached features of one recipe."""

    key: str

    def entry_path(self, masks: StoredClip) -> Path:
        """Return the file that holds a clip's features, whether or not it exists."""
        return cache.entry_path("features", "-".join([self.key, masks.digest, cache.digest_key(masks.breaks)[:8]]))

    def write(self, masks: StoredClip, features: ClipFeatures) -> None:
        """Store a clip's features. A failure is ignored, since the run does not need the cache."""
        fields = vars(features) | {"values": (features.values.shape, features.values.tobytes()), "cached": True}
        with suppress(InputError):
            cache.write_entry(self.entry_path(masks), msgspec.msgpack.encode(fields))

    def read(self, masks: StoredClip) -> ClipFeatures | None:
        """Return a clip's features, or None if its entry is missing or damaged."""
        content = cache.read_entry(self.entry_path(masks))
        if content is None:
            return None
        fields = msgspec.msgpack.decode(content)
        shape, buffer = fields.pop("values")
        return ClipFeatures(np.frombuffer(buffer, np.float32).reshape(shape), **fields)


def open_feature_cache(recipe: FeatureRecipe, sample_features: Sequence[ClipFeatures]) -> FeatureCache | None:
    """Return a recipe's cache, or None if a component does not allow caching or its source code is unknown.

    `sample_features` are fresh features of a few clips of the current dataset. They are part of the key, so a plugin
    whose behaviour changes without a change to its source code does not find its old entries.
    """
    cacheable_choices: list[Choice[Any]] = [recipe.descriptor, *recipe.filters]
    if not all(choice.component.cache for choice in cacheable_choices):
        return None
    code_digests = [choice.code_digest for choice in [*cacheable_choices, recipe.windows]]
    if None in code_digests or provenance.any_edited_since_start(provenance.harness_files()):
        return None
    descriptor, windows = recipe.descriptor.component, recipe.windows.component
    return FeatureCache(
        cache.digest_key(
            code_digests,
            [descriptor.name, descriptor.scope, descriptor.sequence, descriptor.unordered, descriptor.learns],
            [descriptor.batch_size, max_frames_per_clip(recipe.descriptor)],
            [
                [choice.component.name, choice.component.cropped, recipe.seed if choice.component.seeded else None]
                for choice in recipe.filters
            ],
            [windows.name, windows.whole],
            [[sample.steps, hashlib.sha256(sample.values.tobytes()).hexdigest()] for sample in sample_features],
            provenance.harness_digest(),
            provenance.installed_distributions(),
        )
    )
