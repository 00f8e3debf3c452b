"""Gorelick et al., "Actions as Space-Time Shapes", as Nair's thesis describes it in section 2.2.2."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins import references
from benchbox_plugins.descriptors.feature_names import combine_names
from benchbox_plugins.descriptors.step_pictures import panels_over_time
from benchbox_plugins.geometry.alignment import remove_travel
from benchbox_plugins.geometry.scale import scale_to_size

WEIGHT_NAMES = ("saliency", "plate_x", "plate_y", "plate_t", "stick_x", "stick_y", "stick_t")
"""The seven weights of a voxel. A plate faces along the named axis, and a stick lies along it."""


def poisson(
    masks: Masks,
    spans: Sequence[Span],
    *,
    time_step: Annotated[float, Meta(ge=0.5, le=100)] = 3.0,
    sharpness: Annotated[float, Meta(gt=0, le=100)] = 3.0,
    space_order: Annotated[int, Meta(ge=0, le=8)] = 3,
    time_order: Annotated[int, Meta(ge=0, le=8)] = 2,
    size: Annotated[int, Meta(ge=8, le=256)] = 70,
) -> list[Array]:
    """Moments of the space-time shape, weighted by the saliency and orientation that the Poisson equation finds.

    time_step: the distance between consecutive frames, in pixels
    sharpness: how fast plateness and stickness fall as the ratios of the Hessian's eigenvalues grow
    space_order: the highest order of the moments in x and y together
    time_order: the highest order of the moments in time
    size: the size in pixels that a much larger or much smaller person is scaled to
    """
    volume = scale_to_size(remove_travel(masks, degree=2), size)
    solution = solve_poisson_equation(volume, time_step)
    weights = saliency_and_orientation(volume, solution, time_step, sharpness)
    return weighted_moments(volume, weights, spans, space_order, time_order)


def solve_poisson_equation(volume: Masks, time_step: float) -> Array:
    """Return U, whose Laplacian is -1 inside the space-time shape, and which is 0 outside it.

    There is no flux through the first and last frames. Each frame needs a margin of background.
    """
    from benchbox_plugins.kernels.poisson import solve_by_conjugate_gradients

    _, height, width = volume.shape
    frame_size = height * width
    voxels = np.flatnonzero(volume)
    voxel_numbers = np.full(volume.size, len(voxels), np.uint32)  # The number after the last stands for the outside.
    voxel_numbers[voxels] = np.arange(len(voxels))
    padded = pad_in_time_and_flatten(voxel_numbers.reshape(volume.shape))
    offsets = (-1, 1, -width, width, -frame_size, frame_size)
    neighbours = np.stack([padded[frame_size + offset :][voxels] for offset in offsets], axis=1)
    solution = np.zeros(volume.size, np.float32)
    solution[voxels] = solve_by_conjugate_gradients(neighbours, time_step**-2.0)
    return solution.reshape(volume.shape)


def pad_in_time_and_flatten(volume: Array) -> Array:
    """Repeat the first and the last frame, so that the derivative in time is 0 there, and flatten the result."""
    return np.concatenate([volume[:1], volume, volume[-1:]]).ravel()


def saliency_and_orientation(volume: Masks, solution: Array, time_step: float, sharpness: float) -> Array:
    """Return the `(7, N)` weights of the shape's N voxels, as in `WEIGHT_NAMES`. Thin and fast parts are salient."""
    from benchbox_plugins.kernels.poisson import plateness_and_stickness, squared_gradient_and_hessian

    _, height, width = volume.shape
    frame_size = height * width
    voxels = np.flatnonzero(volume)
    derivatives = squared_gradient_and_hessian(
        pad_in_time_and_flatten(solution), voxels + frame_size, width, frame_size, float(time_step)
    )
    squared_gradient, hessians = derivatives[0], derivatives[1:]
    phi = np.log1p(solution.ravel()[voxels] + 1.5 * squared_gradient)
    weights = derivatives  # The derivatives are overwritten, to save memory.
    weights[0] = 1 - phi / phi.max()  # Eq. 2-11
    weights[1:] = plateness_and_stickness(hessians, float(sharpness))
    return weights


def weighted_moments(
    volume: Masks, weights: Array, spans: Sequence[Span], space_order: int, time_order: int
) -> list[Array]:
    """Return each window's mean of w t^r x^p y^q, ordered by r, then the weight w, then p, then q.

    The origin is the window's centroid. The unit of space is its radius of gyration, and that of time is its length.
    """
    from benchbox_plugins.kernels.poisson import spatial_moments_by_frame

    frame_count, height, width = volume.shape
    voxels = np.flatnonzero(volume)
    frame_starts = np.searchsorted(voxels, np.arange(frame_count + 1) * height * width)
    y, x = np.array(np.divmod(voxels % (height * width), width), float)
    moments = []
    for start, stop in spans:
        window_starts = frame_starts[start : stop + 1]
        areas = np.diff(window_starts)
        times = np.arange(stop - start) / (stop - start)
        time_powers = np.vander(times - times @ areas / areas.sum(), time_order + 1, increasing=True)
        spatial_moments = spatial_moments_by_frame(weights, x, y, window_starts, space_order)
        moments.append((time_powers.T @ spatial_moments).ravel())
    return moments


def name_features(*, space_order: int, time_order: int, **_: Any) -> list[str]:
    spatial_orders = [f"x{p}_y{q}" for p in range(space_order + 1) for q in range(space_order + 1 - p)]
    return [name for r in range(time_order + 1) for name in combine_names(WEIGHT_NAMES, spatial_orders, [f"time{r}"])]


def draw_steps(masks: Masks, *, time_step: float, sharpness: float, size: int, **_: Any) -> list[Picture]:
    volume = scale_to_size(remove_travel(masks, degree=2), size)
    solution = solve_poisson_equation(volume, time_step)
    weights = np.zeros((len(WEIGHT_NAMES), *volume.shape))
    weights[:, volume] = saliency_and_orientation(volume, solution, time_step, sharpness)
    middle = len(volume) // 2
    titles = [f"{structure} {axis}" for structure in ("plate facing", "stick along") for axis in "xyt"]
    return [
        Picture("The solution U of the Poisson equation", panels_over_time(solution)),
        Picture("Saliency", panels_over_time(weights[0])),
        Picture(f"Orientation at step {middle}", dict(zip(titles, weights[1:, middle], strict=True))),
    ]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    defaults = benchbox.Defaults(filters=["face-right"], transforms=["standardize"], classifier="nn:metric=cosine")
    return [
        benchbox.Descriptor.per_clip(
            "poisson",
            poisson,
            sequence=False,
            action=defaults,
            gait=defaults,
            shape=benchbox.Defaults(
                params={"time_order": 0}, transforms=["standardize"], classifier="nn:metric=cosine"
            ),
            cache=True,
            nogil=True,
            steps=draw_steps,
            feature_names=name_features,
            reference=references.GORELICK_2007,
            developed_on=["weizmann", "casia-a", "mannequin"],
        )
    ]
