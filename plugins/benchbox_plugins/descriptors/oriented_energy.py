"""Oriented energy: which way a silhouette's outline faces, and where it moves, averaged over a window."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Defaults, Masks, Picture, Span
from benchbox_plugins.descriptors.feature_names import combine_names, numbered_names
from benchbox_plugins.descriptors.step_pictures import evenly_spaced_frames
from benchbox_plugins.geometry.alignment import align_each_frame, align_window
from benchbox_plugins.tuning_data import CASIA_B_TRAINING

STRIPS = 8
"""The number of horizontal strips of the body. Gait features are ordered by strip, for `whiten:parts=8`."""
GAIT_PARAMETERS = {"height": 60, "directions": 16, "rows": 4, "columns": 4}
RHYTHM_LAGS = 32
"""The longest lag of the autocorrelation, in frames."""
CHORD_BINS = 12
"""The number of bins in a histogram of chord lengths."""
OUTLIER_FACTOR = 1.8
"""A frame of a walk is ignored if its squared distance from the mean frame is over this many times the median."""
TRAVEL_SPEED = 0.012
"""The speed, in silhouette sizes per frame, around which a person starts to count as travelling."""
ASYMMETRY_WEIGHT = 0.4
"""The weight of the action features that change sign in a mirror image."""
SPEED_WEIGHT = 4
"""The weight of the speed and the vertical movement, where the feature that says whether the person travels has 1."""
TRAJECTORY_NAMES = ("travels", "travel_direction", "speed", "top_movement", "bottom_movement", "centroid_movement")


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
    """The direction and motion of the outline on a grid, with the trajectory for actions or widths and rhythm for gait.

    task: whether the features should tell actions apart, or people by their gait
    height: the height in pixels that the person is scaled to
    directions: the number of direction bins around the full circle
    rows: the number of grid rows in each of the body's 8 horizontal strips
    columns: the number of grid columns
    """
    describe_window = gait_features if task == "gait" else action_features
    return [describe_window(masks[start:stop], height, directions, rows, columns) for start, stop in spans]


def gait_features(masks: Masks, height: int, directions: int, rows: int, columns: int) -> Array:
    """Describe a walk. Each strip gives its edges, its motion, its chord lengths and its rhythm, in that order."""
    from benchbox_plugins.kernels.oriented_edges import chord_length_histograms, oriented_edge_energy

    frames = align_each_frame(masks, height)
    frame_weights = inlier_frame_weights(frames)
    edges, motion, strip_signals = oriented_edge_energy(frames, frame_weights, directions, STRIPS)
    chords = chord_length_histograms(frames, frame_weights, CHORD_BINS, height / 2)
    energies = [
        pool_on_grid(edges, rows, columns),
        pool_on_grid(motion, (rows + 1) // 2, columns),
        pool_on_grid(chords[:, None], rows, 1),
    ]
    by_strip = [np.sqrt(energy / height).reshape(STRIPS, -1) for energy in energies]
    rhythm = strip_autocorrelations(strip_signals, frame_weights) / 8
    return np.hstack([*by_strip, rhythm]).ravel()


def action_features(masks: Masks, height: int, directions: int, rows: int, columns: int) -> Array:
    """Align the frames of a window, and describe the action in them."""
    frames, trajectory = align_window(masks, height)
    return aligned_action_features(frames, trajectory, height, directions, rows, columns)


def aligned_action_features(
    frames: Array, trajectory: Array, height: int, directions: int, rows: int, columns: int
) -> Array:
    """Describe frames that are already aligned, by their edges, their motion and their trajectory, in that order."""
    from benchbox_plugins.kernels.oriented_edges import oriented_edge_energy

    def pool_and_normalise(energy_map: Array) -> Array:
        energy = pool_on_grid(energy_map, rows, columns)
        # The constant keeps a window that is almost still from being scaled up to look like a moving one.
        return split_by_mirror_symmetry(np.sqrt(energy / (energy.sum() + height / 100)))

    edges, motion, _ = oriented_edge_energy(frames, uniform_weights(len(frames)), directions, 1)
    return np.concatenate(
        [pool_and_normalise(edges) / 2, pool_and_normalise(motion), trajectory_features(trajectory) / 2]
    )


def uniform_weights(count: int) -> Array:
    """Return equal weights that sum to 1."""
    return np.full(count, 1 / count, np.float32)


def inlier_frame_weights(frames: Array) -> Array:
    """Return weights that sum to 1. A frame far from the mean is taken for a segmentation error, and gets 0."""
    pixels = frames.reshape(len(frames), -1)
    mean = uniform_weights(len(pixels)) @ pixels
    squared_distances = np.abs(np.vecdot(pixels, pixels) - 2 * (pixels @ mean) + mean @ mean)
    is_inlier = squared_distances <= OUTLIER_FACTOR * np.median(squared_distances) + 1
    return np.asarray(is_inlier / is_inlier.sum(), np.float32)


@cache
def linear_pooling_weights(n_pixels: int, n_cells: int, margin: int) -> Array:
    """Return `(n_cells, n_pixels)` weights that share each pixel between its two nearest cells.

    The cells cover all but `margin` pixels at each end. Those pixels go to the outermost cells.
    """
    positions = (np.arange(n_pixels) + 0.5 - margin) * n_cells / (n_pixels - 2 * margin) - 0.5
    distances = abs(np.clip(positions, 0, n_cells - 1) - np.arange(n_cells)[:, None])
    return np.asarray(np.maximum(1 - distances, 0), np.float32)


def pool_on_grid(energy_map: Array, rows_per_strip: int, columns: int) -> Array:
    """Sum an `(H, W, ...)` map into the cells of a grid, as `(STRIPS * rows_per_strip, columns, ...)`."""
    height, width, *channels = energy_map.shape
    column_weights = linear_pooling_weights(width, columns, width // 10)
    row_weights = linear_pooling_weights(height, STRIPS * rows_per_strip, height // 32)
    by_column = column_weights @ energy_map.reshape(height, width, -1)
    cells: Array = row_weights @ by_column.reshape(height, -1)
    return cells.reshape(-1, columns, *channels)


def strip_autocorrelations(strip_signals: Array, frame_weights: Array) -> Array:
    """Return each strip's autocorrelation at lags 1 to `RHYTHM_LAGS`. It shows the cadence from any viewpoint."""
    from benchbox_plugins.kernels.oriented_edges import autocovariance

    signals = strip_signals.reshape(len(strip_signals), STRIPS, -1).transpose(1, 0, 2)
    centred = (signals - (frame_weights @ signals)[:, None]) * (frame_weights > 0)[:, None]
    covariances = autocovariance(np.ascontiguousarray(centred), RHYTHM_LAGS)
    return np.asarray(np.clip(covariances[:, 1:] / (covariances[:, :1] + 0.01), -1, 1))


