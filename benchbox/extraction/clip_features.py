"""Computing the features of clips: drop blank frames, apply the filters, cut windows, and call the descriptor."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from benchbox.core.arrays import Array, Form, Masks, Span, crop
from benchbox.core.components import Descriptor, Filter, Windows
from benchbox.core.errors import PluginError, blame_plugin
from benchbox.core.stretches import split_at_long_gaps
from benchbox.datasets.store import StoredClip
from benchbox.extraction.rows import Rows
from benchbox.registry.spec import Choice
from benchbox.runtime import provenance

DECLARE_FORM_ADVICE = (
    "if its rows are steps in time, say sequence=True; if they are a set of local vectors, unordered=True"
)

NamedClip: TypeAlias = tuple[str, StoredClip]
"""A clip's name, for messages, and its masks."""


@dataclass(frozen=True)
class FeatureRecipe:
    """Everything that determines a clip's features, apart from its masks."""

    descriptor: Choice[Descriptor]
    filters: tuple[Choice[Filter], ...]
    windows: Choice[Windows]
    seed: int

    @property
    def nogil(self) -> bool:
        """Whether clips may be described in threads."""
        return self.descriptor.component.nogil and all(choice.component.nogil for choice in self.filters)

    @property
    def window_length(self) -> int | None:
        """The number of frames in every window, or None if it varies."""
        length_function = self.windows.component.length
        return length_function(**self.windows.params) if length_function else None


@dataclass(frozen=True)
class FrameSegment:
    """Consecutive usable frames of a clip, after the filters. They are cropped, and padded to the last window's end."""

    masks: Masks
    numbers: Array
    """Each frame's position in the clip."""
    spans: list[Span]
    """The windows, as positions in `masks`."""
    padded: bool


class PreparedClip(NamedTuple):
    """A clip that is ready for the descriptor."""

    segments: list[FrameSegment]
    usable_frames: int
    blank_frames: int


@dataclass(frozen=True)
class ClipFeatures:
    """The features of one clip."""

    values: Array
    """The rows of all its windows, stacked. A window has one row if it is a vector."""
    steps: list[int]
    """The number of rows of each window."""
    frames: list[tuple[int, int]]
    """Each window's first and last frame in the clip, counted from 0."""
    form: Form
    blank: int
    """The number of blank frames that were dropped."""
    padded: bool
    """Whether the clip was shorter than a window, so that its last frame was repeated."""
    seconds_per_frame: float = 0
    machine: str = ""
    """Where that time was measured. The cache may come from another machine, and a cluster's workers may differ."""
    cached: bool = False

    @property
    def shape(self) -> str:
        """The shape of one window's features, as text for a message."""
        return f"({self.values.shape[1]},)" if self.form == "vector" else f"(T, {self.values.shape[1]})"

    def agrees_with(self, other: "ClipFeatures", tolerance: float = 1e-5) -> bool:
        """Whether the features are equal within a relative tolerance."""
        if (self.steps, self.values.shape) != (other.steps, other.values.shape):
            return False
        absolute_tolerance = tolerance / 10 * np.abs(self.values).max(initial=0)
        return bool(np.allclose(self.values, other.values, tolerance, absolute_tolerance))

    def windows(self) -> list[Array]:
        """Return the rows of each window."""
        return np.split(self.values, np.cumsum(self.steps)[:-1]) if self.steps else []


def describe_clip(recipe: FeatureRecipe, clip: NamedClip) -> ClipFeatures:
    """Compute the features of one stored clip."""
    return describe_clips(recipe, [clip])[0]


