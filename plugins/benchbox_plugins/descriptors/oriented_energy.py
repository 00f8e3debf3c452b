"""Oriented energy: which way a silhouette's outline faces, and where it moves, averaged over a window."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Defaults, Masks, Picture, Span
from benchbox_plugins.descriptors.panels import spaced
from benchbox_plugins.development import CASIA_B_TRAINING
from benchbox_plugins.geometry.alignment import by_frame, by_window

STRIPS = 8
"""Gait features come strip by strip from head to feet, so that `whiten:parts=8` treats each by itself."""
GAIT = {"height": 60, "directions": 16, "rows": 4, "columns": 4}
LAGS = 32
CHORDS = 12
STRAY = 1.8
"""A gait frame whose squared distance from the mean is this many times the median is taken for a faulty one."""
TRAVEL = 0.012
"""The speed, in longest sides per frame, about which staying in place turns into travelling."""
SIDE = 0.4
"""The weight of all that a mirror changes in an action's features."""
PACE = 4
"""The weight of the path's speed, rise and fall, against that of whether the person travels."""


def oriented_energy(
    masks: Masks,
    spans: Sequence[Span],
    *,
    task: Literal["action", "gait"] = "action",
    height: Annotated[int, Meta(ge=16, le=128)] = 32,
    directions: Annotated[int, Meta(ge=4, le=32, multiple_of=4)] = 12,
    rows: Annotated[int, Meta(ge=1, le=8)] = 1,
    columns: Annotated[int, Meta(ge=2, le=16, multiple_of=2)] = 6,
) -> list[Array]:
    """The outline's directions and motion on a grid, with the path for actions, and widths and rhythm for gait.

    task: whether the features are to tell actions or people apart
    height: how many pixels tall the person is drawn
    directions: how many directions the outline is split into
    rows: the grid's rows in each of the body's 8 strips
    columns: the grid's columns
    """
    describe = gait if task == "gait" else action
    return [describe(masks[start:stop], height, directions, rows, columns) for start, stop in spans]


