"""Choosing the threshold that separates a silhouette from its background, however the masks were saved.

Each clip gets one `MaskRule`. The background is the usual value on the frames' border, and the silhouette is whatever
differs enough from it. How much is enough depends on whether the values in between are parts of the person, a shadow,
noise or a soft edge.

Throughout, `frames` are `(T, H, W, C)`, and `difference` is `(T, H, W)`: each pixel's difference from the background.
`peak` is the typical difference within the silhouette.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal, TypeAlias

import cv2
import numpy as np

from benchbox.core.arrays import Array, Masks, box
from benchbox.datasets.formats import margins

Foreground: TypeAlias = Literal["auto", "light", "dark", "alpha"]
AlphaUse: TypeAlias = Literal["none", "mask", "margin"]
"""Whether the alpha channel says nothing, is the mask, or only marks a margin around an opaque picture."""

NOISE_LEVEL = 16
"""Whole numbers that are closer together than this are labels or noise, and never a soft edge."""
MAX_PART_LABELS = 64
SHADOW_GREY = 127
"""OpenCV's background subtractors paint shadows in this grey, and the person in 255."""
UNBOUNDED = 1e9


@dataclass(frozen=True)
class MaskRule:
    """The background is every pixel that lies from `low` to `high` in all channels. The rest is the silhouette."""

    low: Array
    high: Array
    description: str
    """Which pixels are the silhouette, in words for `benchbox data show`."""
    alpha_use: AlphaUse = "none"
    is_footage: bool = False
    """Whether the frames look like a filmed scene, and not like masks."""

    def to_masks(self, frames: Array) -> Masks:
        """The `(T, H, W)` masks of grey or colour frames."""
        pixels = select_channels(frames, self.alpha_use, len(self.low))
        length, height, width, channel_count = pixels.shape
        is_unsigned = pixels.dtype.kind == "u"
        low, high = (np.ceil(self.low), np.floor(self.high)) if is_unsigned else (self.low, self.high)
        masks: Masks
        if channel_count == 1 and is_unsigned and low[0] <= 0:  # Light on black needs only one comparison.
            masks = pixels[..., 0] > int(high[0])
        else:
            background = cv2.inRange(pixels.reshape(-1, width, channel_count), low, high)
            masks = background.reshape(length, height, width) == 0
        masks[masks.all(axis=(1, 2))] = False  # A frame without any background shows no silhouette.
        return masks


def choose_mask_rule(
    sample: Sequence[Array], *, lossy: bool, foreground: Foreground = "auto", threshold: float | None = None
) -> MaskRule:
    """Decide how the frames of a clip become masks.

    Parameters
    ----------
    sample : sequence of arrays
        Some frames of the clip, each ``(H, W)`` or ``(H, W, C)`` in OpenCV's order of channels. At least one must
        show the person, if any frame of the clip does.
    lossy : bool
        Whether the frames were compressed with loss, as in JPEG files and most videos.
    foreground : {"auto", "light", "dark", "alpha"}
        The part of a frame that is the silhouette.
    threshold : float, optional
        The value that divides dark from light. By default it is estimated.

    Returns
    -------
    MaskRule
    """
    alpha_use = choose_alpha_use(sample, foreground)
    if threshold is None and foreground != "alpha":
        channel_count = 3 if any(frame.ndim == 3 for frame in sample) else 1
        rule = estimate_mask_rule(stack_sample(sample, alpha_use, channel_count), lossy=lossy)
        rule = replace(rule, alpha_use=alpha_use)
        if alpha_use == "mask":
            return replace(rule, description="the alpha channel", is_footage=False)
        if foreground == "auto" or (not rule.is_footage and selects_shade(rule, sample, foreground)):
            return rule
    grey = stack_sample(sample, alpha_use, 1)
    if threshold is None:
        threshold = (float(grey.min()) + float(grey.max())) / 2
    if alpha_use == "mask":
        foreground = "alpha"
    elif foreground == "auto":
        foreground = "dark" if true_fraction(border_pixels(grey) > threshold) > 1 / 2 else "light"
    return rule_for_threshold(threshold, foreground, alpha_use)


def selects_shade(rule: MaskRule, sample: Sequence[Array], foreground: Foreground) -> bool:
    """Whether the rule agrees with the shade that the user has named. A rule that finds nothing agrees with both."""
    masks = np.concatenate([rule.to_masks(frame[np.newaxis]) for frame in sample])
    return silhouette_shade(stack_sample(sample, rule.alpha_use, 1), masks) in (foreground, None)


