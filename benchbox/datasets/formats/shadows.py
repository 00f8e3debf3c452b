"""Telling a person from their shadow. Footage may be grey, so the rules use edges and geometry, and not colour."""

import cv2
import numpy as np

from benchbox.core.arrays import Array, Masks

SHARP_EDGE = 0.075
"""A change of the log brightness by this much per pixel is the edge of an object, and not a shadow's penumbra."""
DARK_OFFSET = 8
"""This is added to grey levels before their logarithm is taken, so that noise in black areas makes no edges."""
KNEE_HEIGHT = 0.72
"""How far down a standing person's knees are, as a share of the height."""


def find_soft_shadows(frame: Array, background: Array) -> Masks:
    """Find pixels that are darker in all channels, and that no sharp edge separates from unchanged ones."""
    log_ratio = log_brightness(frame) - log_brightness(background)
    smoothed = cv2.GaussianBlur(log_ratio, (0, 0), 0.8)
    gradients = cv2.magnitude(cv2.Sobel(smoothed, -1, 1, 0, scale=1 / 8), cv2.Sobel(smoothed, -1, 0, 1, scale=1 / 8))
    gradient, brightening = channel_maximum(gradients), channel_maximum(smoothed)
    # Closing seals the gaps where a person's clothes match the background.
    edges = cv2.morphologyEx((gradient > SHARP_EDGE).view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    region_count, region_image = cv2.connectedComponents(1 - edges, connectivity=4)
    regions = np.asarray(region_image, np.int32)
    unchanged_pixels = np.bincount(regions[channel_maximum(abs(smoothed)) < 0.05], minlength=region_count)
    is_background = unchanged_pixels > 0.02 * regions.size
    is_background[0] = False  # Region 0 is the edges themselves.
    # The band of edge pixels is wider than the edge, and its outer half belongs to the shadow.
    outside = cv2.dilate(is_background[regions].view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    shadow: Masks = outside.view(bool) & (brightening < 0)
    return shadow


def log_brightness(frame: Array) -> Array:
    return cv2.log(frame.astype(np.float32) + DARK_OFFSET)


def channel_maximum(image: Array) -> Array:
    blue, green, red = cv2.split(image)
    return cv2.max(blue, cv2.max(green, red))


def without_flat_regions(moving: Array) -> Array:
    """Erase regions that are too flat for a person, such as the shadow of someone who is outside the frame."""
    contours, _ = cv2.findContours(moving, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    frame_height, frame_width = moving.shape
    flat_contours = []
    for contour in contours:
        left, top, width, height = cv2.boundingRect(contour)
        touches_edge = left == 0 or left + width == frame_width or top + height == frame_height
        is_streak = height < frame_height / 15
        if width > (4 if touches_edge or is_streak else 10) * height:
            flat_contours.append(contour)
    return cv2.drawContours(moving.copy(), flat_contours, -1, 0, cv2.FILLED)


def without_ground_shadow(person: Masks) -> Masks:
    """Cut off a long shadow that runs sideways from an upright person's feet.

    It must reach the edge of the frame, be about as long as the person is tall, or be thinner than a leg. So a stride
    stays, and so do the legs of someone who sits on the ground.
    """
    left, top, width, height = cv2.boundingRect(person.view(np.uint8))
    knees = top + int(KNEE_HEIGHT * height)
    body_left, _, body_width, _ = cv2.boundingRect(person[:knees].view(np.uint8))
    if not 0 < body_width < height:
        return person
    left_overhang, right_overhang = body_left - left, left + width - body_left - body_width
    reaches_left_edge = left == 0 and left_overhang > 0.25 * height
    reaches_right_edge = left + width == person.shape[1] and right_overhang > 0.25 * height
    is_long = max(left_overhang, right_overhang) > 0.9 * height
    overhang = np.delete(person[knees:, left : left + width], np.s_[left_overhang : left_overhang + body_width], axis=1)
    is_thin = overhang.shape[1] > 0.3 * height and np.median(overhang.sum(axis=0)) < 0.07 * height
    if not (reaches_left_edge or reaches_right_edge or is_long or is_thin):
        return person

    # Legs are followed down from the knees. A row of a leg may lie only a little to the side of the row above it.
    trimmed = person.copy()
    sideways_step = np.ones((1, 3), np.uint8)
    long_run = np.ones((1, int(0.25 * height) | 1), np.uint8)
    in_long_run = cv2.morphologyEx(person[knees:].view(np.uint8), cv2.MORPH_OPEN, long_run).view(bool)
    for row in range(knees, top + height):
        below_leg = trimmed[row - 1]
        beside_leg = cv2.dilate(below_leg[np.newaxis].view(np.uint8), sideways_step, iterations=2)[0].view(bool)
        trimmed[row] &= np.where(in_long_run[row - knees], below_leg, beside_leg)
    return trimmed
