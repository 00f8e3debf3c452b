"""Telling the person from the background in pictures of masks, however they were saved.

Each clip gets one `Threshold`. The background is the usual value of the frames' border, and the person is whatever is
far enough from it. How far depends on whether the values in between are parts of the person or a soft edge.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from benchbox.core.arrays import Array, Masks, box

FAINT = 16
"""Whole numbers closer together than this are labels or noise, and never a soft edge."""
MOST_LABELS = 64
SHADOW = 127
"""OpenCV's background subtractors paint shadows in this grey, and the person in 255."""
FAR = 1e9


@dataclass(frozen=True)
class Threshold:
    """The background is what lies from `low` to `high` in every channel."""

    low: Array
    high: Array
    alpha: bool
    """Whether the mask is in the alpha channel."""
    footage: bool = False
    """Whether the frames look like a filmed scene, and not like masks."""

    def masks(self, frames: Array) -> Masks:
        pixels = channels(frames, self.alpha, len(self.low))
        count, height, width, depth = pixels.shape
        low, high = (np.ceil(self.low), np.floor(self.high)) if pixels.dtype.kind == "u" else (self.low, self.high)
        masks: Masks
        if depth == 1 and pixels.dtype.kind == "u" and low[0] <= 0:  # Light on black needs one comparison.
            masks = pixels[..., 0] > int(high[0])
        else:
            background = cv2.inRange(pixels.reshape(-1, width, depth), np.resize(low, depth), np.resize(high, depth))
            masks = background.reshape(count, height, width) == 0
        masks[masks.all(axis=(1, 2))] = False  # A frame without any background shows no shape.
        return masks


def threshold(sample: Sequence[Array], *, lossy: bool) -> Threshold:
    """The threshold for a clip, given some of its frames. At least one must show the person, if any does."""
    alpha = any(has_alpha(frame) and np.ptp(frame[..., 3]) > 0 for frame in sample)
    depth = 3 if any(frame.ndim == 3 for frame in sample) else 1
    frames = np.concatenate([channels(frame[np.newaxis], alpha, depth) for frame in sample])
    spans = contrasts(frames)
    frames = frames[spans >= spans.max() * 0.6]  # Without those that hold only noise or a shadow.
    edge = border_pixels(frames)
    background = np.array([quantile(channel, 1 / 3) for channel in edge.T])
    whole = frames.dtype.kind == "u" or np.array_equal(frames, frames.round())
    if len(background) == 1 and true_fraction(edge < 0) > 2 / 3 and not (whole and background == -1):
        return Threshold(np.array([-FAR]), np.array([0.0]), alpha)  # Logits, unless -1 is a label.

    distance = distances(frames, background)
    even = true_fraction(border_pixels(distance) == 0) > 1 / 2
    if not whole and not even and probabilities(frames):
        low, high = (-FAR, 0.5) if background < 0.5 else (0.5, FAR)
        return Threshold(np.array([low]), np.array([high]), alpha)

    peak = quantile(distance[upper_half(distance, distance.max())], 0.9)
    if whole and peak < FAINT:  # Small labels, or nothing but noise.
        noise = 0 if even else FAINT
        return Threshold(background - noise, background + noise, alpha)
    scores = not whole and len(background) == 1
    margin = reach(distance, peak, exact=even and not lossy, lossy=lossy, scores=scores)
    if abs(peak - 255) < FAINT and shadowed(frames, distance, lossy=lossy):
        margin = (SHADOW + 255) / 2
    drawn = alpha or on_backdrop(distance, peak) or in_two_shades(frames, distance, peak)
    footage = not (drawn or (even and flat_share(distance, distance > 0) >= 1 / 3 and few_values(distance)))
    return Threshold(background - margin, background + margin, alpha, footage)


def reach(distance: Array, peak: float, *, exact: bool, lossy: bool, scores: bool) -> float:
    """How far from the background the person begins. An `exact` background has one value, without noise."""
    if lossy:
        return faintest_part(distance, peak) / 2
    faint = (distance > 0) & ~upper_half(distance, peak)
    if not exact or not faint.any():
        return peak / 2
    patches = flat_share(distance, faint)
    if patches >= 1 / 3 and few_values(distance):
        return FAINT / 2 if distance[faint].min() >= FAINT else 0  # Empty frames may still be noisy.
    if scores:
        return peak / 2
    if cut_out(distance, faint, peak):
        return 0
    return faintest_part(distance, peak) / 2 if patches >= 1 / 8 else peak / 2


def shadowed(frames: Array, distance: Array, *, lossy: bool) -> bool:
    """Whether the only value between the background's and the person's is that of a shadow."""
    edge = border_pixels(distance)
    if not lossy and true_fraction((edge > 0) & (edge < FAINT)) < 0.1:  # Without noise, 128 is a label like any other.
        shadow = true_fraction(distance == SHADOW)
        return shadow > 0 and shadow == true_fraction((distance > 0) & (distance < 255))
    levels = flat_levels(distance, 255)
    shadow, white = true_fraction(abs(levels - SHADOW) < FAINT), true_fraction(levels > 255 - FAINT)
    return min(shadow, white) > 0.02 and shadow + white > 0.95 and not colourful(frames)


def flat_share(distance: Array, chosen: Masks) -> float:
    """How many of the chosen pixels lie in patches of one value, as those of a label do and those of an edge do not."""
    return true_fraction(variation(distance, 2)[chosen] == 0)


def few_values(distance: Array) -> bool:
    return len(np.unique(distance)) <= MOST_LABELS


