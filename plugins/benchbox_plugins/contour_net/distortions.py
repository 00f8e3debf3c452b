"""From a synthetic shape's polygons to a training example: drawing it, damaging the mask, and warping its contours."""

import cmath
import random
from collections.abc import Callable

import cv2
import numpy as np

from benchbox import Array, Masks
from benchbox_plugins.contour_net.inputs import POINTS, mirror
from benchbox_plugins.contour_net.variation import ShapeSampler
from benchbox_plugins.geometry.contours import largest_outer_contour

IMAGE_SIZE = 200
MARGIN = 4
SUBPIXEL_BITS = 4


def synthetic_mask(kind: Callable[[ShapeSampler], list[Array]], family_seed: int, member_rng: random.Random) -> Masks:
    """One member of a family, perhaps damaged."""
    image = rasterise(kind(ShapeSampler.for_member(family_seed, member_rng)))
    return damage(image, member_rng).view(bool)


def rasterise(polygons: list[Array]) -> Array:
    """The union of the polygons, as an image of 0 and 1 whose longer side is IMAGE_SIZE."""
    points = np.concatenate(polygons)
    corner, extent = complex(points.real.min(), points.imag.min()), np.array([np.ptp(points.imag), np.ptp(points.real)])
    scale = (IMAGE_SIZE - 2 * MARGIN - 1) / extent.max()
    image = np.zeros((extent * scale).round().astype(int) + 2 * MARGIN + 1, np.uint8)
    for polygon in polygons:
        cv2.fillPoly(image, [fixed_point((polygon - corner) * scale + MARGIN * (1 + 1j))], 1, shift=SUBPIXEL_BITS)
    return image


def fixed_point(points: Array) -> Array:
    return np.asarray(np.round(np.column_stack([points.real, points.imag]) * 2**SUBPIXEL_BITS), np.int32)


def damage(image: Array, rng: random.Random) -> Array:
    """Sometimes cut slits, bite or add discs, and blunt details. Damage that cuts off a large part is dropped."""
    boundary, area = largest_outer_contour(image.view(bool)).conj(), np.count_nonzero(image)
    solidity = area / max(1, cv2.contourArea(cv2.convexHull(fixed_point(boundary) >> SUBPIXEL_BITS)))
    damaged = image.copy()
    if rng.random() < 0.4 * solidity**2:
        cut_slits(damaged, boundary, area**0.5, rng)
    if rng.random() < 0.15:
        for _ in range(rng.choice([1, 1, 2, 4])):
            centre, radius = boundary[rng.randrange(len(boundary))], area**0.5 * rng.uniform(0.04, 0.18)
            cv2.circle(damaged, (int(centre.real), int(centre.imag)), int(radius), int(rng.random() < 0.3), cv2.FILLED)
    if rng.random() < 0.15:
        damaged = cv2.medianBlur(damaged, rng.choice([3, 5]))
    if damaged.any() and box_area(largest_outer_contour(damaged.view(bool))) > 0.7 * box_area(boundary):
        return damaged
    return image


def box_area(points: Array) -> float:
    return float(np.ptp(points.real) * np.ptp(points.imag))


def cut_slits(image: Array, boundary: Array, shape_size: float, rng: random.Random) -> None:
    """Cut wedges, channels, keyholes or a spiral from the boundary toward the centre."""
    count, evenly_spaced, first_place = rng.choice([1, 1, 2, 3, 4, 5, 6, 8, 12]), rng.random() < 0.6, rng.random()
    width, depth = shape_size * rng.uniform(0.015, 0.09), rng.uniform(0.2, 0.9)
    curl, slant = rng.choice([0, rng.gauss(0, 1.2)]), rng.choice([0, rng.gauss(0, 0.4)])
    [style] = rng.choices(["wedge", "keyhole", "channel", "spiral"], [0.25, 0.2, 0.35, 0.2])
    centre, along = boundary.mean(), np.linspace(0, 1, 40)
    for number in range(count):
        place = (first_place + number / count) % 1 if evenly_spaced else rng.random()
        mouth = boundary[int(place * len(boundary))]
        inward = (centre - mouth) * depth * cmath.exp(1j * slant)
        direction = cmath.exp(1j * cmath.phase(inward))
        outside = mouth - 4 * direction
        if style == "wedge":
            wedge = np.array([outside + 1.5j * direction * width, mouth + inward, outside - 1.5j * direction * width])
            cv2.fillPoly(image, [fixed_point(wedge)], 0, shift=SUBPIXEL_BITS)
            continue
        path = outside + inward * np.exp(1j * curl * along).cumsum() / len(along)
        if style == "spiral" and count < 3:
            radii = 1.05 - np.minimum(4 * along, 0.3) - 0.6 * along
            path = centre + (mouth - centre) * radii * np.exp(1j * (2 + 6 * curl) * along)
        cv2.polylines(image, [fixed_point(path)], False, 0, max(2, int(width)), shift=SUBPIXEL_BITS)
        if style == "keyhole":
            radius = shape_size * depth / 4 / count**0.4
            cv2.circle(image, (int(path[-1].real), int(path[-1].imag)), int(radius), 0, cv2.FILLED)


def augment(contours: Array, rng: np.random.Generator) -> Array:
    """Stretch, warp, truncate, roughen and mirror shapes at random. Each is `(2, POINTS)`: outline and closing."""
    count = len(contours)

    def complex_normal(*shape: int) -> Array:
        return rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0] / 2**0.5

    def per_shape(low: float, high: float) -> Array:
        return rng.uniform(low, high, (count, 1, 1)).astype(np.float32)

    strength, (stretch, *weights, wave_vector) = per_shape(0.2, 1.5), complex_normal(6, count, 1, 1)
    points = contours + 0.07 * strength * stretch * contours.conj()
    wave = np.sin(3 * (points * wave_vector).real + per_shape(0, 2 * np.pi))
    warps = 0.6 * points**2, 0.8 * np.abs(points) ** 2, 0.5 * points.conj() ** 2, 0.7 * wave
    points += 0.035 * strength * sum(weight * warp for weight, warp in zip(weights, warps, strict=True))

    points *= np.exp(1j * per_shape(0, 2 * np.pi))
    left, right = points.real.min(axis=(1, 2), keepdims=True), points.real.max(axis=(1, 2), keepdims=True)
    truncated_fraction = per_shape(0.03, 0.25) * (per_shape(0, 1) < 0.05)
    points.real = np.minimum(points.real, right - truncated_fraction * (right - left))

    rough = np.flatnonzero(rng.random(count) < 0.3)
    peak_frequency, frequencies = rng.uniform(6, 40, (len(rough), 1)), np.abs(np.fft.fftfreq(POINTS, 1 / POINTS))
    noise = np.fft.ifft(complex_normal(len(rough), POINTS) * np.exp(-4 * (frequencies / peak_frequency - 1) ** 2))
    amplitude = rng.uniform(0.05, 0.3, (len(rough), 1)) / peak_frequency**0.8
    points[rough, 0] += amplitude * noise / noise.std(axis=1, keepdims=True)

    return np.where(per_shape(0, 1) < 0.5, mirror(points), points)
