"""Computing one recipe's features for many clips, in parallel and through the cache, into a file."""

import shutil
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchbox.core import terminal
from benchbox.core.arrays import Array
from benchbox.core.errors import InputError, PluginError, blame_worker_crash
from benchbox.datasets.loading import LoadedDataset
from benchbox.extraction import precomputed
from benchbox.extraction.clip_features import (
    DECLARE_FORM_ADVICE,
    ClipFeatures,
    FeatureRecipe,
    NamedClip,
    declares_form,
    describe_clip,
    describe_clips,
    max_frames_per_clip,
)
from benchbox.extraction.feature_cache import FeatureCache, open_feature_cache
from benchbox.extraction.feature_table import FeatureTable
from benchbox.extraction.rows import write_rows
from benchbox.registry.spec import Choice
from benchbox.runtime import cache, provenance
from benchbox.runtime.parallel import Workers

NO_VALUES = np.zeros((0, 0), np.float32)
PLUGIN_SAMPLE_CLIPS = 3
BATCH_TOLERANCE = 0.05
"""How much features may depend on the other masks of a batch. A GPU rounds differently for each size of batch."""


@dataclass(frozen=True, eq=False)
class ExtractedFeatures:
    """The features of many clips."""

    table: FeatureTable
    clips: dict[int, ClipFeatures]
    """The windows, timing and form of each clip by its position in the dataset. The values are only in `table`."""
    notes: list[str]
    seconds: float


