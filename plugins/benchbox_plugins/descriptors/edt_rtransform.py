"""Nair, "Action Recognition Based on Multi-Level Representation of 3D Shape", 2010, chapter 4."""

import functools
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins import references
from benchbox_plugins.descriptors.panels import over_time
from benchbox_plugins.descriptors.rtransform import Angles, Levels
from benchbox_plugins.geometry.runs import runs_of
from benchbox_plugins.geometry.scale import to_size

BORDER = 3
"""Background that the second derivatives reach into."""
DISTANCES = 128
"""The length of the R-translation vector."""
Weight = Annotated[float, Meta(ge=0, le=1e4)]


def edt_rtransform(
    masks: Masks,
    spans: Sequence[Span],
    *,
    levels: Levels = 8,
    angles: Angles = 180,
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

    levels: how many nested levels
    angles: directions of projection over the half circle
    dilate: pixels by which masks are thickened first
    aspect: the distance between frames, in pixels
    k: the weight of the derivatives in eq. 4-5
    squared: use squared first derivatives in place of second ones
    traces: keep the traces of neighbouring frames outside the silhouette
    spacing: between levels, in standard deviations
    each: scale each R-transform by its own area, and not all of a window's by one factor
    translation: the weight of the R-translation vectors
    size: a person much larger or smaller than this many pixels is scaled to it
    """
    from benchbox_plugins.kernels.radon import energies

    for distances in space_time_shapes(to_size(masks, size), spans, dilate, aspect):
        segmented = segment(*gradient(distances, k, squared, traces), levels, spacing)
        first = cv2.moments(distances[0], binaryImage=True)
        centroid = round(first["m01"] / first["m00"]), round(first["m10"] / first["m00"])
        r_set, by_distance = energies(segmented, levels, angles, centroid)
        r_set = angles * normalised(r_set, axis=2) if each else r_set.size * normalised(r_set, axis=None)
        yield np.hstack([r_set.reshape(len(r_set), -1), translation * r_translation(by_distance)])


def space_time_shapes(masks: Masks, spans: Sequence[Span], dilate: int, aspect: float) -> Iterator[Array]:
    """Each window's 3-D distance transform (4.2.1). The passes within a frame are shared among windows."""
    from benchbox_plugins.kernels.distance import squared_in_frames, through_time

    masks = benchbox.crop(masks, BORDER + dilate)
    stacked = masks.view(np.uint8).reshape(-1, masks.shape[2])
    thick = cv2.dilate(stacked, np.ones((2 * dilate + 1,) * 2, np.uint8)).reshape(masks.shape).view(bool)
    boxes = runs_of(thick).boxes()
    squares = squared_in_frames(thick, boxes)
    for start, stop in spans:
        top, _, left, _ = boxes[start:stop].min(axis=0) - BORDER
        _, bottom, _, right = boxes[start:stop].max(axis=0) + BORDER
        yield through_time(squares[start:stop, top:bottom, left:right], aspect)


def gradient(distances: Array, k: float, squared: bool, traces: bool) -> tuple[Array, Array]:
    """Eq. 4-5, and its values where it is positive."""
    from benchbox_plugins.kernels import distance

    if squared:
        axes = [axis for axis, side in enumerate(distances.shape) if side > 1]
        phi = distances + k * sum(np.gradient(distances, axis=axis) ** 2 for axis in axes)
    else:
        phi, positive = distance.gradient(distances, k)
        if traces:
            return phi, positive
    phi = phi if traces else phi * (distances > 0)
    return phi, phi[phi > distance.ROUNDING]


def segment(phi: Array, positive: Array, levels: int, spacing: float) -> Array:
    """Each voxel's level, 0 for none: thresholds on log(1 + phi) start at its minimum, `spacing` deviations apart."""
    from benchbox_plugins.kernels.distance import count_reached

    if not len(positive):
        return np.zeros(phi.shape, np.uint8)
    lowest, deviation = float(positive.min()), cv2.meanStdDev(np.log(1 + positive))[1].item()
    thresholds = lowest + (1 + lowest) * np.expm1(np.minimum(np.arange(levels) * spacing * deviation, 60))
    return count_reached(phi.ravel(), thresholds.astype(np.float32)).reshape(phi.shape)


def r_translation(by_distance: Array) -> Array:
    """Eq. 4-8 over the full circle, where it is even in s.

    Bins are a pixel wide up to half of `DISTANCES`, and then widen so that any distance has one.
    """
    return normalised(by_distance @ folding(by_distance.shape[1] // 2), axis=1)


@functools.lru_cache(maxsize=256)
def folding(reach: int) -> Array:
    """The matrix that sums values for s from -reach to reach into the bins of |s|."""
    s, half = np.abs(np.arange(-reach, reach + 1))[:, None], DISTANCES // 2
    bins = np.where(s <= half, s, DISTANCES - half**2 / np.maximum(s, 1)).astype(int)
    weights = np.where(s == 0, 2, 1)  # Every other distance occurs twice, as s and as -s.
    return np.asarray((bins == np.arange(DISTANCES)) * weights, np.float32)


def normalised(values: Array, axis: int | None) -> Array:
    return np.asarray(values / np.maximum(values.sum(axis=axis, keepdims=True), np.float32(1e-20)))


def pictures(masks: Masks, **params: Any) -> list[Picture]:
    """The thesis's Figs. 4.5 to 4.9."""
    spans, levels, angles = [(0, len(masks))], params["levels"], params["angles"]
    [distances] = space_time_shapes(to_size(masks, params["size"]), spans, params["dilate"], params["aspect"])
    phi, positive = gradient(distances, params["k"], params["squared"], params["traces"])
    segmented = segment(phi, positive, levels, params["spacing"])
    [features] = edt_rtransform(masks, spans, **params)
    r_set = features[:, :-DISTANCES].reshape(len(masks), levels, angles)
    middle = len(masks) // 2
    surfaces = {f"level {level + 1}": r_set[:, level] for level in sorted({0, levels // 2, levels - 1})}
    return [
        Picture("3-D distance transform", over_time(distances)),
        Picture("Its gradient, as log(1 + value)", over_time(np.log1p(np.maximum(phi, 0)))),
        Picture(f"Levels of step {middle}", {f"level {n + 1}": segmented[middle] > n for n in range(min(levels, 8))}),
        Picture("R-transform set", surfaces, surface=("step", "angle")),
        Picture("R-translation", {"level 1": features[:, -DISTANCES:]}, surface=("step", "distance")),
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
            steps=pictures,
            reference=references.NAIR_2010,
            developed_on=["weizmann"],
        )
    ]
