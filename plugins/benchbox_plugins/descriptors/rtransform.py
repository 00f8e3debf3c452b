"""R-transforms of single frames, as in Nair's thesis: of the silhouette (3.1.6), and of its chamfer levels (3.3)."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins import references
from benchbox_plugins.geometry.runs import runs_of

Angles = Annotated[int, Meta(ge=2, le=1440)]
Levels = Annotated[int, Meta(ge=1, le=64)]


def by_area(curves: Array) -> Array:
    """R-transforms, each divided by its area over the half circle."""
    return np.asarray(curves / (np.pi * curves.mean(axis=-1, keepdims=True)))


def rtransform(masks: Masks, spans: Sequence[Span], *, angles: Angles = 180) -> list[Array]:
    """The area-normalised R-transform of each frame.

    angles: directions of projection over the half circle
    """
    from benchbox_plugins.kernels.radon import frame_energies

    frames = by_area(frame_energies(runs_of(masks).cropped(), angles))
    return [frames[start:stop] for start, stop in spans]


def chamfer_levels(masks: Masks, levels: int) -> Array:
    """Each pixel's level: its (3, 4) chamfer distance in equal intervals up to the greatest, so no level is empty."""
    from benchbox_plugins.kernels.chamfer import fill_levels

    runs = runs_of(masks).cropped()
    segmented = np.zeros((len(masks), *runs.shape()), np.uint8)
    fill_levels(*runs, levels, segmented)
    return segmented


def chamfer_rtransform(masks: Masks, spans: Sequence[Span], *, levels: Levels = 8, angles: Angles = 180) -> list[Array]:
    """Fourier magnitudes of the R-transforms of each frame's chamfer levels (Tabbone et al.); invariant to rotation.

    levels: how many nested levels
    angles: directions of projection over the half circle
    """
    from benchbox_plugins.kernels.radon import energies

    spectra = np.abs(np.fft.rfft(energies(chamfer_levels(masks, levels), levels, angles)[0]))
    frames = (spectra[..., 1:] / spectra[..., :1]).reshape(len(masks), -1)
    return [frames[start:stop] for start, stop in spans]


def rtransform_pictures(masks: Masks, *, angles: int) -> list[Picture]:
    [surface] = rtransform(masks, [(0, len(masks))], angles=angles)
    return [Picture("R-transform over time", {"": surface}, surface=("step", "angle"))]


def chamfer_pictures(masks: Masks, *, levels: int, angles: int) -> list[Picture]:
    from benchbox_plugins.kernels.radon import energies

    [segmented] = chamfer_levels(masks[None, len(masks) // 2], levels)
    curves = by_area(energies(segmented[None], levels, angles)[0][0, :8])
    return [
        Picture("Chamfer levels of the middle step", {f"level {n + 1}": segmented > n for n in range(len(curves))}),
        Picture("Their R-transforms", {f"level {n + 1}": curve for n, curve in enumerate(curves)}),
    ]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    return [
        benchbox.Descriptor.per_clip(
            "rtransform",
            rtransform,
            sequence=True,
            cache=True,
            nogil=True,
            steps=rtransform_pictures,
            reference=references.TABBONE_2006,
        ),
        benchbox.Descriptor.per_clip(
            "chamfer-rtransform",
            chamfer_rtransform,
            sequence=True,
            cache=True,
            nogil=True,
            steps=chamfer_pictures,
            reference=references.TABBONE_2006,
        ),
    ]