class Extractor:
    """Computes one recipe's features for some clips of a dataset. Only `describe_sample` and `extract` do any work."""

    def __init__(
        self,
        recipe: FeatureRecipe,
        data: LoadedDataset,
        clip_positions: Iterable[int],
        workers: Workers,
        *,
        cached: bool,
    ) -> None:
        self.recipe, self.data, self.workers, self.use_cache = recipe, data, workers, cached
        # Ordered by content, so that neither a row's position nor a tie depends on a name or a label.
        self.positions = sorted(clip_positions, key=lambda position: (data.masks[position].digest, position))
        self.cache: FeatureCache | None = None
        self.features_in_memory: dict[int, ClipFeatures] = {}
        self.sample_position: int | None = None
        self.sample_seconds = 0.0
        self.notes: list[str] = []

    def describe_sample(self) -> ClipFeatures:
        """Describe one clip of median length, to learn the form and size of the features before the main work.

        It also tests a plugin on a few clips, and opens the cache. A second call returns the same features.
        """
        if self.sample_position is not None:
            return self.features_in_memory[self.sample_position]
        start_time = time.perf_counter()
        if self.recipe.descriptor.component.scope == "dataset":
            self.features_in_memory, self.notes = precomputed.load_features(self.recipe, self.data)
        elif self.plugin_choices():
            self.test_plugin_and_open_cache()
        elif self.use_cache:
            self.cache = open_feature_cache(self.recipe, [])
        by_length = sorted(self.positions, key=lambda position: self.data.masks[position].usable)
        middle = len(by_length) // 2
        for position in by_length[middle:] + by_length[:middle]:
            [features] = self.read_or_compute([position])
            self.features_in_memory[position] = features
            if features.steps:
                self.sample_position, self.sample_seconds = position, time.perf_counter() - start_time
                return features
        filters = " and ".join(map(str, self.recipe.filters))
        raise InputError(f"nothing is left of any clip after {filters}" if filters else "every clip is blank")

    def estimated_bytes(self, sample: ClipFeatures) -> int:
        """Estimate the size of all the clips' features from what `describe_sample` returned."""
        assert self.sample_position is not None
        if self.recipe.windows.component.whole and sample.form == "vector":
            return sample.values.nbytes * len(self.positions)
        total_frames = sum(self.data.masks[position].usable for position in self.positions)
        return sample.values.nbytes * total_frames // max(self.data.masks[self.sample_position].usable, 1)

    def extract(self, folder: Path) -> ExtractedFeatures:
        """Describe all the clips, and write their features to a new file in a folder."""
        sample, descriptor = self.describe_sample(), self.recipe.descriptor
        start_time = time.perf_counter()
        clips: dict[int, ClipFeatures] = {}

        def windows_of(features_by_clip: Iterable[ClipFeatures]) -> Iterator[Array]:
            for features, position in zip(features_by_clip, self.positions, strict=True):
                self.require_shape_of_sample(position, features, sample)
                clips[position] = replace(features, values=NO_VALUES)
                yield from features.windows()

        with closing(self.read_or_compute(self.positions)) as features_by_clip:
            with_progress = terminal.progress(features_by_clip, len(self.positions), descriptor.component.name)
            rows = write_rows(folder, windows_of(with_progress))
        if self.recipe.window_length and not declares_form(descriptor.component) and np.ptp(rows.steps):
            raise PluginError(f"{descriptor}: its number of rows varies from window to window: {DECLARE_FORM_ADVICE}")
        owners = np.repeat(self.positions, [len(clips[position].steps) for position in self.positions])
        seconds = self.sample_seconds + time.perf_counter() - start_time
        return ExtractedFeatures(FeatureTable(rows, owners, sample.form), clips, self.notes, seconds)

    def require_shape_of_sample(self, position: int, features: ClipFeatures, sample: ClipFeatures) -> None:
        """Raise `PluginError` if a clip has a different number of features than the sample."""
        if features.steps and features.shape != sample.shape:
            assert self.sample_position is not None
            first_frame, last_frame = features.frames[0]
            raise PluginError(
                f"{self.recipe.descriptor} on clip {self.data.clips[position].name}, frames {first_frame}-{last_frame}:"
                f" the features' shape is {features.shape}, but {sample.shape} on clip "
                f"{self.data.clips[self.sample_position].name}; their length must not change"
            )

    def plugin_choices(self) -> list[Choice[Any]]:
        """Return the components of the recipe that are not built in."""
        choices: list[Choice[Any]] = [self.recipe.descriptor, *self.recipe.filters, self.recipe.windows]
        return [choice for choice in choices if not provenance.is_built_in(choice.component.function)]

    def test_plugin_and_open_cache(self) -> None:
        """Describe a few clips without the cache, test that the features repeat, and make them part of the cache key.

        They are the first clips in the order of their digests. That is a random sample of this dataset, and it seldom
        changes when a few clips are added or removed.
        """
        positions = [position for position in self.positions if self.data.masks[position].usable][:PLUGIN_SAMPLE_CLIPS]
        if not positions:
            return
        # One clip at a time, so that they are described in this process, where a plugin's state would show.
        *samples, repeated = (next(self.compute([position])) for position in [*positions, positions[0]])
        self.features_in_memory = dict(zip(positions, samples, strict=True))
        if not repeated.agrees_with(samples[0]):
            self.notes.append(
                f"These scores may not repeat: {' or '.join(map(str, self.plugin_choices()))} is random or keeps "
                "state, since one clip gave different features twice."
            )
            return
        if self.recipe.descriptor.component.batch_size:
            self.require_independent_of_batch(positions, samples)
        if self.use_cache:
            self.cache = open_feature_cache(self.recipe, samples)
            for choice in self.plugin_choices():
                if self.recipe.descriptor.component.cache and choice.code_digest is None:
                    terminal.print_note(
                        f"{choice} is not cached: it is not a plain function in a module's file, or its code was "
                        "edited after Python started"
                    )

    def require_independent_of_batch(self, positions: Sequence[int], separate_features: Sequence[ClipFeatures]) -> None:
        """Raise `PluginError` if clips get other features when batched together, which would leak between splits."""
        batched_features = describe_clips(self.recipe, [self.named_clip(position) for position in positions])
        for separate, batched in zip(separate_features, batched_features, strict=True):
            if not separate.agrees_with(batched, BATCH_TOLERANCE):
                raise PluginError(
                    f"{self.recipe.descriptor}: the features of a mask depend on the other masks in its batch; "
                    "do not normalise over the batch, and put a network in evaluation mode"
                )

    def named_clip(self, position: int) -> NamedClip:
        """Return the name and the stored masks of the clip at a position in the dataset."""
        return self.data.clips[position].name, self.data.masks[position]

    def read_or_compute(self, positions: Sequence[int]) -> Generator[ClipFeatures, None, None]:
        """Yield each clip's features from memory, from the cache, or by computing and caching them."""
        missing_positions = dict.fromkeys(
            position
            for position in positions
            if position not in self.features_in_memory
            and not (self.cache and self.cache.entry_path(self.data.masks[position]).exists())
        )
        free_cache_bytes = cache.size_limit_bytes()
        with closing(self.compute(list(missing_positions))) as computed_features:
            for position in positions:
                masks = self.data.masks[position]
                if position in self.features_in_memory:
                    yield self.features_in_memory[position]
                    continue
                if position in missing_positions:
                    features = next(computed_features)
                else:
                    assert self.cache is not None
                    # The entry may be damaged, or another run may have deleted it meanwhile.
                    features = self.cache.read(masks) or describe_clip(self.recipe, self.named_clip(position))
                if self.cache and not features.cached:
                    free_cache_bytes -= features.values.nbytes
                    if free_cache_bytes >= 0:
                        self.cache.write(masks, features)
                yield features

    def compute(self, positions: Sequence[int]) -> Generator[ClipFeatures, None, None]:
        """Yield each clip's features, computed by the workers."""
        frame_counts = [self.data.masks[position].usable for position in positions]
        groups = group_to_fill_batches(self.recipe, list(map(self.named_clip, positions)), frame_counts)
        with blame_worker_crash(" after ".join(map(str, [self.recipe.descriptor, *self.recipe.filters]))):
            described_groups = self.workers.map(partial(describe_clips, self.recipe), groups, nogil=self.recipe.nogil)
            with closing(described_groups):
                for described_group in described_groups:
                    yield from described_group


def group_to_fill_batches(recipe: FeatureRecipe, clips: Sequence[Any], frame_counts: Sequence[int]) -> list[list[Any]]:
    """Group consecutive clips whose frames fit in one batch of the descriptor. Without batches, each clip is alone."""
    batch_size = recipe.descriptor.component.batch_size
    if not batch_size:
        return [[clip] for clip in clips]
    max_frames = max_frames_per_clip(recipe.descriptor)
    groups: list[list[Any]] = []
    frames_in_group = 0
    for clip, frame_count in zip(clips, frame_counts, strict=True):
        described_frames = min(frame_count, max_frames or frame_count)
        if not groups or frames_in_group + described_frames > batch_size:
            groups.append([])
            frames_in_group = 0
        groups[-1].append(clip)
        frames_in_group += described_frames
    return groups


def require_disk_space(folder: Path, needed_bytes: int) -> None:
    """Raise `InputError` if the disk of a folder has no room for the features."""
    free_bytes = shutil.disk_usage(folder).free
    if needed_bytes > free_bytes:
        raise InputError(
            f"the features need about {needed_bytes / 2**20:,.0f} MiB, and the disk of {cache.cache_folder()} has "
            f"{free_bytes / 2**20:,.0f} MiB free; set BENCHBOX_CACHE to a larger disk, or use --no-cache or longer "
            "windows"
        )
