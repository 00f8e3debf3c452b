"""Noticing a stack whose time is not on the axis where its format has it.

A person takes up the same rows all the time, and keeps their area, though their width changes from head to foot. Cut
along the wrong axis, a clip shows it: each "frame" is one row's history, and runs from side to side.
"""

from typing import Any

import numpy as np

from benchbox.core.arrays import Array, Masks
from benchbox.core.errors import InputError

SAMPLES = 64
"""Along each axis."""


def check(where: str, frames: Array, *, matlab: bool = False) -> None:
    """`frames` are `(T, H, W)` if the file follows its format, in which MATLAB has time last."""
    if frames.ndim != 3 or not frames.size:
        return
    stored = np.moveaxis(frames, 0, 2) if matlab else frames
    coarse = stored[tuple(slice(None, None, 1 + length // SAMPLES) for length in stored.shape)].astype(np.float32)
    distance = abs(coarse - np.median(coarse))
    person = distance > distance.max() / 4
    if not person.any():
        return
    if matlab and starts_with_time(person):
        advice = "MATLAB's order is (H, W, T), but time seems to come first; save it that way, or as .npy"
    elif not matlab and (ends_in_time(person) or stored.shape[2] <= 4):
        advice = "a clip is (T, H, W), but time seems to come last; use np.moveaxis(masks, -1, 0), or save images"
    else:
        return
    raise InputError(f"{where}: the time axis of {stored.shape} is unclear: {advice}")


def ends_in_time(person: Masks) -> bool:
    return overlap(person) > 2 / 3 and steadier_last(person)


def starts_with_time(person: Masks) -> bool:
    return steadier_last(person.T) or overlap(person) < 1 / 3


def steadier_last(person: Masks) -> bool:
    """Whether the person is there for most of the last axis, and changes less in area along it than along the first."""
    first, last = person.sum(axis=(1, 2)), person.sum(axis=(0, 1))
    return bool(np.mean(last > 0) > 0.6 and unsteadiness(last) < 0.7 * unsteadiness(first))


def overlap(person: Masks) -> float:
    """How much of their common span on the last axis the slices along the first take up. It is small for a walker."""
    seen: Any = person.any(axis=1)
    return float(seen[seen.any(axis=1)][:, seen.any(axis=0)].mean())


def unsteadiness(areas: Array) -> float:
    """The areas' mean deviation from their median, as a share of it."""
    areas = areas[areas > 0]
    return float(np.mean(abs(areas / np.median(areas) - 1)))