def cut_out(distance: Array, faint: Masks, peak: float) -> bool:
    """Whether faint areas meet the background in a step, as dark clothes do. A soft edge goes on rising inwards."""
    lowest, highest = neighbours(distance, 3)
    rim = np.flatnonzero(faint & (lowest == 0))
    step = distance.take(rim) > np.maximum(0.6 * highest.take(rim), peak / 32)
    return true_fraction(step) > 1 / 2 and true_fraction(lowest[faint] > 0) > 1 / 4  # Specks of noise are all rim.


def faintest_part(distance: Array, peak: float) -> float:
    levels = flat_levels(distance, peak)
    return quantile(levels, 0.05) if len(levels) else peak


def flat_levels(distance: Array, peak: float) -> Array:
    """The values of the person's pixels that lie on no edge, however blurred."""
    flat = variation(distance, 3 + 2 * (distance.shape[1] // 240)) < peak / 12
    return distance[flat & (distance > peak / 8)].astype(float)


def probabilities(frames: Array) -> bool:
    """Whether the values lie from about 0 to 1, and few of them in the middle."""
    within = frames.shape[3] == 1 and abs(frames - 0.5).max() < 1
    return bool(within and true_fraction(abs(frames - 0.5) < 0.1) < 0.05)


def on_backdrop(distance: Array, peak: float) -> bool:
    """Whether one value, more even than any filmed wall, surrounds the person and fills most of the frame."""
    return (
        true_fraction(border_pixels(distance) <= peak / 100) > 0.85
        and true_fraction(distance[:, ::4, ::4] <= peak / 8) > 0.5
    )


def in_two_shades(frames: Array, distance: Array, peak: float) -> bool:
    """Whether nearly all is close to the background's value or the person's. Colours must be those exactly."""
    inside = distance[(..., *box(distance > peak / 16))]
    if true_fraction(inside > peak / 16) > 0.9:  # A picture between black bars.
        return False
    off = np.minimum(distance, abs(distance - np.float32(peak)))
    if colourful(frames):
        return true_fraction(off == 0) > 0.9
    return true_fraction(off <= peak / 32) >= 0.5 and true_fraction(off <= peak / 8) >= 0.7


def colourful(frames: Array) -> bool:
    """Whether anything but a few stray pixels has a hue."""
    return true_fraction(np.ptp(frames[:, ::4, ::4], axis=3) > frames.max() / 5) > 0.002


def conclusive(sample: Sequence[Array]) -> bool:
    """Whether a frame spans most of black to white, so that no other can make it look like noise or a shadow."""
    frames = (channels(frame[np.newaxis], has_alpha(frame), 1) for frame in sample)
    return any(frame.dtype == np.uint8 and contrasts(frame) > 191 for frame in frames)


def boldest(frames: Iterable[Array]) -> Array:
    """The frame that varies most, and so has the person in it."""

    def deviation(frame: Array) -> list[float]:
        *colours, alpha = map(float, cv2.meanStdDev(numbers(frame))[1].flat)
        return [alpha, sum(colours)] if has_alpha(frame) else [0, alpha + sum(colours)]

    return max(frames, key=deviation)


def channels(frames: Array, alpha: bool, depth: int) -> Array:
    """The `(T, H, W, C)` values that hold the masks. One clip may mix grey, colour and transparent frames."""
    frames = numbers(frames)
    if alpha:
        return frames[..., 3:] if has_alpha(frames[0]) else np.zeros((*frames.shape[:3], 1), frames.dtype)
    if frames.ndim == 4:
        return frames[..., :3]
    return frames[..., np.newaxis] if depth == 1 else np.stack([frames] * depth, axis=3)


def numbers(frames: Array) -> Array:
    """The values in a type that OpenCV takes."""
    return frames if frames.dtype in (np.uint8, np.uint16) else frames.astype(np.float32, copy=False)


def has_alpha(frame: Array) -> bool:
    return frame.shape[2:] == (4,)


def contrasts(frames: Array) -> Array:
    """Each frame's range, in the channel that has the widest."""
    spans: Array = np.max([np.ptp(channel, axis=(1, 2)) for channel in np.moveaxis(frames, 3, 0)], axis=0)
    return spans


def border_pixels(frames: Array) -> Array:
    sides = frames[:, 0], frames[:, -1], frames[:, :, 0], frames[:, :, -1]
    return np.concatenate(sides, axis=1).reshape(-1, *frames.shape[3:])


def distances(frames: Array, background: Array) -> Array:
    """How far each pixel is from the background, in the channel that differs most."""
    if frames.dtype.kind == "u" and background.tolist() == [0]:
        return frames[..., 0]
    usual = background.astype(frames.dtype)
    tall = frames.reshape(-1, *frames.shape[2:])
    planes = (
        cv2.absdiff(plane, np.full_like(plane, value)) for plane, value in zip(cv2.split(tall), usual, strict=True)
    )
    distance: Array = reduce(np.maximum, planes).reshape(frames.shape[:3])
    return distance


def upper_half(values: Array, top: float) -> Masks:
    """Whole numbers are compared as such, which is several times as fast."""
    return values > (int(top // 2) if values.dtype.kind == "u" else top / 2)


def neighbours(frames: Array, size: int) -> tuple[Array, Array]:
    """The least and the greatest value in the square around each pixel."""
    tall, square = frames.reshape(-1, frames.shape[2]), np.ones((size, size), np.uint8)
    return cv2.erode(tall, square).reshape(frames.shape), cv2.dilate(tall, square).reshape(frames.shape)


def variation(frames: Array, size: int) -> Array:
    lowest, highest = neighbours(frames, size)
    return highest - lowest


def quantile(values: Array, fraction: float) -> float:
    return float(np.sort(values, kind="stable")[int(fraction * len(values))]) if len(values) else 0.0


def true_fraction(chosen: Masks) -> float:
    return int(np.count_nonzero(chosen)) / max(chosen.size, 1)
