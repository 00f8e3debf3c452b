"""From a mask to the network's input. Training and use both go through this module.

A contour is an array of complex points x + iy along its last axis, anticlockwise, with y pointing up.
"""

import cv2
import numpy as np

from benchbox import Array, Masks
from benchbox_plugins.geometry.contours import BINOMIAL_KERNEL, largest_outer_contour, resample_contour

POINTS = 256
"""The number of points along a contour."""
ANCHORS = np.arange(0, POINTS, 4)
"""The points that the network gets features for."""
LAGS = np.array([1, 2, 4, 8, 14, 22, 32, 46, 64, 90])
LAGS = np.concatenate([LAGS, -LAGS, [POINTS // 2]])
"""How many points ahead of an anchor, or behind it, the other points in its features lie."""
CHANNELS = 3 * (len(LAGS) + 1) + 1
VIEW_NAMES = ("outline", "closed", "isotropic")
CLOSING_RADIUS = 0.24
"""The radius of the disc that closes a shape, relative to the square root of its convex hull's area."""
CLOSING_RESOLUTION = 48
"""The length in pixels of that square root, on the image where the shape is closed."""
TINY = 1e-6


def outline_and_closing(mask: Masks) -> Array:
    """The outer contour of the largest part, and that of its morphological closing, as `(2, POINTS)`.

    Closing fills slits and the gaps between limbs. Both contours are centred and scaled by the closed one.
    """
    boundary = largest_outer_contour(mask)
    contours = np.stack([smooth_and_sample(boundary), closed_contour(boundary)])
    contours -= contours[1].mean()
    return np.asarray(contours / (rms_radius(contours[1]) + TINY), np.complex64)


def smooth_and_sample(boundary: Array) -> Array:
    """Equally spaced points along a chain of boundary pixels, without the steps between the pixels."""
    wrapped = boundary.take(np.arange(-2, len(boundary) + 2), mode="wrap")
    return resample_contour(np.convolve(wrapped, BINOMIAL_KERNEL, "valid"), POINTS)


def closed_contour(boundary: Array) -> Array:
    """The contour of the shape after a dilation and an erosion by one disc, in the boundary's coordinates."""
    pixels = np.column_stack([boundary.real, -boundary.imag]).astype(np.float32)
    hull_area = max(cv2.contourArea(cv2.convexHull(pixels)), len(pixels))
    scale, radius = CLOSING_RESOLUTION / hull_area**0.5, CLOSING_RADIUS * CLOSING_RESOLUTION
    origin = pixels.min(axis=0) - (radius + 3) / scale
    corners = (pixels - origin) * scale
    width, height = (corners.max(axis=0) + radius + 4).astype(int)
    background = np.ones((height, width), np.uint8)
    cv2.fillPoly(background, [np.round(16 * corners).astype(np.int32)], 0, shift=4)
    dilated = cv2.distanceTransform(background, cv2.DIST_L2, 5) <= radius
    closed = cv2.distanceTransform(dilated.view(np.uint8), cv2.DIST_L2, 5) > radius
    closed_boundary = largest_outer_contour(closed | (background == 0))
    return np.asarray(smooth_and_sample(closed_boundary) / scale + complex(origin[0], -origin[1]))


def add_isotropic_view(contours: Array) -> Array:
    """Append the outline, stretched so that the closed shape spreads equally in all directions.

    This affine normalisation takes out the aspect ratio. `contours` is `(..., 2, POINTS)`; the result has three views.
    """
    corner = contours[..., 1:, :]
    following = np.roll(corner, -1, axis=-1)
    # The polygon's moments, summed over the triangles between the origin and each edge.
    triangle_areas = (corner.conj() * following).imag
    weights = triangle_areas / (np.abs(triangle_areas.sum(axis=-1, keepdims=True)) + TINY)

    def mean_over_area(values: Array) -> Array:
        return np.asarray((weights * values).sum(axis=-1, keepdims=True))

    centroid = mean_over_area(corner + following) / 3
    complex_variance = mean_over_area(corner**2 + corner * following + following**2) / 6 - centroid**2
    squares = np.abs(corner) ** 2 + (corner * following.conj()).real + np.abs(following) ** 2
    variance = mean_over_area(squares) / 6 - np.abs(centroid) ** 2
    anisotropy = complex_variance / (variance + TINY)
    anisotropy /= np.maximum(1, np.abs(anisotropy) / 0.98)  # A line cannot be stretched to a disc.
    shear = anisotropy / (1 + np.sqrt(1 - np.abs(anisotropy) ** 2))
    original = contours[..., :1, :]
    return np.concatenate([contours, original - shear * original.conj()], axis=-2)


def mirror(contours: Array) -> Array:
    """The mirror images, still anticlockwise and from the same first point."""
    return np.roll(contours[..., ::-1], 1, axis=-1).conj()


def rms_radius(contours: Array) -> Array:
    return np.asarray(np.sqrt((contours.real**2 + contours.imag**2).mean(axis=-1, keepdims=True)))


def resample(contours: Array, starts: Array) -> Array:
    """Space the points of `(N, POINTS)` contours equally again, from the point of each that `starts` numbers."""
    closed = np.concatenate([contours, contours[:, :1]], axis=1)
    arc_lengths = np.zeros(closed.shape)
    np.abs(np.diff(closed)).cumsum(axis=1, out=arc_lengths[:, 1:])
    arc_lengths /= arc_lengths[:, -1:] + TINY
    rows = np.arange(len(contours))[:, None]
    wanted = (np.arange(POINTS) / POINTS + arc_lengths[rows, starts[:, None]]) % 1
    # Each contour gets an interval of its own, so that one call interpolates them all.
    points = np.interp(wanted + 2 * rows, (arc_lengths + 2 * rows).ravel(), closed.ravel())
    return np.asarray(points, np.complex64)


def anchor_features(contours: Array) -> Array:
    """The network's input `(N, anchors, CHANNELS)`, which ignores position, size and rotation.

    For each anchor it holds the offsets to other points of the contour and to the centre, in the frame of the anchor's
    tangent; the lengths of those offsets; and the logarithm of the contour's length.
    """
    contours = contours - contours.mean(axis=1, keepdims=True)
    contours /= rms_radius(contours) + TINY
    spacing = np.abs(np.diff(contours)).mean(axis=1)[:, None, None] + TINY
    anchors = contours[:, ANCHORS, None]
    offsets = contours[:, (ANCHORS[:, None] + LAGS) % POINTS] - anchors
    tangents = offsets[:, :, np.isin(LAGS, (2, 4))].sum(axis=2) - offsets[:, :, np.isin(LAGS, (-2, -4))].sum(axis=2)
    # A short offset is relative to its arc, and a long one to the shape's radius.
    arcs = np.abs(LAGS).astype(np.float32) * spacing
    offsets = np.concatenate([offsets * np.sqrt(1 / arcs**2 + 0.5), -anchors], axis=2)
    offsets *= (tangents.conj() / (np.abs(tangents) + TINY))[:, :, None]
    log_length = np.broadcast_to(np.log(spacing * POINTS / (2 * np.pi)), anchors.shape)
    return np.concatenate([offsets.real, offsets.imag, np.abs(offsets), log_length], axis=2, dtype=np.float32)


def network_input(mask: Masks) -> Array:
    """The features of a shape's three views and then of their mirror images, each from its outermost point."""
    views = add_isotropic_view(outline_and_closing(mask))
    outermost = np.abs(views - views.mean(axis=1, keepdims=True)).argmax(axis=1)
    views = resample(views, outermost)
    return anchor_features(np.concatenate([views, mirror(views)]))
