"""Bobick and Davis's temporal templates, as Nair's thesis gives them in 2.1.1, described by moments or by texture."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins import references
from benchbox_plugins.geometry.alignment import steady
from benchbox_plugins.geometry.moments import hu_roots

Source = Literal["silhouette", "difference"]
Duration = Annotated[int, Meta(ge=1, le=1000)] | None

SIDE = 48
"""Pixels along the square that a history's box is scaled to before its texture is read."""
RING = ((1, 2), (0, 2), (0, 1), (0, 0), (1, 0), (2, 0), (2, 1), (2, 2))
"""A pixel's neighbours in order, as (row, column) in the 3 x 3 square about it."""


def rotate_right(code: int) -> int:
    """Eight bits, moved one place round the ring."""
    return (code >> 1) | ((code & 1) << 7)


UNIFORM = [code for code in range(256) if (code ^ rotate_right(code)).bit_count() <= 2]
"""The 58 patterns whose set bits form one arc. All the others share a last bin."""
BINS = len(UNIFORM) + 1
BIN_OF = np.full(256, BINS - 1, np.uint8)
BIN_OF[UNIFORM] = range(BINS - 1)


def mhi_hu(masks: Masks, *, source: Source = "silhouette", duration: Duration = None, follow: bool = False) -> Array:
    """Hu's invariants of the motion energy image and of the motion history image.

    source: what leaves a trace, the silhouette or its change from frame to frame
    duration: frames until a trace has faded; the whole window unless given
    follow: whether to take out the person's travel first
    """
    images = histories(masks, source, duration, follow)
    return np.asarray(np.mean([np.append(hu_roots(image > 0), hu_roots(image)) for image in images], axis=0))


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
    bins = np.array([patterns(square(image)) for image in histories(masks, source, duration, follow)])
    counts = np.bincount((cells * BINS + bins).ravel(), minlength=grid * grid * BINS)
    # With roots, Euclidean distance is Hellinger's, and the flat pattern does not drown the rest.
    return np.sqrt(counts / bins.size)


def histories(masks: Masks, source: Source, duration: int | None, follow: bool) -> Iterator[Array]:
    """The history at the window's end, and at every half `duration` before it that has a whole `duration` behind it."""
    duration = min(duration or len(masks), len(masks))
    for stop in range(len(masks), duration - 1, -max(duration // 2, 1)):
        part = masks[stop - duration : stop]
        yield history(steady(part, degree=1) if follow else part, source)


def history(masks: Masks, source: Source) -> Array:
    """Eq. 2-2 divided by tau, in the silhouettes' box: 1 at the last trace, and 1 / tau less for each before."""
    traces = masks[1:] ^ masks[:-1] if source == "difference" else masks
    numbers = np.arange(1, len(traces) + 1, dtype=np.min_scalar_type(len(traces)))
    latest = (traces.view(np.uint8) * numbers[:, None, None]).max(axis=0, initial=0)
    left, top, width, height = cv2.boundingRect(((latest > 0) | masks[0]).view(np.uint8))
    return np.asarray(latest[top : top + height, left : left + width] / np.float32(max(len(traces), 1)))


def square(image: Array) -> Array:
    """A history with a margin of two pixels, scaled to `SIDE` each way."""
    # In whole numbers a flat region stays flat; in floats its rounding errors would make patterns.
    whole = cv2.copyMakeBorder(np.rint(image * 65535).astype(np.uint16), 2, 2, 2, 2, cv2.BORDER_CONSTANT)
    return np.asarray(cv2.resize(whole, (SIDE, SIDE), interpolation=cv2.INTER_AREA))


def patterns(image: Array) -> Array:
    """For each pixel of a square history, the bin of the pattern of its neighbours that are more recent.

    Rotations of a pattern stay apart, because they give the direction of motion. The patterns of mahotas 1.4.19 will
    not do: they are sampled off centre, so a square gets different codes on its left and right sides.
    """
    padded, codes = cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_REPLICATE), np.zeros(image.shape, np.uint8)
    for bit, (y, x) in enumerate(RING):
        codes += (padded[y : y + SIDE, x : x + SIDE] > image) * np.uint8(2**bit)
    return BIN_OF.take(codes)


def pictures(masks: Masks, *, source: Source, duration: int | None, follow: bool, **texture: Any) -> list[Picture]:
    image = next(histories(masks, source, duration, follow))
    panels = {"motion energy": image > 0, "motion history": image}
    if texture:
        panels["binary patterns"] = patterns(square(image))
    return [Picture("Temporal template", panels)]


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
            shape="it describes a history of motion, and a still image has none",
            cache=True,
            steps=pictures,
            reference=references.DAVIS_1997,
            developed_on=["weizmann", "casia-a"],
        )

    # After `lda`, Euclidean distance is the method's Mahalanobis distance, with one covariance for all classes.
    return [descriptor("mhi-hu", mhi_hu, "lda"), descriptor("mhi-lbp", mhi_lbp)]
