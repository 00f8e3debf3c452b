"""Davis and Bobick's temporal templates, described by moments or by texture (Nair's thesis, section 2.1.1)."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins import references
from benchbox_plugins.descriptors.feature_names import combine_names, numbered_names
from benchbox_plugins.geometry.alignment import remove_travel
from benchbox_plugins.geometry.moments import HU_NAMES, hu_invariant_roots

Source = Literal["silhouette", "difference"]
Duration = Annotated[int, Meta(ge=1, le=1000)] | None

TEXTURE_SIZE = 48
"""The side in pixels of the square that a motion history image is scaled to, before its texture is measured."""
NEIGHBOUR_OFFSETS = ((1, 2), (0, 2), (0, 1), (0, 0), (1, 0), (2, 0), (2, 1), (2, 2))
"""A pixel's eight neighbours in anticlockwise order, as (row, column) in the 3 x 3 square around it."""


def count_bit_transitions(pattern: int) -> int:
    """Count the changes between 0 and 1 around a circular pattern of eight bits."""
    rotated = (pattern >> 1) | ((pattern & 1) << 7)
    return (pattern ^ rotated).bit_count()


UNIFORM_PATTERNS = [pattern for pattern in range(256) if count_bit_transitions(pattern) <= 2]
"""The 58 patterns whose set bits form one arc. Each has its own bin, and all the others share the last bin."""
PATTERN_BINS = len(UNIFORM_PATTERNS) + 1
BIN_OF_PATTERN = np.full(256, PATTERN_BINS - 1, np.uint8)
BIN_OF_PATTERN[UNIFORM_PATTERNS] = range(PATTERN_BINS - 1)


def mhi_hu(masks: Masks, *, source: Source = "silhouette", duration: Duration = None, follow: bool = False) -> Array:
    """Hu's moment invariants of the motion energy image and of the motion history image.

    source: what marks a pixel as moving: the silhouette, or its difference from the previous frame
    duration: the number of frames after which a mark has faded; by default, the length of the window
    follow: whether to remove the person's travel first, as if the camera followed them
    """
    invariants = []
    for history in motion_history_images(masks, source, duration, follow):
        energy = history > 0
        invariants.append(np.append(hu_invariant_roots(energy), hu_invariant_roots(history)))
    return np.asarray(np.mean(invariants, axis=0))


def mhi_lbp(
    masks: Masks,
    *,
    source: Source = "silhouette",
    duration: Duration = None,
    follow: bool = False,
    grid: Annotated[int, Meta(ge=1, le=16)] = 4,
) -> Array:
    """Histograms of local binary patterns, on a grid over the motion history image.

    source: what marks a pixel as moving: the silhouette, or its difference from the previous frame
    duration: the number of frames after which a mark has faded; by default, the length of the window
    follow: whether to remove the person's travel first, as if the camera followed them
    grid: the number of cells along each side of the grid
    """
    histories = motion_history_images(masks, source, duration, follow)
    pattern_bins = np.array([local_binary_patterns(resize_for_texture(history)) for history in histories])
    grid_line = np.arange(TEXTURE_SIZE) * grid // TEXTURE_SIZE
    cell_of_pixel = grid_line[:, None] * grid + grid_line
    counts = np.bincount((cell_of_pixel * PATTERN_BINS + pattern_bins).ravel(), minlength=grid * grid * PATTERN_BINS)
    # The Euclidean distance between square roots is the Hellinger distance, which the flat pattern does not dominate.
    return np.sqrt(counts / pattern_bins.size)