def gait(masks: Masks, height: int, directions: int, rows: int, columns: int) -> Array:
    from benchbox_plugins.kernels.outline import chords, orient

    frames = by_frame(masks, height)
    weights = typical(frames)
    edges, motion, trace = orient(frames, weights, directions, STRIPS)
    lengths = chords(frames, weights, CHORDS, height / 2)
    energies = [
        pooled(edges, rows, columns),
        pooled(motion, (rows + 1) // 2, columns),
        pooled(lengths[:, None], rows, 1),
    ]
    strips = [np.sqrt(energy / height).reshape(STRIPS, -1) for energy in energies]
    return np.hstack([*strips, rhythm(trace, weights) / 8]).ravel()


def action(masks: Masks, height: int, directions: int, rows: int, columns: int) -> Array:
    return aligned_action(*by_window(masks, height), height, directions, rows, columns)


def aligned_action(frames: Array, track: Array, height: int, directions: int, rows: int, columns: int) -> Array:
    from benchbox_plugins.kernels.outline import orient

    maps = orient(frames, equal(len(frames)), directions, 1)[:2]
    energies = (pooled(each, rows, columns) for each in maps)
    # The constant keeps a window that is all but still from being scaled up to a moving one.
    edges, motion = (folded(np.sqrt(energy / (energy.sum() + height / 100))) for energy in energies)
    return np.concatenate([edges / 2, motion, path(track) / 2])


def equal(count: int) -> Array:
    return np.full(count, 1 / count, np.float32)


def typical(frames: Array) -> Array:
    """Weights that sum to 1: equal, but 0 for stray frames."""
    flat = frames.reshape(len(frames), -1)
    mean = equal(len(flat)) @ flat
    squares = np.abs(np.vecdot(flat, flat) - 2 * (flat @ mean) + mean @ mean)
    kept = squares <= STRAY * np.median(squares) + 1
    return np.asarray(kept / kept.sum(), np.float32)


@cache
def tents(size: int, cells: int, margin: int) -> Array:
    """Weights `(cells, size)` that share each pixel between the two nearest cells. The outer ones take the margins."""
    at = np.clip((np.arange(size) + 0.5 - margin) * cells / (size - 2 * margin) - 0.5, 0, cells - 1)
    return np.asarray(np.maximum(1 - abs(at - np.arange(cells)[:, None]), 0), np.float32)


def pooled(maps: Array, rows: int, columns: int) -> Array:
    """Sum `(H, W, ...)` into `(STRIPS * rows, columns, ...)`."""
    height, width, *channels = maps.shape
    across = tents(width, columns, width // 10) @ maps.reshape(height, width, -1)
    cells: Array = tents(height, STRIPS * rows, height // 32) @ across.reshape(height, -1)
    return cells.reshape(-1, columns, *channels)


def rhythm(trace: Array, weights: Array) -> Array:
    """Each strip's autocorrelation at lags 1 to LAGS, which shows the cadence from any side."""
    from benchbox_plugins.kernels.outline import autocovariance

    signals = trace.reshape(len(trace), STRIPS, -1).transpose(1, 0, 2)
    signals = (signals - (weights @ signals)[:, None]) * (weights > 0)[:, None]
    products = autocovariance(np.ascontiguousarray(signals), LAGS)
    return np.asarray(np.clip(products[:, 1:] / (products[:, :1] + 0.01), -1, 1))


def folded(cells: Array) -> Array:
    """What `(rows, columns, ..., directions)` shares with its mirror image, how much it differs, and to which side."""
    half, directions = cells.shape[1] // 2, cells.shape[-1]
    mirrored = cells[:, ::-1][..., directions // 2 - np.arange(directions)]
    left, right = cells[:, :half], mirrored[:, :half]
    return np.asarray(np.ravel([left + right, abs(left - right), SIDE * (left - right)]) / 2**0.5)


def path(track: Array) -> Array:
    """Whether, to which side and how fast the person travels; and how much the top, bottom and centre rise and fall."""
    heights, x = track[:, :3], track[:, 3]
    velocity = (x[-1] - x[0]) / max(len(x) - 1, 1)
    travel = np.tanh(velocity / TRAVEL)
    speed, bounce = np.sqrt(abs(velocity)), np.sqrt(heights.std(axis=0))
    return np.hstack([abs(travel), SIDE * travel, PACE * speed, PACE * bounce])


def coloured(energy: Array) -> Array:
    """`(H, W, directions)` as a picture: the hue is the strongest direction, and the brightness the energy."""
    total = np.sqrt(energy.sum(axis=2))
    hsv = np.dstack([energy.argmax(axis=2) * 360 / energy.shape[2], np.ones_like(total), total / (total.max() or 1)])
    return np.clip(cv2.cvtColor(hsv.astype(np.float32), cv2.COLOR_HSV2RGB), 0, 1)


def pictures(masks: Masks, *, task: str, height: int, directions: int, rows: int, columns: int) -> list[Picture]:
    from benchbox_plugins.kernels.outline import chords, orient

    frames = by_frame(masks, height) if task == "gait" else by_window(masks, height)[0]
    weights = typical(frames) if task == "gait" else equal(len(frames))
    edges, motion, trace = orient(frames, weights, directions, STRIPS)
    maps = {"outline": edges, "advancing": motion[:, :, 0], "retreating": motion[:, :, 1]}
    shown = [
        Picture("Aligned silhouettes", {f"frame {frame}": frames[frame] for frame in spaced(len(frames))}),
        Picture("Energy, coloured by direction", {name: coloured(each) for name, each in maps.items()}),
        Picture("Pooled", {name: coloured(pooled(each, rows, columns)) for name, each in maps.items()}),
    ]
    if task == "gait":
        runs, gaps = chords(frames, weights, CHORDS, height / 2).transpose(1, 0, 2)
        panels = {"runs by length": runs, "gaps by length": gaps, "strips by lag": rhythm(trace, weights)}
        shown.append(Picture("Widths and rhythm", panels))
    return shown


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    descriptor = benchbox.Descriptor.per_clip(
        "oriented-energy",
        oriented_energy,
        sequence=False,
        action=Defaults(
            filters=["face-right"],
            transforms=["whiten:components=64:ridge=0.05:landmarks=384"],
            classifier="nn:metric=cosine",
        ),
        gait=Defaults(
            params={"task": "gait", **GAIT},
            filters=["face-right"],
            transforms=[f"whiten:parts={STRIPS}:components=96:ridge=0.003:curvature=0.3"],
            classifier="nn:metric=cosine",
        ),
        cache=True,
        nogil=True,
        steps=pictures,
        developed_on=["weizmann", "casia-a", *CASIA_B_TRAINING],
    )
    return [descriptor]
