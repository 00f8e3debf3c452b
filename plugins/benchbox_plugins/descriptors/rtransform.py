"""R-transforms of single frames, from Nair's thesis: of the silhouette (3.1.6), and of its chamfer levels (3.3)."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins import references
from benchbox_plugins.descriptors.feature_names import combine_names, numbered_names
from benchbox_plugins.geometry.run_lengths import encode_run_lengths

AngleCount = Annotated[int, Meta(ge=2, le=1440)]
LevelCount = Annotated[int, Meta(ge=1, le=64)]
MAX_LEVELS_DRAWN = 8


def normalise_by_area(r_transforms: Array) -> Array:
    """Divide each R-transform by the area under it, over the half circle."""
    return np.asarray(r_transforms / (np.pi * r_transforms.mean(axis=-1, keepdims=True)))


def rtransform(masks: Masks, spans: Sequence[Span], *, angles: AngleCount = 180) -> list[Array]:
    """The R-transform of each frame: the energy of its Radon projection at each angle, normalised for size.

    angles: the number of projection angles from 0 to 180 degrees
    """
    from benchbox_plugins.kernels.radon import frame_r_transforms

    features = normalise_by_area(frame_r_transforms(encode_run_lengths(masks).moved_to_corner(), angles))
    return [features[start:stop] for start, stop in spans]


def chamfer_levels(masks: Masks, n_levels: int) -> Array:
    """Quantise each frame's (3, 4) chamfer distances into equal intervals up to the greatest, so no level is empty."""
    from benchbox_plugins.kernels.chamfer import fill_chamfer_levels

    runs = encode_run_lengths(masks).moved_to_corner()
    level_images = np.zeros((len(masks), *runs.image_shape()), np.uint8)
    fill_chamfer_levels(*runs, n_levels, level_images)
    return level_images


def chamfer_rtransform(
    masks: Masks, spans: Sequence[Span], *, levels: LevelCount = 8, angles: AngleCount = 180
) -> list[Array]:
    """Fourier magnitudes of the R-transforms of each frame's chamfer levels, which ignore rotation (Tabbone et al.).

    levels: the number of nested levels that the distance transform is cut into
    angles: the number of projection angles from 0 to 180 degrees
    """
    from benchbox_plugins.kernels.radon import level_set_energies

    r_transforms, _ = level_set_energies(chamfer_levels(masks, levels), levels, angles)
    spectra = np.abs(np.fft.rfft(r_transforms))
    features = (spectra[..., 1:] / spectra[..., :1]).reshape(len(masks), -1)
    return [features[start:stop] for start, stop in spans]


def name_angles(n_angles: int) -> list[str]:
    """Name each projection angle in degrees, such as `45deg`."""
    return [f"{180 * index / n_angles:g}deg" for index in range(n_angles)]


def name_rtransform_features(*, angles: int) -> list[str]:
    return combine_names(["rtransform"], name_angles(angles))


def name_chamfer_features(*, levels: int, angles: int) -> list[str]:
    return combine_names(["chamfer"], numbered_names("level", levels), numbered_names("harmonic", angles // 2))


def draw_rtransform_steps(masks: Masks, *, angles: int) -> list[Picture]:
    [r_transforms] = rtransform(masks, [(0, len(masks))], angles=angles)
    mask = masks[len(masks) // 2]
    y, x = (np.argwhere(mask) - np.argwhere(mask).mean(axis=0)).T
    radius = int(np.hypot(x, y).max()) + 2
    sinogram = np.zeros((2 * radius + 1, angles))
    for column, angle in enumerate(np.arange(angles) * np.pi / angles):
        bins, fractions = np.divmod(x * np.cos(angle) + y * np.sin(angle) + radius, 1)
        sinogram[:, column] = np.bincount(bins.astype(int), 1 - fractions, len(sinogram))
        sinogram[:, column] += np.bincount(bins.astype(int) + 1, fractions, len(sinogram))
    panels = {"Radon transform, with a column for each angle": sinogram, "R-transform": r_transforms[len(masks) // 2]}
    pictures = [Picture("Projections of the silhouette", panels)]
    if len(masks) > 1:
        pictures.append(Picture("R-transform over time", {"": r_transforms}, surface=("step", "angle")))
    return pictures


def draw_chamfer_steps(masks: Masks, *, levels: int, angles: int) -> list[Picture]:
    from benchbox_plugins.kernels.radon import level_set_energies

    level_images = chamfer_levels(masks[None, len(masks) // 2], levels)
    [r_transforms], _ = level_set_energies(level_images, levels, angles)
    titles = numbered_names("level ", min(levels, MAX_LEVELS_DRAWN))
    return [
        Picture("Chamfer levels", {title: level_images[0] > index for index, title in enumerate(titles)}),
        Picture("Their R-transforms", dict(zip(titles, normalise_by_area(r_transforms), strict=False))),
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
            steps=draw_rtransform_steps,
            feature_names=name_rtransform_features,
            reference=references.TABBONE_2006,
        ),
        benchbox.Descriptor.per_clip(
            "chamfer-rtransform",
            chamfer_rtransform,
            sequence=True,
            cache=True,
            nogil=True,
            steps=draw_chamfer_steps,
            feature_names=name_chamfer_features,
            reference=references.TABBONE_2006,
        ),
    ]
