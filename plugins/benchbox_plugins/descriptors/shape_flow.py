"""Ahmad and Lee, "Human action recognition using shape and CLG-motion flow" (Nair's thesis, section 2.2.4)."""

from collections.abc import Sequence
from typing import Annotated, Any

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins import references
from benchbox_plugins.descriptors.feature_names import combine_names, numbered_names
from benchbox_plugins.descriptors.step_pictures import panels_over_time
from benchbox_plugins.geometry.alignment import boxes_and_centroids, resample_on_canvas
from benchbox_plugins.geometry.moments import HU_NAMES, hu_invariant_roots, name_zernike_moments, zernike_magnitudes
from benchbox_plugins.geometry.run_lengths import encode_run_lengths
from benchbox_plugins.geometry.scale import silhouette_size

CANVAS_CELLS = 32
"""The number of cells along the canvas. A limb moves about one cell a frame, which linearised optical flow needs."""
CANVAS_EXTENT = 1.4
"""The side of the canvas, as a multiple of the silhouette's size."""
PRESMOOTHING = 1.0
"""The standard deviation, in cells, of the blur that gives a mask the gradients that optical flow needs."""
SOLVER_SWEEPS = 50
FRAMES_PER_BATCH = 64
"""The number of pairs of frames whose flow is solved together."""


def shape_flow(
    masks: Masks,
    spans: Sequence[Span],
    *,
    degree: Annotated[int, Meta(ge=2, le=64)] = 6,
    bins: Annotated[int, Meta(ge=1, le=CANVAS_CELLS)] = 8,
    smoothness: Annotated[float, Meta(ge=0.001, le=0.1)] = 0.01,
    integration: Annotated[float, Meta(ge=0.1, le=8)] = 1.0,
) -> list[Array]:
    """Each frame's moments, deviations and projections, with the optical flow in each of its quadrants.

    degree: the highest degree of the Zernike moments
    bins: the number of values in each of the projections onto x and y
    smoothness: the weight of the optical flow's global smoothness term
    integration: the standard deviation of the optical flow's local neighbourhood, in cells of the 32 by 32 canvas
    """
    runs = encode_run_lengths(masks)
    boxes = runs.boxes()
    box_areas = (boxes[:, 1::2] - boxes[:, ::2]).prod(axis=1)
    frames, centroids = centre_on_canvas(masks)
    features = np.column_stack(
        [
            np.array([hu_invariant_roots(benchbox.crop(mask)) for mask in masks]),
            zernike_magnitudes(runs, degree),
            runs.areas() / box_areas,
            deviations_and_projections(frames, bins),
            velocity_and_flow(frames, centroids, smoothness, integration),
        ]
    )
    return [features[start:stop] for start, stop in spans]


def centre_on_canvas(masks: Masks) -> tuple[Array, Array]:
    """Return the frames centred on a coarse canvas, and each one's centroid (x, y) in the scene, measured in cells."""
    boxes, centroids = boxes_and_centroids(masks)
    cell_size = CANVAS_EXTENT * silhouette_size(masks) / CANVAS_CELLS
    frames = resample_on_canvas(masks, boxes, centroids, np.full(len(masks), cell_size), (CANVAS_CELLS, CANVAS_CELLS))
    return frames, centroids[:, ::-1] / cell_size


def deviations_and_projections(frames: Array, n_bins: int) -> Array:
    """Return, for x and then for y, the mean absolute deviation from the centroid and the binned projection."""
    distances = np.abs(np.arange(CANVAS_CELLS) - (CANVAS_CELLS - 1) / 2) * CANVAS_EXTENT / CANVAS_CELLS
    features = []
    for projections in (frames.sum(axis=1), frames.sum(axis=2)):
        fractions = projections / np.maximum(projections.sum(axis=1, keepdims=True), 1e-9)
        binned = cv2.resize(fractions, (n_bins, len(fractions)), interpolation=cv2.INTER_AREA) * CANVAS_CELLS / n_bins
        features += [fractions @ distances, binned]
    return np.column_stack(features)


