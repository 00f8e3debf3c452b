"""The energy of the Radon transforms of shapes, computed from the ends of their runs of pixels.

A run of pixels projects to a box function. So only its two ends are added to a table of differences, and a running sum
of that table gives the projection. Runs are taken along the image axis that is nearer to the detector's direction.
Eight shapes are projected at once, one in each SIMD lane.
"""

import functools
import math
from typing import Any

import numpy as np

from benchbox import Array
from benchbox_plugins.geometry.run_lengths import RunLengths
from benchbox_plugins.kernels.compiler import compiled
from benchbox_plugins.kernels.radon_tables import (
    JUMP_UNIT,
    MAX_FIXED_POINT_SIDE,
    OFFSET_UNIT,
    add_to_bin,
    read_and_clear_bin,
)
from benchbox_plugins.kernels.simd_float32 import LANES, broadcast, load, multiply_add, store

SHAPES_OF_LEVEL = np.tri(LANES + 1, LANES, -1, np.float32)
"""Row `n` marks the nested shapes that contain a pixel of level `n`."""
SHAPES_OF_BITS = ((np.arange(2**LANES)[:, None] >> np.arange(LANES)) & 1).astype(np.float32)
"""Row `n` marks the shapes whose bits are set in `n`."""
ANGLES_PER_BATCH = 3
"""Neighbouring ends often fall in the same bin, so with one angle at a time each addition would wait for the last."""


def level_set_energies(
    level_images: Array, n_levels: int, n_angles: int, origin: tuple[int, int] = (0, 0), *, fixed_point: bool = False
) -> tuple[Array, Array]:
    """Sum the squared Radon transform T(s, angle) of each frame's nested shapes, `level >= 1` to `level >= n_levels`.

    `level_images` is `(T, H, W)` uint8 with a border of zeros, and s = x cos(angle) + y sin(angle) is measured from the
    (row, column) `origin`. The first result is the sum over s, which is the R-transform, as `(T, n_levels, n_angles)`.
    The second is the first shape's sum over angles, as `(T, 2 * r + 1)` for s from -r to r.

    With `fixed_point`, positions in small images are rounded to 2^-16 of a pixel, which saves a fifth of the time.
    """
    if n_levels <= LANES:
        batches = [level_images]
    else:
        batches = [level_images.clip(first, first + LANES) - np.uint8(first) for first in range(0, n_levels, LANES)]
    energies = [
        projection_energies(batch, SHAPES_OF_LEVEL, n_angles, origin, fixed_point=fixed_point) for batch in batches
    ]
    by_angle, by_distance = zip(*energies, strict=True)
    return np.concatenate(by_angle, axis=1)[:, :n_levels], by_distance[0][:, :, 0]


def frame_r_transforms(runs: RunLengths, n_angles: int) -> Array:
    """Return each frame's R-transform, as `(T, n_angles)`. Eight frames at a time become the bits of one image."""
    frame_count = len(runs.frame_starts) - 1
    images = np.zeros((math.ceil(frame_count / LANES), *runs.image_shape()), np.uint8)
    draw_frames_as_bits(*runs, images)
    by_angle, _ = projection_energies(images, SHAPES_OF_BITS, n_angles, (0, 0))
    return by_angle.reshape(-1, n_angles)[:frame_count]


