"""Ahmad and Lee, "Human action recognition using shape and CLG-motion flow", as Nair's thesis gives it in 2.2.4."""

from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Span
from benchbox_plugins import references
from benchbox_plugins.geometry.alignment import locate, on_canvas
from benchbox_plugins.geometry.moments import hu_roots, zernike_magnitudes
from benchbox_plugins.geometry.runs import runs_of
from benchbox_plugins.geometry.scale import stature

SIDE = 32
"""Cells along the canvas. They are coarse enough for a limb to move about one a frame, as linearised flow needs."""
REACH = 1.4
"""The canvas's side in statures."""
PRESMOOTHING = 1.0
"""The blur, in cells, that gives a mask the slopes that flow is read from."""
SWEEPS = 50
BLOCK = 64
"""Pairs of frames whose flow is solved together."""


def shape_flow(
    masks: Masks,
    spans: Sequence[Span],
    *,
    degree: Annotated[int, Meta(ge=2, le=64)] = 6,
    bins: Annotated[int, Meta(ge=1, le=SIDE)] = 8,
    smoothness: Annotated[float, Meta(ge=0.001, le=0.1)] = 0.01,
    integration: Annotated[float, Meta(ge=0.1, le=8)] = 1.0,
) -> list[Array]:
    """Each frame's moments, deviations and projections, with the optical flow of its quadrants.

    degree: the highest degree of the Zernike moments
    bins: values in each of the projections onto x and y
    smoothness: the weight of the flow's global smoothness term
    integration: the standard deviation of the flow's local neighbourhood, in cells of the 32 x 32 canvas
    """
    (boxes, centres), runs = locate(masks), runs_of(masks)
    cell = REACH * stature(masks) / SIDE
    canvas = on_canvas(masks, boxes, centres, np.full(len(masks), cell), (SIDE, SIDE))
    frames = np.column_stack(
        [
            np.array([hu_roots(benchbox.crop(mask)) for mask in masks]),
            zernike_magnitudes(runs, degree),
            runs.areas() / (boxes[:, 1::2] - boxes[:, ::2]).prod(axis=1),
            profiles(canvas, bins),
            motion(canvas, centres[:, ::-1] / cell, smoothness, integration),
        ]
    )
    return [frames[start:stop] for start, stop in spans]


def profiles(canvas: Array, bins: int) -> Array:
    """Along x and then y: the mean absolute deviation from the centroid in statures, and the projection."""
    offsets, out = np.abs(np.arange(SIDE) - (SIDE - 1) / 2) * REACH / SIDE, []
    for projection in (canvas.sum(axis=1), canvas.sum(axis=2)):
        shares = projection / np.maximum(projection.sum(axis=1, keepdims=True), 1e-9)
        out += [shares @ offsets, cv2.resize(shares, (bins, len(shares)), interpolation=cv2.INTER_AREA) * SIDE / bins]
    return np.column_stack(out)


def motion(canvas: Array, track: Array, smoothness: float, integration: float) -> Array:
    """The centroid's velocity, then the flow about it in the whole silhouette and each quadrant, in cells a frame.

    A frame has the motion that led to it; the first has the second's.
    """
    before = np.maximum(np.arange(len(canvas)) - 1, 0)
    after = np.minimum(before + 1, len(canvas) - 1)
    out = []
    for start in range(0, len(canvas), BLOCK):
        first, second = canvas[before[start : start + BLOCK]], canvas[after[start : start + BLOCK]]
        out.append(by_quadrant(clg_flow(first, second, smoothness, integration), first + second))
    return np.hstack([track[after] - track[before], np.concatenate(out)])


def clg_flow(first: Array, second: Array, smoothness: float, integration: float) -> Array:
    """The combined local-global flow (u, v) between pairs of `(T, SIDE, SIDE)` images, as `(2, T, SIDE, SIDE)`."""
    from benchbox_plugins.kernels.flow import relax

    dy, dx = np.gradient(blur((first + second) / 2, PRESMOOTHING), axis=(1, 2))
    dt = blur(second - first, PRESMOOTHING)
    tensor = blur(np.array([dx * dx, dx * dy, dy * dy, dx * dt, dy * dt]), integration)
    return relax(tensor, smoothness, SWEEPS)


def blur(images: Array, sigma: float) -> Array:
    """A Gaussian on the last two axes, as a matrix, so that a stack of small images takes one product each way."""
    matrix = cv2.GaussianBlur(np.eye(SIDE, dtype=np.float32), (1, 0), sigma)
    return np.asarray(matrix @ images @ matrix.T)


def by_quadrant(flow: Array, weights: Array) -> Array:
    """The mean of u, v, |u| and |v| on the silhouette, over the whole and then over each quadrant, as `(T, 20)`."""
    halves = np.eye(2, dtype=np.float32).repeat(SIDE // 2, axis=1)
    fields = np.concatenate([flow * weights, np.abs(flow) * weights, weights[None]])
    quadrants = (halves @ fields @ halves.T).reshape(5, -1, 4)
    sums = np.concatenate([quadrants.sum(axis=2, keepdims=True), quadrants], axis=2)
    return np.hstack(tuple(sums[:4] / np.maximum(sums[4], 1e-3)))


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    defaults = benchbox.Defaults(filters=["face-right"], transforms=["standardize"], classifier="hmm:emission=gaussian")
    return [
        benchbox.Descriptor.per_clip(
            "shape-flow",
            shape_flow,
            sequence=True,
            action=defaults,
            gait=defaults,
            shape="it describes optical flow, and a still image has none; try hu+zernike",
            cache=True,
            nogil=True,
            reference=references.AHMAD_2008,
            developed_on=["weizmann", "casia-a"],
        )
    ]