def split_by_mirror_symmetry(cells: Array) -> Array:
    """Compare the left half of a `(rows, columns, ..., directions)` grid with the mirror image of its right half.

    The result is their sum, the magnitude of their difference, and their signed difference, as one vector. Only the
    last part changes when the person is mirrored.
    """
    half, directions = cells.shape[1] // 2, cells.shape[-1]
    mirrored = cells[:, ::-1][..., directions // 2 - np.arange(directions)]
    left, right = cells[:, :half], mirrored[:, :half]
    return np.asarray(np.ravel([left + right, abs(left - right), ASYMMETRY_WEIGHT * (left - right)]) / 2**0.5)


def trajectory_features(trajectory: Array) -> Array:
    """Return the six features of `TRAJECTORY_NAMES`, from each frame's top, bottom and centroid (y, x)."""
    vertical_positions, x = trajectory[:, :3], trajectory[:, 3]
    velocity = (x[-1] - x[0]) / max(len(x) - 1, 1)
    travel = np.tanh(velocity / TRAVEL_SPEED)
    speed = np.sqrt(abs(velocity))
    vertical_movement = np.sqrt(vertical_positions.std(axis=0))
    return np.hstack([abs(travel), ASYMMETRY_WEIGHT * travel, SPEED_WEIGHT * speed, SPEED_WEIGHT * vertical_movement])


def name_features(*, task: str, height: int, directions: int, rows: int, columns: int) -> list[str]:
    direction_names = numbered_names("direction", directions)
    changes = ["gain", "loss"]
    if task == "action":
        symmetries = ["symmetric", "asymmetric", "signed"]
        half_grid = symmetries, numbered_names("row", STRIPS * rows), numbered_names("column", columns // 2)
        return [
            *combine_names(["edges"], *half_grid, direction_names),
            *combine_names(["motion"], *half_grid, changes, direction_names),
            *TRAJECTORY_NAMES,
        ]
    row_names, column_names = numbered_names("row", rows), numbered_names("column", columns)
    names_in_a_strip = [
        *combine_names(["edges"], row_names, column_names, direction_names),
        *combine_names(["motion"], row_names[: (rows + 1) // 2], column_names, changes, direction_names),
        *combine_names(["chords"], row_names, ["body", "gap"], numbered_names("length", CHORD_BINS)),
        *numbered_names("rhythm_lag", RHYTHM_LAGS),
    ]
    return combine_names(numbered_names("strip", STRIPS), names_in_a_strip)


def colour_by_direction(energy: Array) -> Array:
    """Draw an `(H, W, directions)` map. The hue is the strongest direction, and the brightness is the total energy."""
    hue = energy.argmax(axis=2) * 360 / energy.shape[2]
    brightness = np.sqrt(energy.sum(axis=2))
    hsv = np.dstack([hue, np.ones_like(brightness), brightness / (brightness.max() or 1)])
    return np.clip(cv2.cvtColor(hsv.astype(np.float32), cv2.COLOR_HSV2RGB), 0, 1)


def draw_energy_maps(frames: Array, frame_weights: Array, directions: int, rows: int, columns: int) -> list[Picture]:
    """Draw aligned frames, and their edges and motion before and after pooling."""
    from benchbox_plugins.kernels.oriented_edges import oriented_edge_energy

    edges, motion, _ = oriented_edge_energy(frames, frame_weights, directions, STRIPS)
    energy_maps = {"outline": edges, "advancing": motion[:, :, 0], "retreating": motion[:, :, 1]}
    silhouettes = {f"frame {frame}": frames[frame] for frame in evenly_spaced_frames(len(frames))}
    by_pixel = {name: colour_by_direction(energy) for name, energy in energy_maps.items()}
    by_cell = {name: colour_by_direction(pool_on_grid(energy, rows, columns)) for name, energy in energy_maps.items()}
    return [
        Picture("Aligned silhouettes", silhouettes),
        Picture("Energy, coloured by direction", by_pixel),
        Picture("Energy, pooled on the grid", by_cell),
    ]


def draw_steps(masks: Masks, *, task: str, height: int, directions: int, rows: int, columns: int) -> list[Picture]:
    from benchbox_plugins.kernels.oriented_edges import chord_length_histograms, oriented_edge_energy

    if task == "action":
        frames, _ = align_window(masks, height)
        return draw_energy_maps(frames, uniform_weights(len(frames)), directions, rows, columns)
    frames = align_each_frame(masks, height)
    frame_weights = inlier_frame_weights(frames)
    _, _, strip_signals = oriented_edge_energy(frames, frame_weights, directions, STRIPS)
    chords = chord_length_histograms(frames, frame_weights, CHORD_BINS, height / 2)
    panels = {
        "body chords by length": chords[:, 0],
        "gaps by length": chords[:, 1],
        "autocorrelation of each strip": strip_autocorrelations(strip_signals, frame_weights),
    }
    return [*draw_energy_maps(frames, frame_weights, directions, rows, columns), Picture("Widths and rhythm", panels)]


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
            params={"task": "gait", **GAIT_PARAMETERS},
            filters=["face-right"],
            transforms=[f"whiten:parts={STRIPS}:components=96:ridge=0.003:curvature=0.3"],
            classifier="nn:metric=cosine",
        ),
        cache=True,
        nogil=True,
        steps=draw_steps,
        feature_names=name_features,
        developed_on=["weizmann", "casia-a", *CASIA_B_TRAINING],
    )
    return [descriptor]
