"""The energy of the Radon transforms of shapes, from the ends of their runs of pixels.

A run projects to a box function, so only its two ends are added to a table of differences, and a running sum gives the
projection. Runs are taken along the axis nearer to the detector's. Eight shapes share each addition.
"""

import functools
import math
from typing import Any

import numpy as np

from benchbox import Array
from benchbox_plugins.geometry.run_lengths import RunLengths
from benchbox_plugins.kernels.compiler import compiled
from benchbox_plugins.kernels.simd_float32 import LANES, broadcast, load, multiply_add, store

NESTED = np.tri(LANES + 1, LANES, -1, np.float32)
"""Row `n` marks the shapes that hold a pixel of level `n`."""
BITS = ((np.arange(2**LANES)[:, None] >> np.arange(LANES)) & 1).astype(np.float32)
"""Row `n` marks the shapes whose bits are set in `n`."""
TOGETHER = 3
"""Angles that are projected at once. Neighbouring ends often share a bin, and one angle would wait on its own sums."""


def level_set_energies(levels: Array, count: int, angles: int, centre: tuple[int, int] = (0, 0)) -> tuple[Array, Array]:
    """Sums of the squared Radon transform T(s, angle) of each frame's shapes `levels >= 1` to `levels >= count`.

    `levels` is `(T, H, W)` uint8 with a border of zeros, and s = x cos(angle) + y sin(angle) from the (row, column)
    `centre`. Returns the sum over s as `(T, count, angles)`, which is the R-transform, and for the first shape the sum
    over angles as `(T, 2 * reach + 1)`, for s from -reach to reach.
    """
    groups = [levels if count <= LANES else levels.clip(n, n + LANES) - np.uint8(n) for n in range(0, count, LANES)]
    by_angle, by_distance = zip(*(projected(group, NESTED, angles, centre) for group in groups), strict=True)
    return np.concatenate(by_angle, axis=1)[:, :count], by_distance[0][:, :, 0]


def frame_r_transforms(runs: RunLengths, angles: int) -> Array:
    """Each frame's R-transform, as `(T, angles)`. Eight frames are laid over one another, as the bits of an image."""
    length = len(runs.starts) - 1
    images = np.zeros((math.ceil(length / LANES), *runs.shape()), np.uint8)
    overlay(*runs, images)
    return projected(images, BITS, angles, (0, 0))[0].reshape(-1, angles)[:length]


def projected(images: Array, inside: Array, angles: int, centre: tuple[int, int]) -> tuple[Array, Array]:
    """The sums `(T, LANES, angles)` and `(T, s, LANES)`, where a pixel of value `n` is in the shapes `inside[n]`."""
    reach = int(math.hypot(*(max(at, side - at) for at, side in zip(centre, images.shape[1:], strict=True)))) + 2
    by_angle = np.empty((len(images), angles, LANES), np.float32)
    by_distance = np.zeros((len(images), 2 * reach + 1, LANES), np.float32)
    project(np.ascontiguousarray(images), inside, *centre, *directions(angles), by_angle, by_distance)
    return by_angle.transpose(0, 2, 1), by_distance


@functools.cache
def directions(angles: int) -> tuple[Array, Array]:
    turn = np.arange(angles) * (np.pi / angles)
    return np.cos(turn).astype(np.float32), np.sin(turn).astype(np.float32)


