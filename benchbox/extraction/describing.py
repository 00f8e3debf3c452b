"""One clip's way from masks to features: filters, blank frames, windows, descriptor."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchbox.core.arrays import Array, Masks, Span, crop
from benchbox.core.components import Descriptor, Filter, Windows
from benchbox.core.errors import PluginError, blame
from benchbox.datasets.store import Stored
from benchbox.registry.spec import Choice
from benchbox.runtime import cache, provenance


@dataclass(frozen=True)
class Recipe:
    """All that determines a clip's features, besides its masks."""

    descriptor: Choice[Descriptor]
    filters: tuple[Choice[Filter], ...]
    windows: Choice[Windows]
    seed: int

    @property
    def nogil(self) -> bool:
        """Whether threads serve it. Of filters, only the built-in ones are known to be quick and safe in threads."""
        built_in = all(provenance.is_built_in(step.component.function) for step in self.filters)
        return self.descriptor.component.nogil and built_in

    @property
    def needs_whole_frames(self) -> bool:
        """Whether a filter may use the background beyond the silhouettes' box. The built-in mirrors do not."""
        filters = [step.component for step in self.filters]
        return not all(step.mirrors and provenance.is_built_in(step.function) for step in filters)

    def cache_key(self) -> str | None:
        """None if features must not be kept: a step has not asked for it, or its code cannot be known."""
        steps: list[Choice[Any]] = [self.descriptor, *self.filters]
        if not all(step.component.cache and step.code_digest for step in steps) or not self.windows.code_digest:
            return None
        filters = [(step.component.seeded and [self.seed], step.component.name) for step in self.filters]
        code = [step.code_digest for step in [*steps, self.windows]]
        descriptor = self.descriptor.component
        return cache.key(
            descriptor.name, descriptor.scope, filters, code, provenance.harness_digest(), provenance.installed()
        )


@dataclass(frozen=True)
class Described:
    """A clip's features: its windows' steps, stacked."""

    values: Array
    steps: list[int]
    frames: list[tuple[int, int]]
    """Each window's first and last frame in the clip, counted from 0."""
    sequence: bool
    blank: int
    padded: bool
    seconds_per_frame: float | None = None

    @property
    def form(self) -> str:
        return f"(T, {self.values.shape[1]})" if self.sequence else f"({self.values.shape[1]},)"

    def windows(self) -> list[Array]:
        return np.split(self.values, np.cumsum(self.steps)[:-1]) if self.steps else []


def describe(recipe: Recipe, clip: tuple[str, Stored]) -> Described:
    name, stored = clip
    masks = stored() if recipe.needs_whole_frames else stored.inside()
    return describe_masks(recipe, name, masks, clip_seed(recipe, stored))


def describe_masks(recipe: Recipe, name: str, masks: Masks, seed: Sequence[int]) -> Described:
    start = time.perf_counter()
    masks, numbers, blank = filtered(masks, recipe.filters, name, seed)
    if not len(masks):
        return Described(np.zeros((0, 0), np.float32), [], [], False, blank, False)
    usable = len(masks)
    masks, numbers, spans = windowed(masks, numbers, recipe.windows)
    windows = features_of(recipe.descriptor, masks, spans, name, numbers)
    return Described(
        values=np.concatenate([np.atleast_2d(window) for window in windows]),
        steps=[len(np.atleast_2d(window)) for window in windows],
        frames=[(int(numbers[first]), int(numbers[stop - 1])) for first, stop in spans],
        sequence=windows[0].ndim == 2,
        blank=blank,
        padded=len(masks) > usable,
        seconds_per_frame=(time.perf_counter() - start) / usable,
    )


def clip_seed(recipe: Recipe, stored: Stored) -> list[int]:
    """Filters draw from the clip's content, so its name, its place and the number of workers do not matter."""
    return [recipe.seed, int(stored.digest, 16)]


