"""Gorelick et al., "Actions as Space-Time Shapes", as Nair's thesis gives it in 2.2.2."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins import references
from benchbox_plugins.descriptors.panels import over_time
from benchbox_plugins.geometry.alignment import steady
from benchbox_plugins.geometry.scale import to_size

WEIGHTS = ("saliency", *(f"{kind} {axis}" for kind in ("plate facing", "stick along") for axis in "xyt"))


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

    time_step: how many pixels apart frames are
    sharpness: how fast plateness and stickness fall with the ratios of the Hessian's eigenvalues
    space_order: the highest order of the moments in x and y together
    time_order: the highest order of the moments in t
    size: a person much larger or smaller than this many pixels is scaled to it
    """
    shape = to_size(steady(masks, degree=2), size)
    weights = local_features(shape, solve(shape, time_step), time_step, sharpness)
    return moments(shape, weights, spans, space_order, time_order)


def solve(shape: Masks, time_step: float) -> Array:
    """U with Laplacian -1 inside, 0 outside, and no flux through the ends. `shape` has a margin of background."""
    from benchbox_plugins.kernels.poisson import conjugate_gradients

    voxels, (_, height, width) = np.flatnonzero(shape), shape.shape
    numbers = np.full(shape.size, len(voxels), np.uint32)
    numbers[voxels] = np.arange(len(voxels))
    padded, frame = ends_repeated(numbers.reshape(shape.shape)), height * width
    neighbours = np.stack([padded[frame + step :][voxels] for step in (-1, 1, -width, width, -frame, frame)], axis=1)
    u = np.zeros(shape.size, np.float32)
    u[voxels] = conjugate_gradients(neighbours, time_step**-2.0)
    return u.reshape(shape.shape)


def ends_repeated(volume: Array) -> Array:
    """The volume, flat, with a copy of its first frame before it and of its last after it, so that U_t = 0 there."""
    return np.concatenate([volume[:1], volume, volume[-1:]]).ravel()


def local_features(shape: Masks, u: Array, time_step: float, sharpness: float) -> Array:
    """Each of `WEIGHTS` at the shape's voxels, as `(7, N)`. Saliency is high on thin and fast parts."""
    from benchbox_plugins.kernels.poisson import derivatives, structure

    voxels, (_, height, width) = np.flatnonzero(shape), shape.shape
    found = derivatives(ends_repeated(u), voxels + height * width, width, height * width, float(time_step))
    phi = np.log1p(u.ravel()[voxels] + 1.5 * found[0])
    found[0] = 1 - phi / phi.max()  # Eq. 2-11
    found[1:] = structure(found[1:], float(sharpness))
    return found


def moments(shape: Masks, weights: Array, spans: Sequence[Span], space_order: int, time_order: int) -> list[Array]:
    """Each window's mean of w t^r x^p y^q, by r, weight, p and q.

    The origin is the window's centroid. Space is measured in its radius of gyration, and time in its length.
    """
    from benchbox_plugins.kernels.poisson import frame_moments

    voxels, (length, height, width) = np.flatnonzero(shape), shape.shape
    starts = np.searchsorted(voxels, np.arange(length + 1) * height * width)
    y, x = np.array(np.divmod(voxels % (height * width), width), float)
    out = []
    for first, stop in spans:
        times, areas = np.arange(stop - first) / (stop - first), np.diff(starts[first : stop + 1])
        powers = np.vander(times - times @ areas / areas.sum(), time_order + 1, increasing=True)
        out.append((powers.T @ frame_moments(weights, x, y, starts[first : stop + 1], space_order)).ravel())
    return out


def pictures(masks: Masks, *, time_step: float, sharpness: float, size: int, **orders: int) -> list[Picture]:
    shape = to_size(steady(masks, degree=2), size)
    u = solve(shape, time_step)
    volumes = np.zeros((len(WEIGHTS), *shape.shape))
    volumes[:, shape] = local_features(shape, u, time_step, sharpness)
    middle = len(shape) // 2
    return [
        Picture("Solution U", over_time(u)),
        Picture("Saliency", over_time(volumes[0])),
        Picture(f"Orientation at step {middle}", dict(zip(WEIGHTS[1:], volumes[1:, middle], strict=True))),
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
            steps=pictures,
            reference=references.GORELICK_2007,
            developed_on=["weizmann", "casia-a", "mannequin"],
        )
    ]