def rule_for_threshold(threshold: float, foreground: Foreground, alpha_use: AlphaUse = "none") -> MaskRule:
    """Values above the threshold are light, and all others are dark."""
    if foreground == "dark":
        just_above = float(np.nextafter(np.float32(threshold), np.float32(UNBOUNDED)))
        return MaskRule(np.array([just_above]), np.array([UNBOUNDED]), f"values up to {threshold:g}", alpha_use)
    channel = "alpha" if alpha_use == "mask" else "values"
    return MaskRule(np.array([-UNBOUNDED]), np.array([float(threshold)]), f"{channel} above {threshold:g}", alpha_use)


def choose_alpha_use(sample: Sequence[Array], foreground: Foreground) -> AlphaUse:
    """Alpha is the mask only if it outlines the silhouette. It may instead outline a picture of the silhouette."""
    varying = [frame for frame in sample if has_alpha(frame) and np.ptp(frame[..., 3]) > 0]
    if foreground == "alpha":
        return "mask"
    if not varying:
        return "none"
    if not any(map(has_sharp_transparency, varying)):
        has_colour_contrast = any(np.ptp(frame[..., :3], axis=(0, 1)).any() for frame in varying)
        return "none" if has_colour_contrast else "mask"
    for frame in varying:
        opaque, grey = opaque_pixels(frame), to_grey(frame)
        if true_fraction(opaque) > 0.99 and np.ptp(grey[opaque]) > grey.max() / 2:
            return "margin"
        # A user who names the shade expects the shade to decide, whatever the outline of the opaque part.
        looks_like_a_page = margins.is_rectangle(opaque) or true_fraction(border_pixels(opaque[np.newaxis])) > 1 / 2
        if (looks_like_a_page or foreground != "auto") and margins.holds_drawing(grey, opaque, foreground):
            return "margin"
    return "mask"


def has_sharp_transparency(frame: Array) -> bool:
    """Whether some of the frame is transparent, and its alpha is no gradual fade from one side to the other."""
    alpha = frame[..., 3]
    is_intermediate = (alpha > alpha.max() / 4) & (alpha < alpha.max() * 0.75)
    return not opaque_pixels(frame).all() and true_fraction(is_intermediate) < 0.4


def estimate_mask_rule(frames: Array, *, lossy: bool) -> MaskRule:
    """The rule for frames of which the user has said nothing."""
    ranges = value_ranges(frames)
    frames = frames[ranges >= ranges.max() * 0.6]  # This leaves out the frames that hold only noise or a shadow.
    border = border_pixels(frames)
    background = np.array([quantile(channel, 1 / 3) for channel in border.T])
    is_grey = len(background) == 1
    is_integer = frames.dtype.kind == "u" or np.array_equal(frames, frames.round())
    background_is_label = is_integer and is_grey and background[0] == -1
    if is_grey and true_fraction(border < 0) > 2 / 3 and not background_is_label:
        return replace(rule_for_threshold(0, "light"), description="logits above 0")

    difference = difference_from_background(frames, background)
    background_is_even = true_fraction(border_pixels(difference) == 0) > 1 / 2
    if not is_integer and not background_is_even and look_like_probabilities(frames):
        if background[0] < 0.5:
            return replace(rule_for_threshold(0.5, "light"), description="probabilities above 0.5")
        return replace(rule_for_threshold(0.5, "dark"), description="probabilities up to 0.5")

    peak = quantile(difference[above_half(difference, difference.max())], 0.9)
    if is_integer and peak < NOISE_LEVEL:  # The frames hold small labels, or nothing but noise.
        tolerance: float = 0 if background_is_even else NOISE_LEVEL
        return MaskRule(background - tolerance, background + tolerance, "every label but the background's")
    tolerance = background_tolerance(
        difference,
        peak,
        noise_free=background_is_even and not lossy,
        lossy=lossy,
        are_scores=is_grey and not is_integer,
    )
    description = "what differs from the background"
    if tolerance in (0, NOISE_LEVEL / 2):
        description = "every label but the background's"
    if abs(peak - 255) < NOISE_LEVEL and has_subtractor_shadow(frames, difference, lossy=lossy):
        tolerance, description = (SHADOW_GREY + 255) / 2, "what differs from the background, without the grey shadow"
    is_drawn = has_even_backdrop(difference, peak) or has_two_shades(frames, difference, peak)
    is_footage = not is_drawn and not (background_is_even and has_flat_labels(difference, difference > 0))
    return MaskRule(background - tolerance, background + tolerance, description, is_footage=is_footage)


def background_tolerance(difference: Array, peak: float, *, noise_free: bool, lossy: bool, are_scores: bool) -> float:
    """How much a pixel may differ from the background without being part of the silhouette."""
    if lossy:
        return faintest_part_level(difference, peak) / 2
    faint = (difference > 0) & ~above_half(difference, peak)
    if not noise_free or not faint.any():
        return peak / 2
    if has_flat_labels(difference, faint):
        # Frames without the person may still be noisy.
        return NOISE_LEVEL / 2 if difference[faint].min() >= NOISE_LEVEL else 0
    if are_scores:
        return peak / 2
    if is_textured_cutout(difference, faint, peak):
        return 0
    if flat_fraction(difference, faint) >= 1 / 8:
        return faintest_part_level(difference, peak) / 2
    return peak / 2


