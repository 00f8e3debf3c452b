"""Helpers for the pictures of a descriptor's steps, which `benchbox show` and the manual draw."""

from collections.abc import Sequence

import cv2
import numpy as np

from benchbox import Array, Masks

MAX_PANELS = 6
PANEL_SIZE = 240
"""The longer side of a drawing, in pixels."""
GREY, ORANGE = (96, 96, 96), (255, 160, 0)


def evenly_spaced_frames(frame_count: int) -> list[int]:
    """Return up to six evenly spaced frame numbers, from the first frame to the last."""
    return sorted(set(np.linspace(0, frame_count - 1, MAX_PANELS).astype(int).tolist()))


def panels_over_time(images: Array) -> dict[str, Array]:
    """Pick evenly spaced images from a `(T, H, W)` stack, and give each a title."""
    return {f"step {step}": images[step] for step in evenly_spaced_frames(len(images))}


def draw_curves_on_silhouette(mask: Masks, curves: Sequence[Array]) -> Array:
    """Draw the silhouette in grey under closed orange curves. Each curve is `(N, 2)`, as x and y in pixels."""
    mask_corners = np.array([(0, 0), mask.shape[::-1]]) - 0.5
    all_points = np.concatenate([mask_corners, *curves])
    lowest, highest = all_points.min(axis=0), all_points.max(axis=0)
    zoom = PANEL_SIZE / (highest - lowest).max()
    offset = 2 - lowest * zoom
    width, height = np.ceil((highest - lowest) * zoom).astype(int) + 5
    matrix = np.column_stack([np.eye(2) * zoom, offset])
    silhouette = cv2.warpAffine(mask.astype(np.uint8), matrix, (width, height), flags=cv2.INTER_NEAREST)
    image = silhouette[..., None] * np.array(GREY, np.uint8)
    polygons = [np.rint(curve * zoom + offset).astype(np.int32) for curve in curves]
    return cv2.polylines(image, polygons, True, ORANGE, 2, cv2.LINE_AA)


def draw_contour_points(mask: Masks, points: Array) -> Array:
    """Draw the silhouette in grey under some points x + iy of its contour. The first is red, and the last is yellow."""
    zoom = -(-PANEL_SIZE // max(mask.shape))
    image: Array = mask.repeat(zoom, axis=0).repeat(zoom, axis=1)[..., None] * np.array(GREY, np.uint8)
    for point, green in zip(points, np.linspace(0, 255, len(points)), strict=True):
        centre = int((point.real + 0.5) * zoom), int((0.5 - point.imag) * zoom)
        cv2.circle(image, centre, max(image.shape) // 100, (255, green, 0), cv2.FILLED)
    return np.asarray(image)


def ellipse_of_second_moments(mask: Masks) -> Array:
    """Return points `(N, 2)` on the ellipse that has the silhouette's centroid and second moments."""
    pixels = np.argwhere(mask)[:, ::-1]
    variances, axes = np.linalg.eigh(np.cov(pixels.T, bias=True))
    return np.asarray(pixels.mean(axis=0) + (unit_circle() * 2 * np.sqrt(variances.clip(0))) @ axes.T)


def unit_circle() -> Array:
    """Return points `(N, 2)` on a circle of radius 1."""
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])