def projection_energies(
    images: Array, shapes_of_value: Array, n_angles: int, origin: tuple[int, int], *, fixed_point: bool = False
) -> tuple[Array, Array]:
    """Sum the squared projections of eight shapes per image: by angle `(T, LANES, n_angles)` and by s `(T, s, LANES)`.

    A pixel of value `n` belongs to the shapes that `shapes_of_value[n]` marks.
    """
    farthest_corner = [max(start, length - start) for start, length in zip(origin, images.shape[1:], strict=True)]
    max_distance = int(math.hypot(*farthest_corner)) + 2
    by_angle = np.empty((len(images), n_angles, LANES), np.float32)
    by_distance = np.zeros((len(images), 2 * max_distance + 1, LANES), np.float32)
    n_bins = by_distance.shape[1]
    tables: Array
    if fixed_point and max(images.shape[1:]) <= MAX_FIXED_POINT_SIDE:
        tables = np.zeros((ANGLES_PER_BATCH, n_bins, LANES), np.int32)
        units = np.array([JUMP_UNIT, OFFSET_UNIT], np.float32)
    else:
        tables = np.zeros((ANGLES_PER_BATCH, 2 * n_bins, LANES), np.float32)
        units = np.array([0, 1], np.float32)
    cosines, sines = cosines_and_sines(n_angles)
    fill_projection_energies(
        np.ascontiguousarray(images), shapes_of_value, *origin, cosines, sines, tables, units, by_angle, by_distance
    )
    return by_angle.transpose(0, 2, 1), by_distance


@functools.cache
def cosines_and_sines(n_angles: int) -> tuple[Array, Array]:
    """Return the cosines and the sines of evenly spaced angles on the half circle."""
    angles = np.arange(n_angles) * (np.pi / n_angles)
    return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)


