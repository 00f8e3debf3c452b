"""Nair, "Action Recognition Based on Multi-Level Representation of 3D Shape", 2010, chapter 4.

The equation, figure and section numbers are those of this thesis.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins import references
from benchbox_plugins.descriptors.feature_names import combine_names, numbered_names
from benchbox_plugins.descriptors.rtransform import MAX_LEVELS_DRAWN, AngleCount, LevelCount, name_angles
from benchbox_plugins.descriptors.step_pictures import panels_over_time
from benchbox_plugins.geometry.run_lengths import encode_run_lengths
from benchbox_plugins.geometry.scale import scale_to_size

BORDER = 3
"""The margin of background, in pixels, that the second derivatives need."""
TRANSLATION_BINS = 128
"""The length of the R-translation vector."""
Weight = Annotated[float, Meta(ge=0, le=1e4)]


def edt_rtransform(
    masks: Masks,
    spans: Sequence[Span],
    *,
    levels: LevelCount = 8,
    angles: AngleCount = 180,
    dilate: Annotated[int, Meta(ge=0, le=20)] = 1,
    aspect: Annotated[float, Meta(gt=0, le=1e4)] = 20.0,
    k: Weight = 1.0,
    squared: bool = False,
    traces: bool = True,
    spacing: Annotated[float, Meta(gt=0, le=10)] = 0.25,
    each: bool = False,
    translation: Weight = 100.0,
    size: Annotated[int, Meta(ge=8, le=1024)] = 70,
) -> Iterator[Array]:
    """R-transforms of the nested levels of a space-time shape's distance transform (Nair 2010).

    levels: the number of nested levels that the space-time shape is cut into
    angles: the number of projection angles from 0 to 180 degrees
    dilate: the number of pixels by which the masks are thickened first
    aspect: the distance between consecutive frames, in pixels
    k: the weight of the derivatives that are added to the distance transform (K in eq. 4-5)
    squared: whether to add squared first derivatives instead of second derivatives
    traces: whether to keep the traces that neighbouring frames leave outside the silhouette
    spacing: the distance between levels, in standard deviations of the logarithm of the gradient
    each: whether to normalise each R-transform by its own area, instead of all those of a window by one factor
    translation: the weight of the R-translation vectors, which describe how far the person has moved
    size: the size in pixels that a much larger or much smaller person is scaled to
    """
    from benchbox_plugins.kernels.radon import level_set_energies

    for distances in space_time_shapes(scale_to_size(masks, size), spans, dilate, aspect):
        gradient, positive_values = space_time_gradient(distances, k, squared, traces)
        level_images = segment_into_levels(gradient, positive_values, levels, spacing)
        origin = nearest_pixel_to_centroid(distances[0])
        r_transforms, energy_by_distance = level_set_energies(level_images, levels, angles, origin, fixed_point=True)
        if each:
            r_transforms = angles * normalise_by_sum(r_transforms, axis=2)
        else:
            r_transforms = r_transforms.size * normalise_by_sum(r_transforms, axis=None)
        yield np.hstack([r_transforms.reshape(len(distances), -1), translation * r_translation(energy_by_distance)])


def space_time_shapes(masks: Masks, spans: Sequence[Span], dilation: int, frame_distance: float) -> Iterator[Array]:
    """Yield each window's 3-D distance transform (4.2.1). Overlapping windows share the work within each frame."""
    from benchbox_plugins.kernels.distance_transform import (
        extend_distances_through_time,
        squared_distances_within_frames,
    )

    masks = benchbox.crop(masks, BORDER + dilation)
    stacked_frames = masks.view(np.uint8).reshape(-1, masks.shape[2])
    square = np.ones((2 * dilation + 1, 2 * dilation + 1), np.uint8)
    dilated = cv2.dilate(stacked_frames, square).reshape(masks.shape).view(bool)
    boxes = encode_run_lengths(dilated).boxes()
    squared_distances = squared_distances_within_frames(dilated, boxes)
    for start, stop in spans:
        top, _, left, _ = boxes[start:stop].min(axis=0) - BORDER
        _, bottom, _, right = boxes[start:stop].max(axis=0) + BORDER
        yield extend_distances_through_time(squared_distances[start:stop, top:bottom, left:right], frame_distance)


def space_time_gradient(distances: Array, weight: float, squared: bool, keep_traces: bool) -> tuple[Array, Array]:
    """Return the thesis's gradient of the distance transform (eq. 4-5), and a flat array of its positive values."""
    from benchbox_plugins.kernels.distance_transform import MIN_POSITIVE, add_weighted_laplacian

    if squared:
        axes = [axis for axis, length in enumerate(distances.shape) if length > 1]
        gradient = distances + weight * sum(np.gradient(distances, axis=axis) ** 2 for axis in axes)
    else:
        gradient, positive_values = add_weighted_laplacian(distances, weight)
        if keep_traces:
            return gradient, positive_values
    if not keep_traces:
        gradient = gradient * (distances > 0)
    return gradient, gradient[gradient > MIN_POSITIVE]