def has_subtractor_shadow(frames: Array, difference: Array, *, lossy: bool) -> bool:
    """Whether the only value between the background's and the person's is the grey of OpenCV's shadows."""
    border = border_pixels(difference)
    is_noisy = lossy or true_fraction((border > 0) & (border < NOISE_LEVEL)) >= 0.1
    if not is_noisy:  # Without noise, 128 is a label like any other.
        shadow_fraction = true_fraction(difference == SHADOW_GREY)
        return shadow_fraction > 0 and shadow_fraction == true_fraction((difference > 0) & (difference < 255))
    levels = interior_levels(difference, 255)
    shadow_fraction = true_fraction(abs(levels - SHADOW_GREY) < NOISE_LEVEL)
    white_fraction = true_fraction(levels > 255 - NOISE_LEVEL)
    has_both = min(shadow_fraction, white_fraction) > 0.02
    return has_both and shadow_fraction + white_fraction > 0.95 and not has_colour(frames)


def flat_fraction(difference: Array, region: Masks) -> float:
    """The fraction of a region that lies in patches of one value, as labels do and soft edges do not."""
    return true_fraction(local_range(difference, 2)[region] == 0)


def has_flat_labels(difference: Array, region: Masks) -> bool:
    return flat_fraction(difference, region) >= 1 / 3 and len(np.unique(difference)) <= MAX_PART_LABELS


def is_textured_cutout(difference: Array, faint: Masks, peak: float) -> bool:
    """Whether faint areas meet the background in a step, as dark clothes do. A soft edge goes on rising inwards."""
    lowest, highest = local_extremes(difference, 3)
    rim = np.flatnonzero(faint & (lowest == 0))
    is_step = difference.take(rim) > np.maximum(0.6 * highest.take(rim), peak / 32)
    has_interior = true_fraction(lowest[faint] > 0) > 1 / 4  # Specks of noise are all rim.
    return true_fraction(is_step) > 1 / 2 and has_interior


def faintest_part_level(difference: Array, peak: float) -> float:
    levels = interior_levels(difference, peak)
    return quantile(levels, 0.05) if len(levels) else peak


