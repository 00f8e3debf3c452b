"""Noticing a stack of masks whose time is not on the axis where its file format has it.

A person takes up the same rows all the time and keeps their area, though their width changes from head to foot. A stack
that is sliced along the wrong axis shows it: each "frame" is then one row's history, and runs from side to side.
"""

from typing import Any, Literal, TypeAlias

import numpy as np

from benchbox.core.arrays import Array, Masks
from benchbox.core.errors import InputError

TimeAxis: TypeAlias = Literal["auto", "first", "last"] | int

SAMPLES_PER_AXIS = 64


def require_plausible_time_axis(path: str, frames: Array, *, is_matlab: bool) -> None:
    """Refuse `frames` unless they seem to be `(T, H, W)`. MATLAB files have time last, and others first."""
    if frames.ndim != 3 or not frames.size:
        return
    as_stored = np.moveaxis(frames, 0, 2) if is_matlab else frames
    steps = tuple(slice(None, None, 1 + length // SAMPLES_PER_AXIS) for length in as_stored.shape)
    coarse = as_stored[steps].astype(np.float32)
    difference = abs(coarse - np.median(coarse))
    person = difference > difference.max() / 4
    if not person.any():
        return
    if is_matlab and time_seems_first(person):
        doubt = "MATLAB's order is (H, W, T), but time seems to come first"
    elif not is_matlab and (time_seems_last(person) or as_stored.shape[2] <= 4):
        doubt = "a clip is (T, H, W), but time seems to come last"
    else:
        return
    raise InputError(
        f"{path}: the time axis of {as_stored.shape} is unclear: {doubt}; "
        "say folder:time_axis=first or folder:time_axis=last"
    )


def time_seems_last(person: Masks) -> bool:
    return last_axis_coverage(person) > 2 / 3 and area_is_steadier_on_last_axis(person)


def time_seems_first(person: Masks) -> bool:
    return area_is_steadier_on_last_axis(person.T) or last_axis_coverage(person) < 1 / 3


def area_is_steadier_on_last_axis(person: Masks) -> bool:
    """Whether the person is there for most of the last axis, and changes less in area along it than along the first."""
    areas_along_first, areas_along_last = person.sum(axis=(1, 2)), person.sum(axis=(0, 1))
    is_mostly_present = np.mean(areas_along_last > 0) > 0.6
    return bool(is_mostly_present and area_variation(areas_along_last) < 0.7 * area_variation(areas_along_first))


def last_axis_coverage(person: Masks) -> float:
    """How much of their common span on the last axis the slices along the first take up. It is small for a walker."""
    projection: Any = person.any(axis=1)
    return float(projection[projection.any(axis=1)][:, projection.any(axis=0)].mean())


def area_variation(areas: Array) -> float:
    """The mean deviation of the nonzero areas from their median, as a fraction of that median."""
    areas = areas[areas > 0]
    return float(np.mean(abs(areas / np.median(areas) - 1)))
