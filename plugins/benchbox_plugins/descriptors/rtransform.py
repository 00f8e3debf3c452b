"""R-transforms of single frames, as in Nair's thesis: of the silhouette (3.1.6), and of its chamfer levels (3.3)."""

from typing import Annotated

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture

Angles = Annotated[int, Meta(ge=2, le=1440)]
Levels = Annotated[int, Meta(ge=1, le=64)]


def r_transforms(levels: Array, count: int, angles: int) -> Array:
    """The R-transform of each nested shape of one frame, divided by its area over the half circle."""
    from benchbox_plugins.kernels.radon import energies

    r = energies(levels[None], count, angles)[0][0]
    return np.asarray(r / (np.pi * r.mean(axis=1, keepdims=True)))


def rtransform(mask: Masks, *, angles: Angles = 180) -> Array:
    """The area-normalised R-transform of each frame.

    angles: directions of projection over the half circle
    """
    return np.asarray(r_transforms(mask.astype(np.uint8), 1, angles)[0])


def chamfer_levels(mask: Masks, levels: int) -> Array:
    """Each pixel's level: its (3, 4) chamfer distance in equal steps up to the greatest, so that no level is empty."""
    from benchbox_plugins.kernels.chamfer import chamfer

    distances = chamfer(benchbox.crop(mask))
    return np.asarray(-(-distances * levels // distances.max()), np.uint8)


def chamfer_rtransform(mask: Masks, *, levels: Levels = 8, angles: Angles = 180) -> Array:
    """Fourier magnitudes of the R-transforms of each frame's chamfer levels (Tabbone et al.); invariant to rotation.

    levels: how many nested levels
    angles: directions of projection over the half circle
    """
    spectrum = np.abs(np.fft.rfft(r_transforms(chamfer_levels(mask, levels), levels, angles)))
    return np.asarray(spectrum[:, 1:] / spectrum[:, :1]).ravel()


def rtransform_steps(masks: Masks, *, angles: int) -> list[Picture]:
    surface = np.stack([rtransform(benchbox.crop(mask), angles=angles) for mask in masks])
    return [Picture("R-transform over time", {"": surface}, surface=("step", "angle"))]


def chamfer_steps(masks: Masks, *, levels: int, angles: int) -> list[Picture]:
    segmented = chamfer_levels(masks[len(masks) // 2], levels)
    curves = r_transforms(segmented, levels, angles)[:8]
    return [
        Picture("Chamfer levels of the middle step", {f"level {n + 1}": segmented > n for n in range(len(curves))}),
        Picture("Their R-transforms", {f"level {n + 1}": curve for n, curve in enumerate(curves)}),
    ]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    return [
        benchbox.Descriptor.per_frame("rtransform", rtransform, cache=True, steps=rtransform_steps),
        benchbox.Descriptor.per_frame("chamfer-rtransform", chamfer_rtransform, cache=True, steps=chamfer_steps),
    ]