def interior_levels(difference: Array, peak: float) -> Array:
    """The differences of the silhouette's pixels that lie on no edge, however blurred."""
    window_size = 3 + 2 * (difference.shape[1] // 240)
    is_flat = local_range(difference, window_size) < peak / 12
    return difference[is_flat & (difference > peak / 8)].astype(float)


def look_like_probabilities(frames: Array) -> bool:
    """Whether the values lie from about 0 to 1, with few of them in the middle."""
    in_range = frames.shape[3] == 1 and abs(frames - 0.5).max() < 1
    return bool(in_range and true_fraction(abs(frames - 0.5) < 0.1) < 0.05)


def has_even_backdrop(difference: Array, peak: float) -> bool:
    """Whether one value, more even than any filmed wall, surrounds the person and fills most of the frame."""
    surrounds = true_fraction(border_pixels(difference) <= peak / 100) > 0.85
    return surrounds and true_fraction(difference[:, ::4, ::4] <= peak / 8) > 0.5


def has_two_shades(frames: Array, difference: Array, peak: float) -> bool:
    """Whether nearly every pixel is close to the background's value or the person's. Colours must match exactly."""
    differs = difference > peak / 16
    deviation = np.minimum(difference, abs(difference - np.float32(peak)))
    if true_fraction(differs[(..., *box(differs))]) > 0.9:
        # This is a picture between black bars, unless it is as even as a drawn rectangle.
        return true_fraction(deviation[differs] <= peak / 32) > 0.9
    if has_colour(frames):
        return true_fraction(deviation == 0) > 0.9
    return true_fraction(deviation <= peak / 32) >= 0.5 and true_fraction(deviation <= peak / 8) >= 0.7


def has_colour(frames: Array) -> bool:
    """Whether more than a few stray pixels have a hue."""
    return true_fraction(np.ptp(frames[:, ::4, ::4], axis=3) > frames.max() / 5) > 0.002


def silhouette_shade(grey: Array, masks: Masks) -> Literal["light", "dark"] | None:
    """Whether the silhouettes are lighter or darker than the rest. None if the masks are blank."""
    if not masks.any():
        return None
    rows, selected = grey.reshape(-1, masks.shape[-1]), masks.reshape(-1, masks.shape[-1]).view(np.uint8)
    return "light" if cv2.mean(rows, selected)[0] >= cv2.mean(rows)[0] else "dark"


def spans_full_contrast(sample: Sequence[Array]) -> bool:
    """Whether a frame spans most of black to white, so that no other frame can make it look like noise or a shadow."""
    for frame in sample:
        values = frame[..., 3] if has_alpha(frame) else frame
        if frame.dtype == np.uint8 and value_ranges(np.atleast_3d(values)[np.newaxis])[0] > 191:
            return True
    return False


def highest_variance_frame(frames: Iterable[Array]) -> Array:
    """The frame that varies most, in alpha first and then in colour. If any frame shows the person, this one does."""

    def deviations(frame: Array) -> tuple[float, float]:
        by_channel = cv2.meanStdDev(to_opencv_dtype(frame))[1].ravel().tolist()
        return sum(by_channel[3:]), sum(by_channel[:3])

    return max(frames, key=deviations)


def stack_sample(sample: Sequence[Array], alpha_use: AlphaUse, channel_count: int) -> Array:
    return np.concatenate([select_channels(frame[np.newaxis], alpha_use, channel_count) for frame in sample])


def select_channels(frames: Array, alpha_use: AlphaUse, channel_count: int) -> Array:
    """The `(T, H, W, C)` values that hold the masks. One clip may mix grey, colour and transparent frames."""
    frames = to_opencv_dtype(frames)
    if alpha_use == "mask":
        return frames[..., 3:] if has_alpha(frames[0]) else np.zeros((*frames.shape[:3], 1), frames.dtype)
    if alpha_use == "margin" and has_alpha(frames[0]):
        frames = np.stack([margins.paint_over_margin(frame[..., :3], opaque_pixels(frame)) for frame in frames])
    if frames.ndim == 3:
        return frames[..., np.newaxis] if channel_count == 1 else np.stack([frames] * channel_count, axis=3)
    if channel_count == 1:
        return np.stack([to_grey(frame) for frame in frames])[..., np.newaxis]
    return frames[..., :3]


def to_opencv_dtype(frames: Array) -> Array:
    return frames if frames.dtype in (np.uint8, np.uint16) else frames.astype(np.float32, copy=False)


def to_grey(frame: Array) -> Array:
    frame = to_opencv_dtype(frame)
    return frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)


def has_alpha(frame: Array) -> bool:
    return frame.shape[2:] == (4,)


def opaque_pixels(frame: Array) -> Masks:
    alpha = frame[..., 3]
    return above_half(alpha, alpha.max())


def value_ranges(frames: Array) -> Array:
    """Each frame's greatest value less its least, in the channel where that is largest."""
    ranges: Array = np.max([np.ptp(channel, axis=(1, 2)) for channel in np.moveaxis(frames, 3, 0)], axis=0)
    return ranges


def border_pixels(frames: Array) -> Array:
    """The values along the four edges of all the frames."""
    edges = frames[:, 0], frames[:, -1], frames[:, :, 0], frames[:, :, -1]
    return np.concatenate(edges, axis=1).reshape(-1, *frames.shape[3:])


def difference_from_background(frames: Array, background: Array) -> Array:
    """Each pixel's absolute difference from the background, in the channel that differs most."""
    if frames.dtype.kind == "u" and background.tolist() == [0]:
        return frames[..., 0]
    channels = cv2.split(frames.reshape(-1, *frames.shape[2:]))
    differences = (
        cv2.absdiff(channel, np.full_like(channel, value))
        for channel, value in zip(channels, background.astype(frames.dtype), strict=True)
    )
    difference: Array = reduce(np.maximum, differences).reshape(frames.shape[:3])
    return difference


def above_half(values: Array, maximum: float) -> Masks:
    """Whole numbers are compared with a whole number, which is several times as fast."""
    return values > (int(maximum // 2) if values.dtype.kind == "u" else maximum / 2)


def local_extremes(frames: Array, window_size: int) -> tuple[Array, Array]:
    """The least and the greatest value in the square window around each pixel."""
    rows, window = frames.reshape(-1, frames.shape[2]), np.ones((window_size, window_size), np.uint8)
    return cv2.erode(rows, window).reshape(frames.shape), cv2.dilate(rows, window).reshape(frames.shape)


def local_range(frames: Array, window_size: int) -> Array:
    lowest, highest = local_extremes(frames, window_size)
    return highest - lowest


def quantile(values: Array, fraction: float) -> float:
    """The quantile without interpolation, so that it is one of the values. It is 0 if there are none."""
    return float(np.sort(values, kind="stable")[int(fraction * len(values))]) if len(values) else 0.0


def true_fraction(flags: Masks) -> float:
    return int(np.count_nonzero(flags)) / max(flags.size, 1)