@compiled
def overlay(y: Array, left: Array, right: Array, starts: Array, images: Array) -> None:
    for t in range(len(starts) - 1):
        for run in range(starts[t], starts[t + 1]):
            pixels = images[t // LANES, y[run], left[run] : right[run]]
            for x in range(len(pixels)):
                pixels[x] |= 1 << (t % LANES)


@compiled
def run_ends(
    frame: Array, inside: Array, width: int, back: int, places: Array, rows: Array, columns: Array, jumps: Array
) -> int:
    """List each pixel of a flat frame whose value differs from that `back` places before, and the change of shapes."""
    count, here, before = np.uint64(0), frame[back:], frame[: len(frame) - back]
    for at in range(len(here)):
        places[count] = at
        count += np.uint64(here[at] != before[at])
    for end in range(np.int64(count)):
        at = places[end]
        rows[end], columns[end] = divmod(np.uint32(at + back), np.uint32(width))
        store(jumps, end, multiply_add(load(inside, before[at]), broadcast(-1), load(inside, here[at])))
    return int(count)


@compiled
def project(
    images: Array, inside: Array, top: int, left: int, cos: Array, sin: Array, by_angle: Array, by_distance: Array
) -> None:
    frames, height, width = images.shape
    size, bins = height * width, by_distance.shape[1]
    rows, columns, places = np.empty(size, np.float32), np.empty(size, np.float32), np.empty(size, np.uint32)
    jumps, angles = np.empty((size, LANES), np.float32), np.empty(len(cos), np.int32)
    cells, parts = np.zeros((TOGETHER, size), np.uint32), np.zeros((TOGETHER, size), np.float32)
    firsts, lasts = np.empty(TOGETHER, np.int32), np.empty(TOGETHER, np.int32)
    tables = np.zeros((TOGETHER, 2 * bins, LANES), np.float32)  # Per bin: its jumps, and the share that it misses.
    for t in range(frames):
        frame, sums, profile = images[t].reshape(-1), by_angle[t], by_distance[t]
        for down in range(2):
            count = np.int64(run_ends(frame, inside, width, width if down else 1, places, rows, columns, jumps))
            along, own = sin if down else cos, 0
            for angle in range(len(cos)):
                angles[own] = angle
                own += (abs(sin[angle]) > abs(cos[angle])) == down
            for start in range(0, own, TOGETHER):
                slots = range(min(TOGETHER, own - start))
                for slot in slots:
                    angle = angles[start + slot]
                    c, s = cos[angle], sin[angle]
                    origin = np.float32(bins / 2 - along[angle] / 2 - left * c - top * s)
                    firsts[slot], lasts[slot] = locate(count, rows, columns, c, s, origin, cells[slot], parts[slot])
                scatter(count, jumps, cells, parts, tables)
                for slot in slots:
                    angle = angles[start + slot]
                    store(sums, angle, integrate(tables[slot], firsts[slot], lasts[slot], 1 / along[angle], profile))
            tables[:] = 0  # The last angles may have left slots unread.


@compiled
def locate(
    count: np.int64, rows: Array, columns: Array, cos: float, sin: float, origin: np.float32, cells: Array, parts: Array
) -> tuple[np.int32, np.int32]:
    """Note each end's bin on the detector and how far it lies within it, and return the outermost bins."""
    first, last = np.int32(2**30), np.int32(0)
    for end in range(count):
        at = columns[end] * cos + rows[end] * sin + origin
        cell = np.int32(at)
        cells[end], parts[end] = cell, np.float32(cell) - at
        first, last = min(first, cell), max(last, cell)
    return first, last


@compiled
def scatter(count: np.int64, jumps: Array, cells: Array, parts: Array, tables: Array) -> None:
    """Add each end's jump to the table of each angle."""
    for end in range(count):
        jump = load(jumps, end)
        for slot in range(TOGETHER):
            table, row = tables[slot], 2 * cells[slot, end]
            store(table, row, multiply_add(jump, broadcast(1), load(table, row)))
            store(table, row + 1, multiply_add(jump, broadcast(parts[slot, end]), load(table, row + 1)))


@compiled
def integrate(table: Array, first: int, last: int, density: float, profile: Array) -> Any:
    """Empty a table into its running sum, the projection. Add its squares to `profile`, and return their total."""
    zero, one = broadcast(0), broadcast(1)
    running, energy = zero, zero
    for place in range(first, last + 1):
        running = multiply_add(load(table, 2 * place), one, running)
        value = multiply_add(multiply_add(load(table, 2 * place + 1), one, running), broadcast(density), zero)
        energy = multiply_add(value, value, energy)
        store(profile, place, multiply_add(value, value, load(profile, place)))
        store(table, 2 * place, zero)
        store(table, 2 * place + 1, zero)
    return energy