@compiled
def draw_frames_as_bits(
    run_rows: Array, run_starts: Array, run_stops: Array, frame_starts: Array, images: Array
) -> None:
    """Draw frame `t` as bit `t % 8` of image `t // 8`."""
    for frame in range(len(frame_starts) - 1):
        for run in range(frame_starts[frame], frame_starts[frame + 1]):
            pixels = images[frame // LANES, run_rows[run], run_starts[run] : run_stops[run]]
            for x in range(len(pixels)):
                pixels[x] |= 1 << (frame % LANES)


@compiled
def fill_projection_energies(
    images: Array,
    shapes_of_value: Array,
    origin_row: int,
    origin_column: int,
    cosines: Array,
    sines: Array,
    tables: Array,
    units: Array,
    by_angle: Array,
    by_distance: Array,
) -> None:
    """Do the work of `projection_energies`, and write the sums into `by_angle` and `by_distance`.

    `tables` is an empty table for each angle of a batch. An offset `x` is added to it as `units[0] + x * units[1]`.
    """
    image_count, height, width = images.shape
    size, n_bins = height * width, by_distance.shape[1]
    end_pixels, jumps = np.empty(size, np.uint32), np.empty((size, LANES), np.float32)
    end_rows, end_columns = np.empty(size, np.float32), np.empty(size, np.float32)
    angles = np.empty(len(cosines), np.int32)
    end_bins = np.zeros((ANGLES_PER_BATCH, size), np.uint32)
    end_offsets = np.zeros((ANGLES_PER_BATCH, size), tables.dtype)
    first_bins, last_bins = np.empty(ANGLES_PER_BATCH, np.int32), np.empty(ANGLES_PER_BATCH, np.int32)
    for image in range(image_count):
        pixels, energy_by_angle, energy_by_distance = images[image].reshape(-1), by_angle[image], by_distance[image]
        for vertical in range(2):
            stride = width if vertical else 1
            n_ends = np.int64(
                list_run_ends(pixels, shapes_of_value, width, stride, end_pixels, end_rows, end_columns, jumps)
            )
            pixel_lengths = sines if vertical else cosines  # The length of one pixel of a run, on the detector.
            n_angles = 0
            for angle in range(len(cosines)):
                angles[n_angles] = angle
                n_angles += (abs(sines[angle]) > abs(cosines[angle])) == vertical
            for start in range(0, n_angles, ANGLES_PER_BATCH):
                slots = range(min(ANGLES_PER_BATCH, n_angles - start))
                for slot in slots:
                    angle = angles[start + slot]
                    cosine, sine = cosines[angle], sines[angle]
                    shift = np.float32(
                        n_bins / 2 - pixel_lengths[angle] / 2 - origin_column * cosine - origin_row * sine
                    )
                    first_bins[slot], last_bins[slot] = project_run_ends(
                        n_ends, end_rows, end_columns, cosine, sine, shift, units, end_bins[slot], end_offsets[slot]
                    )
                add_jumps_to_tables(n_ends, jumps, end_bins, end_offsets, tables)
                for slot in slots:
                    angle = angles[start + slot]
                    energy = integrate_and_clear_table(
                        tables[slot], first_bins[slot], last_bins[slot], 1 / pixel_lengths[angle], energy_by_distance
                    )
                    store(energy_by_angle, angle, energy)
            tables[:] = 0  # The last batch may have had unused slots, which were not cleared.


@compiled
def list_run_ends(
    pixels: Array,
    shapes_of_value: Array,
    width: int,
    stride: int,
    end_pixels: Array,
    end_rows: Array,
    end_columns: Array,
    jumps: Array,
) -> int:
    """List the pixels of a flat image that differ from the pixel `stride` before them, and return their number.

    Each gets a jump for each shape: 1 where a run of the shape starts, -1 where one stops, and otherwise 0.
    """
    n_ends, current, previous = np.uint64(0), pixels[stride:], pixels[: len(pixels) - stride]
    for pixel in range(len(current)):
        end_pixels[n_ends] = pixel
        n_ends += np.uint64(current[pixel] != previous[pixel])
    for end in range(np.int64(n_ends)):
        pixel = end_pixels[end]
        end_rows[end], end_columns[end] = divmod(np.uint32(pixel + stride), np.uint32(width))
        shapes_before, shapes_after = load(shapes_of_value, previous[pixel]), load(shapes_of_value, current[pixel])
        store(jumps, end, multiply_add(shapes_before, broadcast(-1), shapes_after))
    return int(n_ends)


@compiled
def project_run_ends(
    n_ends: np.int64,
    end_rows: Array,
    end_columns: Array,
    cosine: float,
    sine: float,
    shift: np.float32,
    units: Array,
    end_bins: Array,
    end_offsets: Array,
) -> tuple[np.int32, np.int32]:
    """Write each end's bin on the detector and its negated position within that bin. Returns the outermost bins."""
    first_bin, last_bin = np.int32(2**30), np.int32(0)
    jump_unit, offset_unit = units[0], units[1]
    for end in range(n_ends):
        position = end_columns[end] * cosine + end_rows[end] * sine + shift
        end_bin = np.int32(position)
        end_bins[end] = end_bin
        end_offsets[end] = jump_unit + (np.float32(end_bin) - position) * offset_unit
        first_bin, last_bin = min(first_bin, end_bin), max(last_bin, end_bin)
    return first_bin, last_bin


@compiled
def add_jumps_to_tables(n_ends: np.int64, jumps: Array, end_bins: Array, end_offsets: Array, tables: Array) -> None:
    """Add each end's jumps to its bin, in the table of each angle of the batch."""
    for end in range(n_ends):
        jump = load(jumps, end)
        for slot in range(ANGLES_PER_BATCH):
            add_to_bin(tables[slot], end_bins[slot, end], jump, end_offsets[slot, end])


@compiled
def integrate_and_clear_table(
    table: Array, first_bin: int, last_bin: int, pixels_per_bin: float, energy_by_distance: Array
) -> Any:
    """Take the table's running sum, which is the projection. Add its squares to the bins, and return their total."""
    zeros, ones = broadcast(0), broadcast(1)
    running_sum, energy = zeros, zeros
    for index in range(first_bin, last_bin + 1):
        jump_sum, offset_sum = read_and_clear_bin(table, index)
        running_sum = multiply_add(jump_sum, ones, running_sum)
        covering_runs = multiply_add(offset_sum, ones, running_sum)
        projection = multiply_add(covering_runs, broadcast(pixels_per_bin), zeros)
        energy = multiply_add(projection, projection, energy)
        store(energy_by_distance, index, multiply_add(projection, projection, load(energy_by_distance, index)))
    return energy