def describe_clips(recipe: FeatureRecipe, clips: Sequence[NamedClip]) -> list[ClipFeatures]:
    """Compute the features of stored clips. A descriptor with a `batch_size` gets their frames together."""
    boxes_suffice = all(choice.component.cropped for choice in recipe.filters)
    clip_masks = [stored.inside() if boxes_suffice else stored() for _, stored in clips]
    start_time = time.perf_counter()
    prepared_clips = [
        prepare_segments(recipe, name, masks, clip_seed(recipe.seed, stored), stored.breaks)
        for (name, stored), masks in zip(clips, clip_masks, strict=True)
    ]
    return describe_prepared_clips(recipe.descriptor, [name for name, _ in clips], prepared_clips, start_time)


def describe_masks(
    recipe: FeatureRecipe, clip_name: str, masks: Masks, seed: Sequence[int], breaks: Sequence[int] = ()
) -> ClipFeatures:
    """Compute the features of one clip's `(T, H, W)` masks. `seed` is for random filters."""
    start_time = time.perf_counter()
    prepared_clip = prepare_segments(recipe, clip_name, masks, seed, breaks)
    return describe_prepared_clips(recipe.descriptor, [clip_name], [prepared_clip], start_time)[0]


def clip_seed(run_seed: int, stored: StoredClip) -> list[int]:
    """Seed random filters by the clip's content, so that its name, its position and the workers do not matter."""
    return [run_seed, int(stored.digest, 16)]


# Preparing a clip: filters and windows.


def prepare_segments(
    recipe: FeatureRecipe, clip_name: str, masks: Masks, seed: Sequence[int], breaks: Sequence[int] = ()
) -> PreparedClip:
    """Split a clip at its long gaps, filter each segment, and cut it into windows.

    A segment that is shorter than a window is dropped, unless it is the clip's longest.
    """
    frame_groups = split_at_long_gaps(masks, breaks)
    if frame_groups and recipe.windows.component.whole:
        frame_groups = [np.concatenate(frame_groups)]
    blank_frames = len(masks) - sum(map(len, frame_groups))
    segments, lengths = [], []
    for frame_numbers in frame_groups:
        usable_masks = masks if len(frame_numbers) == len(masks) else masks[frame_numbers]
        filtered_masks, kept_positions, blanked_frames = apply_filters(usable_masks, recipe.filters, clip_name, seed)
        blank_frames += blanked_frames
        if len(filtered_masks):
            segments.append(cut_into_windows(filtered_masks, frame_numbers[kept_positions], recipe.windows))
            lengths.append(len(filtered_masks))
    if segments:
        segments = [segment for segment in segments if not segment.padded] or [segments[int(np.argmax(lengths))]]
    return PreparedClip(segments, sum(lengths), blank_frames)


def apply_filters(
    masks: Masks, filters: Sequence[Choice[Filter]], clip_name: str, seed: Sequence[int]
) -> tuple[Masks, Array, int]:
    """Return the filtered frames that are not blank, their positions in `masks`, and the number that became blank."""
    positions, blanked_frames = np.arange(len(masks)), 0
    for filter_number, choice in enumerate(filters, 1):
        if not len(masks):
            break
        masks = masks.view()
        masks.flags.writeable = False
        with blame_plugin(f"{choice} on clip {clip_name}"):
            if choice.component.seeded:
                output = choice(masks, np.random.default_rng([*seed, filter_number]))
            else:
                output = choice(masks)
            masks = np.asarray(output).astype(bool, copy=False)
            if masks.ndim != 3:
                raise PluginError(f"expected masks of shape (T, H, W), got {masks.shape}")
        if len(masks) != len(positions):
            positions = positions[np.linspace(0, len(positions) - 1, len(masks)).round().astype(int)]
        is_usable = masks.any(axis=(1, 2))
        if not is_usable.all():
            masks, positions = masks[is_usable], positions[is_usable]
            blanked_frames += int((~is_usable).sum())
    return masks, positions, blanked_frames


