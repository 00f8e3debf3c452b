"""The work of `shape-flow`, with numpy and OpenCV. The flow's sweeps are red-black, so that numpy takes them whole."""

import cv2
import numpy as np
from peers.opencv import roots
from peers.zernike import magnitudes

SIDE = 32
BLUR = cv2.GaussianBlur(np.eye(SIDE, dtype=np.float32), (1, 0), 1)


def blur(images):
    return BLUR @ images @ BLUR.T


def shares(pixels, centre, cell):
    """`(SIDE, pixels)`: how much of each cell along an axis each pixel covers."""
    edges = np.float32(centre + (np.arange(SIDE + 1) - SIDE / 2) * cell)
    covered = np.minimum(np.maximum(edges[:, None] - np.arange(pixels, dtype=np.float32), 0), 1)
    return (covered[1:] - covered[:-1]) / np.float32(cell)


def flow(first, second, smoothness=0.01, relaxation=1.85):
    """`(2, T, SIDE, SIDE)`. Each of the four interleaved lattices of cells is an array of its own, with frames last."""
    dy, dx = np.gradient(blur((first + second) / 2), axis=(1, 2))
    dt, half = blur(second - first), SIDE // 2
    tensor = blur(np.array([dx * dx, dy * dy, dx * dy, dx * dt, dy * dt])).transpose(0, 2, 3, 1)
    sides = np.float32([1, *[2] * (SIDE - 2), 1])
    gain = relaxation / (tensor[:2] + smoothness * np.add.outer(sides, sides)[..., None])
    terms = np.array([gain * smoothness, gain * tensor[2], gain * tensor[3:]])
    terms = {(y, x): terms[:, :, y::2, x::2].copy() for y, x in [(0, 0), (1, 1), (0, 1), (1, 0)]}
    fields = np.zeros((2, 2, 2, half + 2, half + 2, len(first)), np.float32)
    for _ in range(50):
        for (y, x), (near, cross, change) in terms.items():
            own, above, beside = (
                fields[y, x, :, 1:-1, 1:-1],
                fields[1 - y, x, :, y:, 1:-1],
                fields[y, 1 - x, :, 1:-1, x:],
            )
            new = above[:, :half] + above[:, 1 : half + 1]
            new += beside[:, :, :half]
            new += beside[:, :, 1 : half + 1]
            new *= near
            new -= change
            new += (1 - relaxation) * own
            for axis in range(2):
                np.subtract(new[axis], cross[axis] * own[1 - axis], out=own[axis])
    return fields[:, :, :, 1:-1, 1:-1].transpose(2, 5, 3, 0, 4, 1).reshape(2, -1, SIDE, SIDE)


def describe(masks, spans):
    boxes = np.array([cv2.boundingRect(mask) for mask in masks.view(np.uint8)])
    shapes = [mask[y : y + h, x : x + w] for mask, (x, y, w, h) in zip(masks.view(np.uint8), boxes, strict=True)]
    areas, *sums = np.array([[m["m00"], m["m10"], m["m01"]] for m in map(cv2.moments, shapes)]).T
    centres, cell = (sums / areas).T + 0.5, 1.4 * np.quantile(boxes[:, 2:].max(axis=1), 0.75) / SIDE
    canvas = np.array(
        [
            shares(len(shape), y, cell) @ np.float32(shape) @ shares(shape.shape[1], x, cell).T
            for shape, (x, y) in zip(shapes, centres, strict=True)
        ]
    )
    columns = [roots(shapes), magnitudes(shapes, 6), areas / boxes[:, 2:].prod(axis=1)]
    for projection in canvas.sum(axis=1), canvas.sum(axis=2):
        profile = projection / projection.sum(axis=1, keepdims=True)
        columns += [profile @ abs(np.arange(SIDE) - 15.5) * 1.4 / SIDE, profile.reshape(-1, 8, 4).sum(axis=2)]
    before = np.maximum(np.arange(len(masks)) - 1, 0)
    first, second = canvas[before], canvas[before + 1]
    moved, halves = flow(first, second) * (first + second), np.eye(2, dtype=np.float32).repeat(SIDE // 2, axis=1)
    quadrants = (halves @ np.array([*moved, *abs(moved), first + second]) @ halves.T).reshape(5, -1, 4)
    sums = np.dstack([quadrants.sum(axis=2), quadrants])
    velocity = np.diff(centres + boxes[:, :2], axis=0)[before] / cell
    frames = np.column_stack([*columns, velocity, *sums[:4] / np.maximum(sums[4], 1e-3)])
    return [frames[start:stop] for start, stop in spans]