def velocity_and_flow(frames: Array, centroids: Array, smoothness: float, integration: float) -> Array:
    """Return the centroid's velocity, and the mean flow relative to it, in cells per frame."""
    before, after = consecutive_frame_pairs(len(frames))
    mean_flows = []
    for start in range(0, len(frames), FRAMES_PER_BATCH):
        batch = slice(start, start + FRAMES_PER_BATCH)
        earlier, later = frames[before[batch]], frames[after[batch]]
        mean_flows.append(mean_flow_by_quadrant(clg_flow(earlier, later, smoothness, integration), earlier + later))
    return np.hstack([centroids[after] - centroids[before], np.concatenate(mean_flows)])


def consecutive_frame_pairs(frame_count: int) -> tuple[Array, Array]:
    """Return the two frames that give each frame's motion: the one before it and itself. Frame 0 uses 0 and 1."""
    before = np.maximum(np.arange(frame_count) - 1, 0)
    return before, np.minimum(before + 1, frame_count - 1)


def clg_flow(earlier: Array, later: Array, smoothness: float, integration: float) -> Array:
    """Return the combined local-global optical flow (u, v) between pairs of `(T, H, W)` frames, as `(2, T, H, W)`."""
    from benchbox_plugins.kernels.optical_flow import solve_flow_by_over_relaxation

    dy, dx = np.gradient(gaussian_blur((earlier + later) / 2, PRESMOOTHING), axis=(1, 2))
    dt = gaussian_blur(later - earlier, PRESMOOTHING)
    motion_tensor = gaussian_blur(np.array([dx * dx, dx * dy, dy * dy, dx * dt, dy * dt]), integration)
    return solve_flow_by_over_relaxation(motion_tensor, smoothness, SOLVER_SWEEPS)


def gaussian_blur(images: Array, sigma: float) -> Array:
    """Blur the last two axes. For a stack of small images, two matrix products are quicker than a call for each."""
    matrix = cv2.GaussianBlur(np.eye(CANVAS_CELLS, dtype=np.float32), (1, 0), sigma)
    return np.asarray(matrix @ images @ matrix.T)


def mean_flow_by_quadrant(flow: Array, weights: Array) -> Array:
    """Return the weighted means of u, v, |u| and |v| over the whole canvas and over each quadrant, as `(T, 20)`."""
    halves = np.eye(2, dtype=np.float32).repeat(CANVAS_CELLS // 2, axis=1)
    fields = np.concatenate([flow * weights, np.abs(flow) * weights, weights[None]])
    quadrant_sums = (halves @ fields @ halves.T).reshape(5, -1, 4)
    sums = np.concatenate([quadrant_sums.sum(axis=2, keepdims=True), quadrant_sums], axis=2)
    flow_sums, weight_sums = sums[:4], sums[4]
    return np.hstack(tuple(flow_sums / np.maximum(weight_sums, 1e-3)))


def name_features(*, degree: int, bins: int, **_: Any) -> list[str]:
    regions = ["whole", "top_left", "top_right", "bottom_left", "bottom_right"]
    return [
        *HU_NAMES,
        *name_zernike_moments(degree=degree),
        "extent",
        *combine_names("xy", ["deviation", *numbered_names("projection", bins)]),
        *combine_names(["velocity"], "xy"),
        *combine_names(["flow"], ["x", "y", "absolute_x", "absolute_y"], regions),
    ]


def draw_steps(masks: Masks, *, smoothness: float, integration: float, **_: Any) -> list[Picture]:
    frames, _centroids = centre_on_canvas(masks)
    before, after = consecutive_frame_pairs(len(frames))
    horizontal_flow, vertical_flow = clg_flow(frames[before], frames[after], smoothness, integration) * (frames > 0)
    middle = frames[len(frames) // 2]
    return [
        Picture("Silhouettes, centred on the canvas", panels_over_time(frames)),
        Picture("Horizontal optical flow; brighter is to the right", panels_over_time(horizontal_flow)),
        Picture("Vertical optical flow; brighter is downwards", panels_over_time(vertical_flow)),
        Picture("Projections of the middle step", {"onto x": middle.sum(axis=0), "onto y": middle.sum(axis=1)}),
    ]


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
            steps=draw_steps,
            feature_names=name_features,
            reference=references.AHMAD_2008,
            developed_on=["weizmann", "casia-a"],
        )
    ]