def filtered(
    masks: Masks, filters: Sequence[Choice[Filter]], name: str, seed: Sequence[int]
) -> tuple[Masks, Array, int]:
    """The usable frames after the filters, their numbers in the clip, and how many blank ones were dropped."""
    numbers, blank = np.arange(len(masks)), 0
    for position, step in enumerate([None, *filters]):
        if step and len(masks):
            masks.flags.writeable = False
            with blame(f"{step} on clip {name}"):
                rng = [np.random.default_rng([*seed, position])] if step.component.seeded else []
                masks = np.asarray(step(masks, *rng)).astype(bool, copy=False)
                if masks.ndim != 3:
                    raise PluginError(f"expected masks of shape (T, H, W), got {masks.shape}")
            if len(masks) != len(numbers):
                numbers = numbers[np.linspace(0, len(numbers) - 1, len(masks)).round().astype(int)]
        usable = masks.any(axis=(1, 2))
        if not usable.all():
            masks, numbers, blank = masks[usable], numbers[usable], blank + int((~usable).sum())
    return masks, numbers, blank


def windowed(masks: Masks, numbers: Array, windows: Choice[Windows]) -> tuple[Masks, Array, list[Span]]:
    """The masks, cropped and padded to the windows' end by repeating the last frame; their numbers; the spans."""
    masks = crop(masks)
    with blame(str(windows)):
        spans: list[Span] = windows(masks)
    if (end := max(stop for _, stop in spans)) > len(masks):
        held = np.minimum(np.arange(end), len(masks) - 1)
        masks, numbers = crop(masks[held]), numbers[held]
    return masks, numbers, spans


def features_of(
    descriptor: Choice[Descriptor], masks: Masks, spans: Sequence[Span], name: str, numbers: Array
) -> list[Array]:
    """Each window's features, as finite float32 of one length."""
    shape: tuple[int, int] | None = None

    def where(first: int, stop: int) -> str:
        frames = f"frame {numbers[first]}" if stop - first == 1 else f"frames {numbers[first]}-{numbers[stop - 1]}"
        return f"{descriptor} on clip {name}, {frames}"

    def outputs() -> Iterator[tuple[Span, Any]]:
        scope = descriptor.component.scope
        if scope == "clip":
            with blame(where(0, len(masks))):
                given = list(descriptor(masks, list(spans)))
                if len(given) != len(spans):
                    raise PluginError(f"it gave features for {len(given)} windows, not {len(spans)}")
            yield from zip(spans, given, strict=True)
            return
        frames = sorted({frame for span in spans for frame in range(*span)})
        for first, stop in spans if scope == "window" else [(frame, frame + 1) for frame in frames]:
            with blame(where(first, stop)):
                output = descriptor(crop(masks[first:stop] if scope == "window" else masks[first]))
            yield (first, stop), output

    found = {}
    for span, output in outputs():
        with blame(where(*span)):
            found[span] = values = numeric(output, 1 if descriptor.component.scope == "frame" else 2)
            shape = shape or (values.ndim, values.shape[-1])
            if shape != (values.ndim, values.shape[-1]):
                raise PluginError(f"the features' length changed from {shape[1]} to shape {values.shape}")
    if descriptor.component.scope == "frame":
        return [np.stack([found[frame, frame + 1] for frame in range(*span)]) for span in spans]
    return [found[span] for span in spans]


def numeric(output: Any, dimensions: int) -> Array:
    given = np.atleast_1d(output)
    if given.dtype.kind not in "biuf" or given.ndim > dimensions or not given.size:
        wanted = "a vector" if dimensions == 1 else "a vector or a (T, D) sequence"
        got = "None" if output is None else f"{given.dtype} of shape {given.shape}"
        raise PluginError(f"expected {wanted} of real numbers, got {got}")
    with np.errstate(over="ignore"):
        values = given.astype(np.float32)  # Always a copy: the descriptor may reuse its buffer.
    if not np.isfinite(values).all():
        raise PluginError("the features hold NaN, infinity or a value too large for float32")
    return values