def cut_into_windows(masks: Masks, frame_numbers: Array, windows: Choice[Windows]) -> FrameSegment:
    """Crop the masks and choose their windows. The last frame is repeated if a window runs past it."""
    masks = crop(masks)
    with blame_plugin(str(windows)):
        spans = [(int(start), int(stop)) for start, stop in windows(masks)]
        if not spans or not all(0 <= start < min(stop, len(masks)) for start, stop in spans):
            raise PluginError(f"expected spans (start, stop) that start within {len(masks)} frames, got {spans[:3]}")
    end = max(stop for _, stop in spans)
    if end <= len(masks):
        return FrameSegment(masks, frame_numbers, spans, padded=False)
    padded_positions = np.minimum(np.arange(end), len(masks) - 1)
    return FrameSegment(crop(masks[padded_positions]), frame_numbers[padded_positions], spans, padded=True)


# Calling the descriptor.


def describe_prepared_clips(
    descriptor: Choice[Descriptor], clip_names: Sequence[str], clips: Sequence[PreparedClip], start_time: float
) -> list[ClipFeatures]:
    """Call the descriptor on prepared clips. `start_time` is when their preparation began, by `time.perf_counter`."""
    windows_by_clip = describe_segments(descriptor, clip_names, [clip.segments for clip in clips])
    seconds_per_frame = (time.perf_counter() - start_time) / max(sum(clip.usable_frames for clip in clips), 1)
    features = []
    for clip, windows in zip(clips, windows_by_clip, strict=True):
        if not windows:
            features.append(ClipFeatures(np.zeros((0, 0), np.float32), [], [], "vector", clip.blank_frames, False))
            continue
        matrices = [np.atleast_2d(window) for window in windows]
        features.append(
            ClipFeatures(
                values=np.concatenate(matrices),
                steps=[len(matrix) for matrix in matrices],
                frames=[
                    (int(segment.numbers[start]), int(segment.numbers[stop - 1]))
                    for segment in clip.segments
                    for start, stop in segment.spans
                ],
                form=form_of_features(descriptor.component, windows[0]),
                blank=clip.blank_frames,
                padded=clip.segments[0].padded,
                seconds_per_frame=seconds_per_frame,
                machine=provenance.machine_description(),
            )
        )
    return features


def form_of_features(descriptor: Descriptor, window_features: Array) -> Form:
    """Tell whether a descriptor's output for a window is a vector, a sequence or a set."""
    if descriptor.unordered or descriptor.learns:
        return "set"
    return "sequence" if window_features.ndim == 2 else "vector"


def describe_segments(
    descriptor: Choice[Descriptor], clip_names: Sequence[str], segments_by_clip: Sequence[Sequence[FrameSegment]]
) -> list[list[Array]]:
    """Return the features of each window of each clip."""
    if descriptor.component.scope == "frame":
        return call_on_frames(descriptor, clip_names, segments_by_clip)
    return [
        call_on_windows(descriptor, name, segments) for name, segments in zip(clip_names, segments_by_clip, strict=True)
    ]


def call_on_windows(descriptor: Choice[Descriptor], clip_name: str, segments: Sequence[FrameSegment]) -> list[Array]:
    """Return the features of each window of one clip, from a descriptor of windows or of clips."""
    windows: list[Array] = []
    for segment in segments:
        clip_outputs = None
        if descriptor.component.scope == "clip":
            with blame_plugin(f"{descriptor} on {locate_frames(clip_name, segment.numbers)}", segment.masks):
                clip_outputs = list(descriptor(segment.masks, list(segment.spans)))
                require_output_count(clip_outputs, len(segment.spans), "windows")
        for index, (start, stop) in enumerate(segment.spans):
            masks = segment.masks[start:stop] if clip_outputs else crop(segment.masks[start:stop])
            with blame_plugin(f"{descriptor} on {locate_frames(clip_name, segment.numbers[start:stop])}", masks):
                if clip_outputs:
                    output = clip_outputs[index]
                elif descriptor.component.learns:
                    output = run_length_encode(masks)
                else:
                    output = descriptor(masks)
                windows.append(validate_features(output, descriptor.component, len(masks)))
                require_same_length(windows[0], windows[-1])
    return windows


