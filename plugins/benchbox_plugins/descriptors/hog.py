"""Histograms of oriented gradients (HOG; Dalal and Triggs 2005) of a window's mean silhouette and of its motion."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins import references
from benchbox_plugins.descriptors.feature_names import combine_names, numbered_names
from benchbox_plugins.geometry.alignment import anchor_points, boxes_and_centroids, resample_on_canvas
from benchbox_plugins.geometry.scale import longer_box_sides

SILHOUETTE_FRACTION = 7 / 8
"""The silhouette's longer side, as a fraction of the side of the image that it is drawn on."""
TEMPLATE_NAMES = ("mean", "appearing", "vanishing")


def hog(
    masks: Masks,
    spans: Sequence[Span],
    *,
    orientations: Annotated[int, Meta(ge=2, le=36)] = 9,
    cells: Annotated[int, Meta(ge=1, le=16)] = 8,
    cell_size: Annotated[int, Meta(ge=2, le=16)] = 8,
) -> list[Array]:
    """Histograms of oriented gradients of the mean silhouette, and of the pixels that appear and vanish.

    orientations: the number of orientation bins from 0 to 180 degrees
    cells: the number of cells along each side of the image
    cell_size: the side of a cell, in pixels
    """
    frames = align_frames(masks, cells * cell_size)
    features = []
    for start, stop in spans:
        histograms = cell_histograms(temporal_templates(frames[start:stop]), orientations, cell_size)
        features.append(np.sqrt(histograms).ravel())
    return features


def align_frames(masks: Masks, image_size: int) -> Array:
    """Centre each silhouette on a square grey image, and scale it so that its longer side is always the same."""
    boxes, centroids = boxes_and_centroids(masks)
    pixel_sizes = longer_box_sides(boxes) / (SILHOUETTE_FRACTION * image_size)
    return resample_on_canvas(masks, boxes, anchor_points(boxes, centroids), pixel_sizes, (image_size, image_size))


def temporal_templates(frames: Array) -> Array:
    """Three images: the mean frame, and the mean gain and loss of each pixel from one frame to the next."""
    changes = np.diff(frames, axis=0)
    step_count = max(len(changes), 1)
    appearing = np.maximum(changes, 0).sum(axis=0) / step_count
    vanishing = np.maximum(-changes, 0).sum(axis=0) / step_count
    return np.stack([frames.mean(axis=0), appearing, vanishing])


def cell_histograms(images: Array, orientations: int, cell_size: int) -> Array:
    """The mean gradient magnitude by cell and orientation of square images, as `(images, rows, columns, bins)`."""
    vertical, horizontal = np.zeros_like(images), np.zeros_like(images)
    vertical[:, 1:-1] = images[:, 2:] - images[:, :-2]
    horizontal[:, :, 1:-1] = images[:, :, 2:] - images[:, :, :-2]
    image, row, column = pixels = np.nonzero((vertical != 0) | (horizontal != 0))
    vertical, horizontal = vertical[pixels].astype(float), horizontal[pixels].astype(float)
    orientation_bin = np.floor(np.arctan2(vertical, horizontal) / np.pi * orientations).astype(int) % orientations
    cells = images.shape[1] // cell_size
    histograms = np.zeros((len(images), cells, cells, orientations))
    np.add.at(
        histograms, (image, row // cell_size, column // cell_size, orientation_bin), np.hypot(vertical, horizontal)
    )
    return histograms / cell_size**2


def name_features(*, orientations: int, cells: int, cell_size: int) -> list[str]:
    grid = numbered_names("row", cells), numbered_names("column", cells)
    return combine_names(["hog"], TEMPLATE_NAMES, *grid, numbered_names("orientation", orientations))


def draw_steps(masks: Masks, *, orientations: int, cells: int, cell_size: int) -> list[Picture]:
    templates = temporal_templates(align_frames(masks, cells * cell_size))
    magnitudes = cell_histograms(templates, orientations, cell_size).sum(axis=3)
    return [
        Picture("Aligned silhouettes over time", dict(zip(TEMPLATE_NAMES, templates, strict=True))),
        Picture("Gradient magnitude in each cell", dict(zip(TEMPLATE_NAMES, magnitudes, strict=True))),
    ]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    clip_defaults = benchbox.Defaults(filters=["face-right"], classifier="nn:metric=cosine")
    return [
        benchbox.Descriptor.per_clip(
            "hog",
            hog,
            sequence=False,
            action=clip_defaults,
            gait=clip_defaults,
            shape=benchbox.Defaults(classifier="nn:metric=cosine"),
            cache=True,
            nogil=True,
            steps=draw_steps,
            feature_names=name_features,
            reference=references.DALAL_2005,
        )
    ]
