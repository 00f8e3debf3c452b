"""Silhouettes from a fixed camera's footage, by background subtraction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import cv2
import numpy as np
from msgspec import Meta

from benchbox.core.arrays import Array, Masks
from benchbox.datasets.formats import shadows

Method: TypeAlias = Literal["auto", "masks", "median", "mixture"]
Threshold: TypeAlias = Annotated[int, Meta(ge=1, le=254)]
Passes: TypeAlias = Annotated[int, Meta(ge=0, le=32)]

THRESHOLD = 40
PASSES = 1
MIN_PERSON_AREA = 0.002
"""A moving region that covers less than this share of the frame is not a person."""
EXPOSURE_STEPS = 32
"""Changes of exposure are followed in steps of one part in this many."""
ANALYSIS_HEIGHT = 120
"""Faint parts and soft shadows are found in a copy of the frame that is reduced to about this many rows."""
FAINT_SHARE = 0.35
"""The lower threshold of the hysteresis, as a share of the upper one."""
SQUARE_3X3 = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Segmentation:
    """How frames become masks. The fields mean what the `folder` dataset's parameters of the same names do."""

    silhouettes: Method = "auto"
    background: Path | None = None
    red: Threshold = THRESHOLD
    green: Threshold = THRESHOLD
    blue: Threshold = THRESHOLD
    dilations: Passes = PASSES
    erosions: Passes = PASSES


def to_bgr(frame: Array) -> Array:
    """Convert a frame to 8-bit blue, green and red."""
    if frame.dtype != np.uint8:
        frame = (frame * (255 / white_level(frame))).round().clip(0, 255).astype(np.uint8)
    if frame.ndim == 2:
        return cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR)
    return np.ascontiguousarray(frame[..., :3])


def white_level(frame: Array) -> int:
    if frame.dtype == np.uint16:
        return 65535
    return 1 if frame.max() <= 1 else 255