class FramePosition(NamedTuple):
    """A frame's position among the clips that are described together."""

    clip: int
    segment: int
    frame: int


def call_on_frames(
    descriptor: Choice[Descriptor], clip_names: Sequence[str], segments_by_clip: Sequence[Sequence[FrameSegment]]
) -> list[list[Array]]:
    """Return the features of each window of each clip, from a descriptor of frames. No frame is described twice."""
    component, frame_limit = descriptor.component, max_frames_per_clip(descriptor)
    source_frames: dict[FramePosition, FramePosition] = {}
    for clip, segments in enumerate(segments_by_clip):
        source_frames |= choose_source_frames(clip, segments, frame_limit)

    def locate(position: FramePosition) -> str:
        frame_number = segments_by_clip[position.clip][position.segment].numbers[position.frame]
        return f"clip {clip_names[position.clip]}, frame {frame_number}"

    positions = sorted(set(source_frames.values()))
    batch_size = component.batch_size or 1
    features: dict[FramePosition, Array] = {}
    for start in range(0, len(positions), batch_size):
        batch = positions[start : start + batch_size]
        batch_masks = [crop(segments_by_clip[clip][segment].masks[frame]) for clip, segment, frame in batch]
        batch_outputs = None
        if component.batch_size:
            with blame_plugin(f"{descriptor} on the batch from {locate(batch[0])} to {locate(batch[-1])}", batch_masks):
                batch_outputs = list(descriptor(list(batch_masks)))
                require_output_count(batch_outputs, len(batch), "masks")
        for index, (position, mask) in enumerate(zip(batch, batch_masks, strict=True)):
            with blame_plugin(f"{descriptor} on {locate(position)}", mask):
                output = batch_outputs[index] if batch_outputs else descriptor(mask)
                features[position] = validate_features(output, component, frame_count=1)
                require_same_length(features[positions[0]], features[position])
    return [
        [
            np.vstack([features[source_frames[FramePosition(clip, index, frame)]] for frame in range(*span)])
            for index, segment in enumerate(segments)
            for span in segment.spans
        ]
        for clip, segments in enumerate(segments_by_clip)
    ]


def max_frames_per_clip(descriptor: Choice[Descriptor]) -> int | None:
    """Return the number of a clip's frames that the descriptor is called on, or None for all of them."""
    max_frames = descriptor.component.max_frames
    if callable(max_frames):
        with blame_plugin(f"max_frames of {descriptor}"):
            max_frames = max_frames(**descriptor.params)
    if max_frames and max_frames < 0:
        raise PluginError(f"max_frames of {descriptor} must not be negative, and is {max_frames}")
    return max_frames or None


