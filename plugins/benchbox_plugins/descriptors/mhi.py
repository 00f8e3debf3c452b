"""Bobick and Davis's temporal templates, as Nair's thesis gives them in 2.1.1, described by moments or by texture."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins.moments import hu_roots
from benchbox_plugins.tracking import steady

Source = Literal["silhouette", "difference"]
Duration = Annotated[int, Meta(ge=1, le=1000)] | None

SIDE = 48
"""Pixels along the square that a history's box is scaled to before its texture is read."""
RING = ((1, 2), (0, 2), (0, 1), (0, 0), (1, 0), (2, 0), (2, 1), (2, 2))
"""A pixel's neighbours in order, as (row, column) in the 3 x 3 square about it."""
UNIFORM = [code for code in range(256) if (code ^ (0xFF & 0x101 * code >> 1)).bit_count() <= 2]
"""The 58 patterns whose set bits form one arc. All the others share a last bin."""
BINS = len(UNIFORM) + 1
BIN_OF = np.full(256, BINS - 1)
BIN_OF[UNIFORM] = range(BINS - 1)


def mhi_hu(masks: Masks, *, source: Source = "silhouette", duration: Duration = None, follow: bool = False) -> Array:
    """Hu's invariants of the motion energy image and of the motion history image.

    source: what leaves a trace, the silhouette or its change from frame to frame
    duration: frames until a trace has faded; the whole window unless given
    follow: whether to take out the person's travel first
    """
    found = [[*hu_roots(image > 0), *hu_roots(image)] for image in histories(masks, source, duration, follow)]
    return np.asarray(np.mean(found, axis=0))


def mhi_lbp(
    masks: Masks,
    *,
    source: Source = "silhouette",
    duration: Duration = None,
    follow: bool = False,
    grid: Annotated[int, Meta(ge=1, le=16)] = 4,
) -> Array:
    """Histograms of local binary patterns in a grid on the motion history image.

    source: what leaves a trace, the silhouette or its change from frame to frame
    duration: frames until a trace has faded; the whole window unless given
    follow: whether to take out the person's travel first
    grid: cells along each side
    """
    band = np.arange(SIDE) * grid // SIDE
    cells = band[:, None] * grid + band
    bins = np.ravel([cells * BINS + patterns(image) for image in histories(masks, source, duration, follow)])
    # With roots, Euclidean distance is Hellinger's, and the flat pattern does not drown the rest.
    return np.sqrt(np.bincount(bins, minlength=grid * grid * BINS) / len(bins))


def histories(masks: Masks, source: Source, duration: int | None, follow: bool) -> Iterator[Array]:
    """The history at the window's end, and at every half `duration` before it that has a whole `duration` behind it."""
    duration = min(duration or len(masks), len(masks))
    for stop in range(len(masks), duration - 1, -max(duration // 2, 1)):
        part = masks[stop - duration : stop]
        part = steady(part, degree=1) if follow else benchbox.crop(part)
        yield history(part[1:] ^ part[:-1] if source == "difference" else part)


def history(traces: Masks) -> Array:
    """Eq. 2-2 divided by tau, the number of frames: 1 where the last has a trace, and 1 / tau less for each before."""
    image = np.zeros(traces.shape[1:], np.float32)
    for t, trace in enumerate(traces, 1):
        image[trace] = t / len(traces)
    return image


def patterns(image: Array) -> Array:
    """For each pixel of the image scaled to a square, the bin of the pattern of neighbours that are more recent."""
    # In whole numbers a flat region stays flat; in floats its rounding errors would make patterns.
    square = cv2.resize(np.rint(image * 65535).astype(np.uint16), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    padded = np.pad(square, 1, "edge")
    brighter = [padded[y : y + SIDE, x : x + SIDE] > square for y, x in RING]
    return np.asarray(BIN_OF[np.packbits(brighter, axis=0, bitorder="little")[0]])


def steps(masks: Masks, *, source: Source, duration: int | None, follow: bool, **texture: Any) -> list[Picture]:
    image = next(histories(masks, source, duration, follow))
    panels = {"motion energy": image > 0, "motion history": image}
    return [Picture("Temporal template", panels | ({"binary patterns": patterns(image)} if texture else {}))]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    def descriptor(name: str, function: Callable[..., Array], *transforms: str) -> benchbox.Descriptor:
        action = benchbox.Defaults(filters=["face-right"], transforms=transforms)
        gait = replace(action, params={"duration": 12, "follow": True})
        return benchbox.Descriptor.per_window(
            name,
            function,
            sequence=False,
            action=action,
            gait=gait,
            cache=True,
            steps=steps,
            developed_on=["weizmann", "casia-a"],
        )

    # After `lda`, Euclidean distance is the method's Mahalanobis distance, with one covariance for all classes.
    return [descriptor("mhi-hu", mhi_hu, "lda"), descriptor("mhi-lbp", mhi_lbp)]