def segment_into_levels(gradient: Array, positive_values: Array, n_levels: int, spacing: float) -> Array:
    """Return each voxel's level, or 0 if it is in none.

    The thresholds are on log(1 + gradient). They start at its minimum, and are `spacing` standard deviations apart.
    """
    from benchbox_plugins.kernels.distance_transform import count_thresholds_reached

    if not len(positive_values):
        return np.zeros(gradient.shape, np.uint8)
    lowest = float(positive_values.min())
    deviation = cv2.meanStdDev(np.log(1 + positive_values))[1].item()
    log_steps = np.minimum(np.arange(n_levels) * spacing * deviation, 60)  # The limit avoids overflow in float32.
    thresholds = lowest + (1 + lowest) * np.expm1(log_steps)
    return count_thresholds_reached(gradient.ravel(), thresholds.astype(np.float32)).reshape(gradient.shape)


def nearest_pixel_to_centroid(image: Array) -> tuple[int, int]:
    """Return the row and column nearest to the centroid of the pixels that are not zero."""
    moments = cv2.moments(image, binaryImage=True)
    return round(moments["m01"] / moments["m00"]), round(moments["m10"] / moments["m00"])


def r_translation(energy_by_distance: Array) -> Array:
    """Return each frame's R-translation vector: eq. 4-8 over the full circle, where it is an even function of s."""
    max_distance = energy_by_distance.shape[1] // 2
    return normalise_by_sum(energy_by_distance @ distance_binning_matrix(max_distance), axis=1)


@functools.lru_cache(maxsize=256)
def distance_binning_matrix(max_distance: int) -> Array:
    """Return the matrix that sums the values for s from -max_distance to max_distance into bins of |s|.

    The first half of the bins are one pixel wide. The others grow wider, so that every distance has a bin.
    """
    distances = np.abs(np.arange(-max_distance, max_distance + 1))[:, None]
    half = TRANSLATION_BINS // 2
    bins = np.where(distances <= half, distances, TRANSLATION_BINS - half**2 / np.maximum(distances, 1)).astype(int)
    weights = np.where(distances == 0, 2, 1)  # Every distance but 0 occurs twice, as s and as -s.
    return np.asarray((bins == np.arange(TRANSLATION_BINS)) * weights, np.float32)


def normalise_by_sum(values: Array, axis: int | None) -> Array:
    """Scale the values to sum to 1 along an axis. Values that are all zero stay zero."""
    return np.asarray(values / np.maximum(values.sum(axis=axis, keepdims=True), np.float32(1e-20)))


def name_features(*, levels: int, angles: int, **_: Any) -> list[str]:
    r_transforms = combine_names(["rtransform"], numbered_names("level", levels), name_angles(angles))
    return r_transforms + numbered_names("rtranslation_", TRANSLATION_BINS)


def draw_steps(masks: Masks, **params: Any) -> list[Picture]:
    """Draw the thesis's Figs. 4.5 to 4.9."""
    spans, n_levels = [(0, len(masks))], params["levels"]
    [distances] = space_time_shapes(scale_to_size(masks, params["size"]), spans, params["dilate"], params["aspect"])
    gradient, positive_values = space_time_gradient(distances, params["k"], params["squared"], params["traces"])
    level_images = segment_into_levels(gradient, positive_values, n_levels, params["spacing"])
    [features] = edt_rtransform(masks, spans, **params)
    r_transforms = features[:, :-TRANSLATION_BINS].reshape(len(masks), n_levels, -1)
    r_translations = features[:, -TRANSLATION_BINS:]
    middle = len(masks) // 2
    level_sets = {f"level {index + 1}": level_images[middle] > index for index in range(n_levels)[:MAX_LEVELS_DRAWN]}
    surfaces = {f"level {index + 1}": r_transforms[:, index] for index in sorted({0, n_levels // 2, n_levels - 1})}
    pictures = [
        Picture("3-D distance transform", panels_over_time(distances)),
        Picture("Its gradient, as log(1 + value)", panels_over_time(np.log1p(np.maximum(gradient, 0)))),
        Picture(f"The levels of step {middle}", level_sets),
    ]
    if len(masks) == 1:
        curves = {title: surface[0] for title, surface in surfaces.items()} | {"R-translation": r_translations[0]}
        return [*pictures, Picture("R-transforms", curves)]
    return [
        *pictures,
        Picture("R-transforms", surfaces, surface=("step", "angle")),
        Picture("R-translation", {"level 1": r_translations}, surface=("step", "distance")),
    ]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    return [
        benchbox.Descriptor.per_clip(
            "edt-rtransform",
            edt_rtransform,
            sequence=True,
            cache=True,
            nogil=True,
            steps=draw_steps,
            feature_names=name_features,
            reference=references.NAIR_2010,
            developed_on=["weizmann"],
        )
    ]