def choose_source_frames(
    clip: int, segments: Sequence[FrameSegment], max_frames: int | None
) -> dict[FramePosition, FramePosition]:
    """Map each frame that is in a window to the frame whose features it gets: itself, or the nearest sampled frame."""
    positions = [
        FramePosition(clip, index, frame)
        for index, segment in enumerate(segments)
        for frame in sorted({frame for span in segment.spans for frame in range(*span)})
    ]
    if max_frames is None or len(positions) <= max_frames:
        return {position: position for position in positions}
    frame_numbers = np.array([segments[index].numbers[frame] for _, index, frame in positions])
    distinct_frames = np.unique(frame_numbers, return_index=True)[1]  # Padding repeats the last frame.
    # Sample the middle frame of each of `max_frames` equal parts.
    sampled = np.unique(distinct_frames[(2 * np.arange(max_frames) + 1) * len(distinct_frames) // (2 * max_frames)])
    midpoints = (frame_numbers[sampled[:-1]] + frame_numbers[sampled[1:]]) / 2
    nearest = sampled[np.searchsorted(midpoints, frame_numbers)]
    return {position: positions[source] for position, source in zip(positions, nearest, strict=True)}


def locate_frames(clip_name: str, frame_numbers: Array) -> str:
    """Name a clip and a range of its frames, for a message."""
    if len(frame_numbers) == 1:
        return f"clip {clip_name}, frame {frame_numbers[0]}"
    return f"clip {clip_name}, frames {frame_numbers[0]}-{frame_numbers[-1]}"


# Checking the descriptor's output.


def validate_features(output: Any, descriptor: Descriptor, frame_count: int) -> Array:
    """Return a descriptor's output for `frame_count` frames as finite float32, or raise `PluginError`."""
    if descriptor.unordered:
        allowed_dimensions, expected = [2], "an (N, D) set"
    elif descriptor.scope == "frame":
        allowed_dimensions, expected = [1], "a vector (or, with unordered=True, a set)"
    else:
        allowed_dimensions, expected = [1, 2], "a vector or a (T, D) sequence"
    array = np.atleast_1d(output)
    if array.dtype.kind not in "biuf" or array.ndim not in allowed_dimensions or not array.size:
        actual = "None" if output is None else f"{array.dtype} of shape {array.shape}"
        raise PluginError(f"expected {expected} of real numbers, got {actual}", "shape of the output")
    if array.ndim == 2 and len(array) > frame_count and not declares_form(descriptor):
        message = f"it gave {len(array)} rows for {frame_count} frames: {DECLARE_FORM_ADVICE}"
        raise PluginError(message, "shape of the output")
    with np.errstate(over="ignore"):
        features = array.astype(np.float32)  # This always copies, since the descriptor may reuse its buffer.
    if not np.isfinite(features).all():
        raise PluginError("the features hold NaN, infinity or a value too large for float32", "finite")
    return features


def declares_form(descriptor: Descriptor) -> bool:
    """Whether a descriptor says what the rows of its output are. If it does not, they are taken for steps in time."""
    return descriptor.sequence is not None or descriptor.unordered


def require_output_count(outputs: Sequence[Any], input_count: int, input_noun: str) -> None:
    """Raise `PluginError` unless a descriptor returned one output for each input."""
    if len(outputs) != input_count:
        raise PluginError(f"it gave features for {len(outputs)} {input_noun}, not {input_count}", "shape of the output")


def require_same_length(first_features: Array, features: Array) -> None:
    """Raise `PluginError` if two outputs of a descriptor differ in their number of features."""
    if (first_features.ndim, first_features.shape[-1]) != (features.ndim, features.shape[-1]):
        message = f"the features' length changed from {first_features.shape[-1]} to shape {features.shape}"
        raise PluginError(message, "constant length")


# A trained descriptor is called later, inside each split. Until then, its windows' masks stand in for features.


def run_length_encode(masks: Masks) -> Array:
    """Encode masks that have a margin as rows: `(T, H, W, 0)`, then `(frame, row, left, right)` for each pixel run."""
    frames, rows, columns = np.nonzero(masks[..., 1:] != masks[..., :-1])
    runs = np.column_stack([frames[::2], rows[::2], columns[::2] + 1, columns[1::2] + 1])
    return np.vstack([(*masks.shape, 0), runs])


def run_length_decode(encoded_rows: Array) -> Masks:
    """Invert `run_length_encode`."""
    length, height, width, _ = encoded_rows[0].astype(int)
    frames, rows, left, right = encoded_rows[1:].T.astype(int)
    run_ends = np.zeros((length, height, width), bool)
    run_ends[frames, rows, left] = run_ends[frames, rows, right] = True
    return np.logical_xor.accumulate(run_ends, axis=2)


@dataclass(frozen=True)
class StoredMasks(Sequence[Masks]):
    """A list of windows' masks. Each is read from run-length encoded rows on disk when it is accessed."""

    rows: Rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice) or np.ndim(index):
            return StoredMasks(self.rows[index])
        return run_length_decode(self.rows[np.array([index])].read_steps())