def motion_history_images(masks: Masks, source: Source, duration: int | None, follow: bool) -> Iterator[Array]:
    """Yield the history of the last `duration` frames, and of each earlier stretch that overlaps the next by half."""
    duration = min(duration or len(masks), len(masks))
    for stop in range(len(masks), duration - 1, -max(duration // 2, 1)):
        stretch = masks[stop - duration : stop]
        if follow:
            stretch = remove_travel(stretch, degree=1)
        yield motion_history_image(stretch, source)


def motion_history_image(masks: Masks, source: Source) -> Array:
    """Return eq. 2-2 divided by tau, cropped to the silhouettes.

    A pixel is 1 if it moved in the last frame, and 1 / tau less for each frame that has passed since it moved.
    """
    moving = masks[1:] ^ masks[:-1] if source == "difference" else masks
    frame_numbers = np.arange(1, len(moving) + 1, dtype=np.min_scalar_type(len(moving)))
    last_moved = (moving.view(np.uint8) * frame_numbers[:, None, None]).max(axis=0, initial=0)
    left, top, width, height = cv2.boundingRect(((last_moved > 0) | masks[0]).view(np.uint8))
    return np.asarray(last_moved[top : top + height, left : left + width] / np.float32(max(len(moving), 1)))


def resize_for_texture(history: Array) -> Array:
    """Give a motion history image a margin of two pixels, and scale it to a square of `TEXTURE_SIZE`."""
    # With integers a flat region stays flat. With floats, its rounding errors would make false patterns.
    quantised = np.rint(history * 65535).astype(np.uint16)
    padded = cv2.copyMakeBorder(quantised, 2, 2, 2, 2, cv2.BORDER_CONSTANT)
    return np.asarray(cv2.resize(padded, (TEXTURE_SIZE, TEXTURE_SIZE), interpolation=cv2.INTER_AREA))


def local_binary_patterns(history: Array) -> Array:
    """Return each pixel's bin, by which of its neighbours moved more recently than it did.

    Rotations of a pattern get different bins, because they give the direction of motion. The patterns of mahotas
    1.4.19 cannot be used: they are sampled off centre, so a square gets different codes on its left and right sides.
    """
    padded = cv2.copyMakeBorder(history, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    patterns = np.zeros(history.shape, np.uint8)
    for bit, (row, column) in enumerate(NEIGHBOUR_OFFSETS):
        neighbours = padded[row : row + TEXTURE_SIZE, column : column + TEXTURE_SIZE]
        patterns += (neighbours > history) * np.uint8(2**bit)
    return BIN_OF_PATTERN.take(patterns)


def name_hu_features(**_: Any) -> list[str]:
    return combine_names(["energy", "history"], HU_NAMES)


def name_lbp_features(*, grid: int, **_: Any) -> list[str]:
    patterns = [*(f"{pattern:08b}" for pattern in UNIFORM_PATTERNS), "nonuniform"]
    return combine_names(["lbp"], numbered_names("row", grid), numbered_names("column", grid), patterns)


def draw_steps(
    masks: Masks, *, source: Source, duration: int | None, follow: bool, grid: int | None = None
) -> list[Picture]:
    history = next(motion_history_images(masks, source, duration, follow))
    panels = {"motion energy": history > 0, "motion history": history}
    if grid:
        panels["local binary patterns"] = local_binary_patterns(resize_for_texture(history))
    return [Picture("Temporal template", panels)]


def make_template_descriptor(
    name: str, function: Callable[..., Array], *, feature_names: Callable[..., list[str]], transforms: list[str]
) -> benchbox.Descriptor:
    """Create a descriptor with the settings that `mhi-hu` and `mhi-lbp` share."""
    action = benchbox.Defaults(filters=["face-right"], transforms=transforms)
    return benchbox.Descriptor.per_window(
        name,
        function,
        sequence=False,
        action=action,
        gait=replace(action, params={"duration": 12, "follow": True}),
        shape="it describes a history of motion, and a still image has none",
        cache=True,
        steps=draw_steps,
        feature_names=feature_names,
        reference=references.DAVIS_1997,
        developed_on=["weizmann", "casia-a"],
    )


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    return [
        # After `lda`, Euclidean distance is the method's Mahalanobis distance, with one covariance for all classes.
        make_template_descriptor("mhi-hu", mhi_hu, feature_names=name_hu_features, transforms=["lda"]),
        make_template_descriptor("mhi-lbp", mhi_lbp, feature_names=name_lbp_features, transforms=[]),
    ]
