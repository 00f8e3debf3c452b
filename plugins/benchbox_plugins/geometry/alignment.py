"""Bringing silhouettes to one place, size and tilt. The masks need a margin of background."""

import functools

import cv2
import numpy as np

from benchbox import Array, Masks
from benchbox_plugins.geometry.runs import runs_of
from benchbox_plugins.geometry.scale import longer_sides, longest_side

TILT = 25
"""The most degrees by which a window is turned upright."""
BLUR = 1 / 32
"""The Gaussian's deviation, as a share of the person's size."""


def locate(masks: Masks) -> tuple[Array, Array]:
    """Each frame's box (top, bottom, left, right) and centre (y, x). Pixel `(y, x)` reaches to `(y + 1, x + 1)`."""
    runs = runs_of(masks)
    return runs.boxes(), runs.centroids() + 0.5


def on_canvas(
    masks: Masks, boxes: Array, centres: Array, cells: Array, shape: tuple[int, int], *, summed: bool = False
) -> Array:
    """The share of each cell of a canvas that each frame covers, as `(T, *shape)`, or their sum as `(1, *shape)`.

    Frame `t`'s canvas has its middle at `centres[t]`, and cells of `cells[t]` pixels on a side.
    """
    from benchbox_plugins.kernels.canvas import draw

    pixels = np.ascontiguousarray(masks).view(np.uint8)
    pixels.flags.writeable = False  # Numba would compile the kernel again for a writable array.
    canvas = np.zeros((1 if summed else len(masks), *shape), np.float32)
    draw(pixels, boxes, centres - np.outer(cells, shape) / 2, cells, canvas)
    return canvas


def by_frame(masks: Masks, height: int) -> Array:
    """Each frame scaled to `height` by itself, since a walker may come nearer, on a canvas with a blank border."""
    boxes, centres = locate(masks)
    cells = (boxes[:, 1] - boxes[:, 0]) / height
    return bordered(on_canvas(masks, boxes, anchors(boxes, centres), cells, (height + 4, height // 5 * 4)))


def by_window(masks: Masks, height: int) -> tuple[Array, Array]:
    """The frames at one scale, upright and blurred; and each one's top, bottom and centre (y, x) in longest sides."""
    boxes, centres = locate(masks)
    size, side = longest_side(boxes), height * 3 // 2
    frames = on_canvas(masks, boxes, anchors(boxes, centres), np.full(len(masks), size / height), (side, side))
    turn = cv2.getRotationMatrix2D(((side - 1) / 2, (side - 1) / 2), -tilt(frames.mean(axis=0)), 1)
    for frame in frames:
        cv2.GaussianBlur(cv2.warpAffine(frame, turn, (side, side)), (0, 0), BLUR * height, dst=frame)
    return bordered(frames), np.hstack([boxes[:, :2], centres]) / size


def by_clip(masks: Masks, height: int, steady_over: int) -> tuple[Array, Array]:
    """As `by_window`, but sharper and not turned. Size and y are running medians, which a raised arm leaves alone."""
    boxes, centres = locate(masks)
    places, side = anchors(boxes, centres), height * 3 // 2
    places[:, 0] = running_median(places[:, 0], steady_over)
    sizes = running_median(longer_sides(boxes), steady_over)
    frames = on_canvas(masks, boxes, places, sizes / height, (side, side))
    for frame in frames:
        cv2.GaussianBlur(frame, (0, 0), BLUR / 2 * height, dst=frame)
    return bordered(frames), np.hstack([boxes[:, :2], centres]) / np.median(sizes)


def running_median(values: Array, length: int) -> Array:
    """Of the `length` values around each, mirrored at the ends."""
    padded = np.pad(values, (length // 2, (length - 1) // 2), "symmetric")
    return np.asarray(np.median(np.lib.stride_tricks.sliding_window_view(padded, length), axis=1))


def anchors(boxes: Array, centres: Array) -> Array:
    """The centroid's x, and the y of the box's middle, which a coat or a hidden part moves less."""
    return np.column_stack([boxes[:, :2].mean(axis=1), centres[:, 1]])


def bordered(frames: Array) -> Array:
    frames[:, 0] = frames[:, -1] = frames[:, :, 0] = frames[:, :, -1] = 0
    return frames


def long_axis(image: Array) -> tuple[float, float]:
    """Its lean from the vertical in degrees, anticlockwise; and the elongation, 0 for a disc and 1 for a line."""
    moments = cv2.moments(image)
    sine, cosine = 2 * moments["mu11"], moments["mu02"] - moments["mu20"]
    spread = moments["mu02"] + moments["mu20"]
    return float(np.degrees(np.arctan2(sine, cosine)) / 2), float(np.hypot(sine, cosine) / (spread or 1))


def tilt(image: Array) -> float:
    """The lean of the long axis in degrees, up to TILT. It fades to 0 for a shape that lies down."""
    lean, _ = long_axis(image)
    return float(np.clip(lean, -TILT, TILT) * min(1, (90 - abs(lean)) / 45))


def steady(masks: Masks, degree: int) -> Masks:
    """Take out the travel, to the nearest pixel: a polynomial fit of the centroid's track. The margin is kept."""
    boxes, track = locate(masks)
    basis = polynomials(len(masks), degree)
    fit = basis @ (basis.T @ (track - track[0]))
    # Rounding twice keeps the fit's last digits from deciding a shift of exactly half a pixel.
    moved = boxes - fit.round(6).round().astype(int).repeat(2, axis=1)
    moved -= moved[:, ::2].min(axis=0).repeat(2) - 2
    height, width = moved[:, 1::2].max(axis=0) + 2
    out = np.zeros((len(masks), height, width), bool)
    for t, (top, bottom, left, right, y0, y1, x0, x1) in enumerate(np.hstack([boxes, moved]).tolist()):
        out[t, y0:y1, x0:x1] = masks[t, top:bottom, left:right]
    return out


@functools.lru_cache(maxsize=8)
def polynomials(length: int, degree: int) -> Array:
    """An orthonormal basis, in columns, of the polynomials on `length` steps."""
    return np.linalg.qr(np.vander(np.linspace(-1, 1, length), degree + 1)).Q
