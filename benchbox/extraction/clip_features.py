"""One clip's way from masks to features: filters, blank frames, windows, descriptor."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchbox.core.arrays import Array, Form, Masks, crop
from benchbox.core.components import Descriptor, Filter, Windows
from benchbox.core.errors import PluginError, blame_plugin
from benchbox.core.stretches import split_at_long_gaps
from benchbox.datasets.store import StoredClip
from benchbox.extraction.calling import FrameSegment, features_of
from benchbox.registry.spec import Choice
from benchbox.runtime import cache, provenance


@dataclass(frozen=True)
class FeatureRecipe:
    """All that determines a clip's features, besides its masks."""

    descriptor: Choice[Descriptor]
    filters: tuple[Choice[Filter], ...]
    windows: Choice[Windows]
    seed: int

    @property
    def nogil(self) -> bool:
        return self.descriptor.component.nogil and all(choice.component.nogil for choice in self.filters)

    @property
    def window_length(self) -> int | None:
        length = self.windows.component.length
        return length(**self.windows.params) if length else None

    @property
    def has_plugin_code(self) -> bool:
        return any(choice.named.code for choice in (self.descriptor, *self.filters, self.windows))

    def cache_key(self) -> str | None:
        """None if features must not be kept: a component has not asked for it, or its code cannot be known."""
        choices: list[Choice[Any]] = [self.descriptor, *self.filters]
        code = [choice.code_digest for choice in [*choices, self.windows]]
        if not all(choice.component.cache for choice in choices) or not all(code):
            return None
        filters = [(choice.component.name, self.seed if choice.component.seeded else None) for choice in self.filters]
        descriptor = self.descriptor.component
        return cache.digest_key(
            descriptor.name, descriptor.scope, filters, code, provenance.harness_digest(), provenance.installed()
        )


@dataclass(frozen=True)
class ClipFeatures:
    """A clip's features: its windows' steps, stacked."""

    values: Array
    steps: list[int]
    frames: list[tuple[int, int]]
    """Each window's first and last frame in the clip, counted from 0."""
    form: Form
    blank: int
    padded: bool
    seconds_per_frame: float = 0
    machine: str = ""
    """Where that time was taken: the cache may have come from elsewhere, and a cluster's workers may differ."""
    cached: bool = False

    @property
    def shape(self) -> str:
        """A window's, for a message."""
        return f"({self.values.shape[1]},)" if self.form == "vector" else f"(T, {self.values.shape[1]})"

    def agrees_with(self, other: "ClipFeatures") -> bool:
        """Whether the features are the same but for rounding."""
        if (self.steps, self.values.shape) != (other.steps, other.values.shape):
            return False
        return bool(np.allclose(self.values, other.values, 1e-5, 1e-6 * np.abs(self.values).max(initial=0)))

    def windows(self) -> list[Array]:
        return np.split(self.values, np.cumsum(self.steps)[:-1]) if self.steps else []


def describe_clip(recipe: FeatureRecipe, clip: tuple[str, StoredClip]) -> ClipFeatures:
    name, stored = clip
    masks = stored.inside() if all(choice.component.cropped for choice in recipe.filters) else stored()
    return describe_masks(recipe, name, masks, clip_seed(recipe.seed, stored), stored.breaks)


def describe_masks(
    recipe: FeatureRecipe, name: str, masks: Masks, seed: Sequence[int], breaks: Sequence[int] = ()
) -> ClipFeatures:
    start = time.perf_counter()
    found, usable, blank = prepare_segments(recipe, name, masks, seed, breaks)
    if not found:
        return ClipFeatures(np.zeros((0, 0), np.float32), [], [], "vector", blank, False)
    windows = features_of(recipe.descriptor, found, name)
    return ClipFeatures(
        values=np.concatenate([np.atleast_2d(window) for window in windows]),
        steps=[len(np.atleast_2d(window)) for window in windows],
        frames=[(int(one.numbers[first]), int(one.numbers[stop - 1])) for one in found for first, stop in one.spans],
        form=form_of(recipe.descriptor.component, windows[0]),
        blank=blank,
        padded=found[0].padded,
        seconds_per_frame=(time.perf_counter() - start) / usable,
        machine=provenance.machine_description(),
    )


def form_of(descriptor: Descriptor, window: Array) -> Form:
    if descriptor.unordered or descriptor.learns:
        return "set"
    return "sequence" if window.ndim == 2 else "vector"


def clip_seed(seed: int, stored: StoredClip) -> list[int]:
    """Filters draw from the clip's content, so its name, its place and the number of workers do not matter."""
    return [seed, int(stored.digest, 16)]


def prepare_segments(
    recipe: FeatureRecipe, name: str, masks: Masks, seed: Sequence[int], breaks: Sequence[int] = ()
) -> tuple[list[FrameSegment], int, int]:
    """The stretches to describe, and the counts of usable and blank frames.

    A stretch that is shorter than a window is used only if it is the longest.
    """
    parts = split_at_long_gaps(masks, breaks)
    if parts and recipe.windows.component.whole:
        parts = [np.concatenate(parts)]
    found, lengths, blank = [], [], len(masks) - sum(map(len, parts))
    for numbers in parts:
        own = masks if len(numbers) == len(masks) else masks[numbers]
        own, kept, lost = apply_filters(own, recipe.filters, name, seed)
        blank += lost
        if len(own):
            found.append(windowed(own, numbers[kept], recipe.windows))
            lengths.append(len(own))
    if found:
        found = [stretch for stretch in found if not stretch.padded] or [found[int(np.argmax(lengths))]]
    return found, sum(lengths), blank


def apply_filters(
    masks: Masks, filters: Sequence[Choice[Filter]], name: str, seed: Sequence[int]
) -> tuple[Masks, Array, int]:
    """The usable frames after the filters, their positions among the given ones, and how many were blanked."""
    numbers, blank = np.arange(len(masks)), 0
    for position, choice in enumerate(filters, 1):
        if not len(masks):
            break
        masks.flags.writeable = False
        with blame_plugin(f"{choice} on clip {name}"):
            rng = [np.random.default_rng([*seed, position])] if choice.component.seeded else []
            masks = np.asarray(choice(masks, *rng)).astype(bool, copy=False)
            if masks.ndim != 3:
                raise PluginError(f"expected masks of shape (T, H, W), got {masks.shape}")
        if len(masks) != len(numbers):
            numbers = numbers[np.linspace(0, len(numbers) - 1, len(masks)).round().astype(int)]
        usable = masks.any(axis=(1, 2))
        if not usable.all():
            masks, numbers, blank = masks[usable], numbers[usable], blank + int((~usable).sum())
    return masks, numbers, blank


def windowed(masks: Masks, numbers: Array, windows: Choice[Windows]) -> FrameSegment:
    masks = crop(masks)
    with blame_plugin(str(windows)):
        spans = [(int(start), int(stop)) for start, stop in windows(masks)]
        if not spans or not all(0 <= start < min(stop, len(masks)) for start, stop in spans):
            raise PluginError(f"expected spans (start, stop) that start within {len(masks)} frames, got {spans[:3]}")
    end = max(stop for _, stop in spans)
    if end <= len(masks):
        return FrameSegment(masks, numbers, spans, padded=False)
    held = np.minimum(np.arange(end), len(masks) - 1)
    return FrameSegment(crop(masks[held]), numbers[held], spans, padded=True)