def median_image(frames: Sequence[Array]) -> Array:
    """Compute each pixel's median, one bit at a time from the highest. Sorting so many short rows is far slower."""
    median = np.zeros_like(frames[0])
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        candidate = median | bit
        frames_at_least_candidate = np.zeros_like(median)
        for frame in frames:
            frames_at_least_candidate += (frame >= candidate).view(np.uint8)
        median |= (frames_at_least_candidate > len(frames) // 2).view(np.uint8) * np.uint8(bit)
    return median


def exposure_gain(frame: Array, background: Array) -> float:
    """Estimate how many times brighter the frame is than the background, as the median ratio of a grid of pixels."""
    step = 1 + len(frame) // 16
    ratios = ((frame[::step, ::step] + 1.0) / (background[::step, ::step] + 1.0)).ravel()
    middle = len(ratios) // 2
    return float(np.partition(ratios, middle)[middle])


def make_subtractor(background_frames: Sequence[Array], settings: Segmentation) -> Callable[[Array], Masks]:
    """Make the function that turns each frame into its mask. Each pixel must be empty in most `background_frames`."""
    if settings.silhouettes == "auto":
        return HysteresisSubtractor(background_frames, settings)
    if settings.silhouettes == "mixture":
        find_moving_pixels = mixture_subtractor(background_frames)
    else:
        find_moving_pixels = difference_subtractor(median_image(background_frames), settings)
    return lambda frame: largest_region(close_gaps(find_moving_pixels(frame), settings))


def difference_subtractor(background: Array, settings: Segmentation) -> Callable[[Array], Array]:
    """Nair's thesis, section 4.1: a pixel moves if any channel differs from the background by its threshold or more."""
    tolerance = np.full_like(background, (settings.blue, settings.green, settings.red)) - 1

    @lru_cache(maxsize=2)
    def background_range(exposure_step: int) -> tuple[Array, Array]:
        exposed = cv2.convertScaleAbs(background, alpha=exposure_step / EXPOSURE_STEPS)
        return cv2.subtract(exposed, tolerance), cv2.add(exposed, tolerance)

    def find_moving_pixels(frame: Array) -> Array:
        lowest, highest = background_range(round(exposure_gain(frame, background) * EXPOSURE_STEPS))
        return cv2.bitwise_not(cv2.inRange(frame, lowest, highest))

    return find_moving_pixels


def mixture_subtractor(background_frames: Sequence[Array]) -> Callable[[Array], Array]:
    """OpenCV's Gaussian mixture. It is trained first, so that a clip's first frames are as good as the rest."""
    background = median_image(background_frames)
    mixture = cv2.createBackgroundSubtractorMOG2(varThreshold=50, detectShadows=False)
    mixture.apply(background, learningRate=1)

    def find_moving_pixels(frame: Array) -> Array:
        evenly_exposed = cv2.convertScaleAbs(frame, alpha=1 / exposure_gain(frame, background))
        return mixture.apply(evenly_exposed, learningRate=0.002)

    for frame in background_frames:
        find_moving_pixels(frame)
    return find_moving_pixels


class HysteresisSubtractor:
    """Median background subtraction with two thresholds, as in Canny's edge detector, and with shadows removed.

    Pixels that pass the upper threshold locate the person. Pixels that pass only the lower one, such as those of a
    grey shirt before a grey wall, are kept if they are connected to the person.
    """

    def __init__(self, background_frames: Sequence[Array], settings: Segmentation) -> None:
        self.settings = settings
        background = median_image(background_frames)
        self.find_strong_changes = difference_subtractor(background, settings)
        height, width = background.shape[:2]
        reduction = max(min(height, width) // ANALYSIS_HEIGHT, 1)
        self.full_size, self.reduced_size = (width, height), (width // reduction, height // reduction)
        self.background = self.reduced(background)
        changes = [self.change_from_background(self.reduced(frame)) for frame in background_frames]
        noise = np.median(changes, axis=0)
        lower_threshold = FAINT_SHARE * max(settings.red, settings.green, settings.blue)
        self.lower_thresholds = np.maximum(2.5 * cv2.blur(noise, (5, 5)), lower_threshold)

    def __call__(self, frame: Array) -> Masks:
        strong = self.find_strong_changes(frame)
        reduced = self.reduced(frame)
        faint = self.find_faint_changes(reduced)
        shadow = shadows.find_soft_shadows(reduced, self.exposed_background(reduced))
        moving = (strong | self.enlarged(faint)) & ~self.enlarged(as_image(shadow))
        regions = shadows.without_flat_regions(close_gaps(moving, self.settings))
        person = with_upper_body(largest_region(regions), regions)
        if np.count_nonzero(strong & person.view(np.uint8)) < MIN_PERSON_AREA * strong.size / 2:
            return np.zeros_like(person)
        return largest_region(as_image(shadows.without_ground_shadow(person)))

    def find_faint_changes(self, reduced_frame: Array) -> Array:
        change = self.change_from_background(reduced_frame)
        faint = as_image(change >= self.lower_thresholds)
        # Where a light shirt meets dark trousers or hair, a few rows have the background's brightness.
        faint = cv2.morphologyEx(faint, cv2.MORPH_CLOSE, np.ones((5, 1), np.uint8))
        faint = cv2.morphologyEx(faint, cv2.MORPH_OPEN, SQUARE_3X3)
        # The blurred rim of a strong edge also passes the lower threshold, and would thicken the silhouette.
        is_rim = (cv2.erode(faint, SQUARE_3X3) == 0) & (change < cv2.dilate(change, SQUARE_3X3) // 2)
        faint[is_rim] = 0
        return faint

    def change_from_background(self, reduced_frame: Array) -> Array:
        """The difference in the channel that differs most, after a median filter has removed noise."""
        difference = cv2.subtract(reduced_frame, self.exposed_background(reduced_frame), dtype=cv2.CV_16S)
        return shadows.channel_maximum(cv2.convertScaleAbs(cv2.medianBlur(difference, 3)))

    def exposed_background(self, reduced_frame: Array) -> Array:
        return cv2.convertScaleAbs(self.background, alpha=exposure_gain(reduced_frame, self.background))

    def reduced(self, frame: Array) -> Array:
        return cv2.resize(frame, self.reduced_size, interpolation=cv2.INTER_LINEAR)

    def enlarged(self, image: Array) -> Array:
        resized = cv2.resize(image, self.full_size, interpolation=cv2.INTER_LINEAR)
        return cv2.threshold(resized, 127, 255, cv2.THRESH_BINARY)[1]


def as_image(mask: Masks) -> Array:
    return mask.view(np.uint8) * np.uint8(255)


def close_gaps(moving: Array, settings: Segmentation) -> Array:
    """Join the parts of a silhouette by dilation and then erosion."""
    dilated = cv2.dilate(moving, SQUARE_3X3, iterations=settings.dilations)
    return cv2.erode(dilated, SQUARE_3X3, iterations=settings.erosions)


def largest_region(moving: Array) -> Masks:
    """The largest connected region, or a blank mask if even that is too small to be a person."""
    contours, _ = cv2.findContours(moving, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(contours, key=cv2.contourArea, default=None)
    inside = np.zeros_like(moving)
    if largest is not None and cv2.contourArea(largest) >= MIN_PERSON_AREA * moving.size:
        cv2.drawContours(inside, [largest], 0, 1, cv2.FILLED)
    return cv2.bitwise_and(inside, moving).view(bool)


def with_upper_body(person: Masks, moving: Array) -> Masks:
    """Join a region that lies directly above the person, as head and shoulders do when the waist cannot be seen."""
    left, top, width, height = cv2.boundingRect(person.view(np.uint8))
    if width > 1.2 * height or top == 0:
        return person
    above = np.zeros_like(moving)
    search_area = np.s_[max(top - height, 0) : top + height // 4, left : left + width]
    above[search_area] = moving[search_area] & ~as_image(person[search_area])
    upper = largest_region(above)
    _, upper_top, upper_width, upper_height = cv2.boundingRect(upper.view(np.uint8))
    upper_bottom = upper_top + upper_height
    is_upright_part = (
        upper_height >= upper_width and upper_top < top and np.count_nonzero(upper) > 0.08 * np.count_nonzero(person)
    )
    if not is_upright_part or top - upper_bottom > 0.7 * height:
        return person
    # The gap is filled with the convex hull of the two ends that face each other.
    joined = (person | upper).view(np.uint8)
    gap_rows = np.s_[upper_bottom - upper_height // 3 - 1 : max(top + height // 6, upper_bottom) + 1]
    cv2.fillConvexPoly(joined[gap_rows], cv2.convexHull(cv2.findNonZero(joined[gap_rows])), 1)
    return joined.view(bool)


def are_fragments(masks: Masks) -> bool:
    """Whether the masks are what is left of a person who stays in place, and so is part of the median background.

    Such masks do not travel, and they do not keep the area and height of a whole person.
    """
    visible = np.flatnonzero(masks.any(axis=(1, 2)))
    if not len(visible):
        return True
    boxes = bounding_boxes(masks, visible)
    small_area, large_area = np.percentile(masks[visible[0] : visible[-1] + 1].sum(axis=(1, 2)), [20, 80])
    keeps_area = small_area > 0.6 * large_area
    keeps_height = np.median(boxes[:, 3]) > 0.75 * np.count_nonzero(masks.any(axis=(0, 2)))
    return not (boxes_travel(boxes, masks.shape[2]) or (keeps_area and keeps_height))


def boxes_travel(boxes: Array, frame_width: int) -> bool:
    """Whether successive bounding boxes move in small steps across the frame, or by twice their own size."""
    sizes = boxes[:, 2:]
    centres = boxes[:, :2] + sizes / 2
    steps = np.diff(centres, axis=0, prepend=centres[:1])
    steps[(abs(steps) > sizes).any(axis=1)] = 0  # A jump from one region to another is not travel.
    distance = np.minimum(np.ptp(steps.cumsum(axis=0), axis=0), np.ptp(centres, axis=0))
    return bool(distance[0] > 0.75 * frame_width or (distance > 2 * np.percentile(sizes, 90, axis=0)).any())


def shows_partial_body(masks: Masks) -> bool:
    """Whether a part of the person is probably missing, as when a shirt has the colour of the background.

    A part that comes and goes makes the silhouette's height jump from frame to frame. Legs without a torso are
    recognised by the gap between them, which then reaches into the upper half of the silhouette.
    Frames in which the person touches the left or right edge are not judged.
    """
    judged = np.flatnonzero(masks.any(axis=(1, 2)) & ~masks[:, :, [0, -1]].any(axis=(1, 2)))
    if len(judged) < 5:
        return False
    boxes = bounding_boxes(masks, judged)
    heights = boxes[:, 3]
    height_jumps = abs(np.diff(heights)) > 0.2 * np.maximum(heights[1:], heights[:-1])
    is_next_frame = np.diff(judged) == 1
    only_legs = [
        has_high_crotch(masks[frame, top : top + height, left : left + width])
        for frame, (left, top, width, height) in zip(judged, boxes, strict=True)
    ]
    return bool(np.mean(height_jumps & is_next_frame) > 0.1 or np.mean(only_legs) > 0.2)


def has_high_crotch(cropped_mask: Masks) -> bool:
    """Whether nearly all the rows from 40% to 80% of the height cross two separate parts, as they cross two legs."""
    height = len(cropped_mask)
    rows = cropped_mask[int(0.4 * height) : int(0.8 * height) + 1]
    parts_per_row = np.count_nonzero(np.diff(rows, axis=1, prepend=False) & rows, axis=1)
    return bool(np.mean(parts_per_row == 2) > 0.85)


def bounding_boxes(masks: Masks, frames: Array) -> Array:
    """The left, top, width and height of the silhouette in each of the frames."""
    return np.array([cv2.boundingRect(masks[frame].view(np.uint8)) for frame in frames])
