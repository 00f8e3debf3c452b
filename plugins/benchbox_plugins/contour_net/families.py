"""The six kinds of synthetic shapes that the network learns from.

Each kind is a function that draws one member of a family, as a list of overlapping polygons. A polygon is an array of
complex points x + iy, and a direction is a complex number of length 1. Angles are in radians.
"""

import cmath
import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from benchbox import Array
from benchbox_plugins.contour_net.variation import ShapeSampler

LAST = 13
"""The index of the last point on a tube's spine."""
ALONG = np.linspace(0, 1, LAST + 1)
CIRCLE = np.exp(2j * np.pi * np.arange(32) / 32)
HALF_CIRCLE = np.exp(1j * np.array([-1, -0.4, 0.4, 1]))


# Parts


class Tube(NamedTuple):
    """A bent spine with a varying width, as a trunk or a limb has."""

    polygon: Array
    spine: Array
    directions: Array
    radii: Array


def tube(draw: ShapeSampler, base: complex, direction: complex, length: float, radius: float, bend: float) -> Tube:
    """A tube with a curve and perhaps a joint. Members bend it by about the angle `bend`; with 0 it is straight."""
    turn = draw.normal(0.6, bend) * ALONG
    past_joint, joint_angle = draw.uniform(0.3, 0.7) < ALONG, draw.normal(0.5, bend)
    if draw.chance(0.4):
        turn += past_joint * joint_angle
    directions = direction * np.exp(1j * turn * (bend > 0))
    spine = base + (directions.cumsum() - directions[0]) * length / LAST
    profile = [draw.size(0.7, 1.6), draw.size(0.6, 1.3), draw.size(0.4, 1.3), draw.size(0.15, 1.2)]
    radii = radius * np.interp(ALONG, [0, 0.35, 0.7, 1], profile)
    sideways = 1j * directions * radii
    tip = spine[-1] + directions[-1] * radii[-1] * HALF_CIRCLE * draw.chance(0.7)
    root = spine[0] - directions[0] * radii[0] * HALF_CIRCLE
    return Tube(np.concatenate([spine - sideways, tip, (spine + sideways)[::-1], root]), spine, directions, radii)


def knob(draw: ShapeSampler, centre: complex, direction: complex, radius: float) -> Array:
    """An ellipse, or a stretched regular polygon."""
    aspect = draw.size(0.35, 1.3) if draw.chance(0.7) else 1
    points = CIRCLE
    if draw.chance(0.3):
        corners = draw.integer(3, 5)
        points = 1.2 * np.exp(2j * np.pi * (np.arange(corners) + draw.integer(0, 1) / 2) / corners)
    return np.asarray(centre + direction * radius * (points.real + 1j * aspect * points.imag))


def turned(draw: ShapeSampler, direction: complex, family_spread: float, member_spread: float) -> complex:
    return direction * cmath.exp(1j * draw.normal(family_spread, member_spread))


def limb(
    draw: ShapeSampler, base: complex, direction: complex, length: float, radius: float, bend: float, forks: bool = True
) -> list[Array]:
    """A tube that may end in a knob and, if it `forks`, may carry smaller limbs."""
    if forks:
        length, radius = length * draw.limb_length, radius * draw.limb_thickness
    shaft = tube(draw, base, direction, length, radius, bend)
    polygons = [shaft.polygon]
    if draw.chance(0.25):
        knob_direction = turned(draw, shaft.directions[-1], 0.8, bend)
        polygons.append(knob(draw, shaft.spine[-1], knob_direction, radius * draw.size(1.2, 2.5)))
    if forks and draw.chance(0.3):
        for _ in range(draw.integer(1, 3)):
            fork = draw.integer(6, LAST)
            branch_direction = turned(draw, shaft.directions[fork], 1.1, bend)
            branch_size = length * draw.size(0.2, 0.6), radius * draw.size(0.35, 0.9)
            polygons += limb(draw, shaft.spine[fork], branch_direction, *branch_size, bend, forks=False)
    return polygons


def comb(draw: ShapeSampler, base: complex, direction: complex, length: float, bend: float) -> list[Array]:
    """A row of similar tubes that fan out, like fingers. Members may differ in their number."""
    count = max(2, round(draw.size(2, 7, 0.1)))
    gap, fan_angle = draw.size(0.1, 0.3), draw.size(0.03, 0.5, 0.4)
    tooth_size = length * draw.limb_length, gap * draw.size(0.15, 0.4)
    polygons = []
    for position, tooth in zip(np.arange(count) - (count - 1) / 2, draw.repeats(count), strict=True):
        tooth_base = base + 1j * direction * gap * position
        tooth_direction = direction * cmath.exp(1j * fan_angle * position)
        polygons.append(tube(tooth, tooth_base, tooth_direction, *tooth_size, 0.4 * bend).polygon)
    return polygons


def round_corners(polygon: Array, passes: int) -> Array:
    """Chaikin's corner cutting."""
    for _ in range(passes):
        following = np.roll(polygon, -1)
        polygon = np.column_stack([0.75 * polygon + 0.25 * following, 0.25 * polygon + 0.75 * following]).ravel()
    return polygon


# Kinds of shapes


def creature(draw: ShapeSampler) -> list[Array]:
    """A body with limbs anywhere on it, free or mirror-symmetric."""
    symmetric = draw.chance(0.4)
    bend = draw.size(0.04, 0.35, 0) if draw.chance(0.8) else draw.size(0.3, 0.6, 0)
    body = tube(draw, -1, 1, draw.size(1, 2.4), draw.size(0.12, 0.9), 0 if symmetric else 0.7 * bend)
    polygons = [body.polygon]
    if draw.chance(0.3):
        polygons = [knob(draw, body.spine[7], 1, 0.6 * abs(body.spine[-1] - body.spine[0]))]
    for _ in range(draw.integer(0, 4) if symmetric else draw.integer(1, 7)):
        place, outward = float(np.clip(draw.uniform(0, 1, 0.04), 0, 1)), 1j if draw.chance(0.7) else -1j
        if draw.chance(0.3):
            place, outward = (1, 1) if draw.chance(0.5) else (0, -1)
        outward *= body.directions[round(place * LAST)]
        centre, body_radius = np.interp(place, ALONG, body.spine), np.interp(place, ALONG, body.radii)
        for twin, part in enumerate(draw.repeats(2 if symmetric or draw.chance(0.15) else 1)):
            direction = turned(part, outward, 0.55, bend)
            base, length = centre + direction * body_radius / 2, part.size(0.25, 1.7, 0.15) + 0.4 * body_radius
            radius = part.size(0.035, 0.4)
            if part.chance(0.15):
                parts = comb(part, base, direction, 0.75 * length, bend)
            else:
                parts = limb(part, base, direction, length, radius, bend)
            is_missing = length * radius < 0.1 and draw.member_rng.random() < 0.1 * draw.variability
            if not is_missing:
                polygons += [polygon.conj() for polygon in parts] if twin and symmetric else parts
    return polygons


def animal(draw: ShapeSampler) -> list[Array]:
    """A trunk with a neck, a tail, pairs of legs and humps, in many poses."""
    bend = draw.size(0.12, 0.45, 0)
    trunk = tube(draw, -1, 1, draw.size(1, 2.2), draw.size(0.2, 0.6), 0.6 * bend)
    neck_direction = turned(draw, trunk.directions[-1], 0.8, bend)
    polygons = [trunk.polygon]
    polygons += limb(draw, trunk.spine[-1], neck_direction, draw.size(0.4, 1.6), draw.size(0.1, 0.35), bend)
    if draw.chance(0.8):
        tail_direction = turned(draw, -trunk.directions[0], 0.8, bend)
        polygons += limb(draw, trunk.spine[0], tail_direction, draw.size(0.4, 1.6), draw.size(0.03, 0.25), bend)
    leg_sides = (-1j, 1j) if draw.chance(0.25) else (-1j, -1j)
    leg_size = draw.size(0.3, 1.4), draw.size(0.05, 0.2)
    for hip in draw.family_rng.choice([(2, 11), (2, 11), (7,), (1, 6, 12)]):
        for side, leg in zip(leg_sides, draw.repeats(2), strict=True):
            outward = side * trunk.directions[hip]
            base = trunk.spine[hip] + outward * trunk.radii[hip] / 2
            polygons += limb(leg, base, turned(leg, outward, 0.25, bend), *leg_size, bend, forks=False)
    for _ in range(draw.integer(0, 2)):
        place = draw.integer(2, 11)
        upward = turned(draw, 1j * trunk.directions[place], 0.5, 0.15)
        hump_size = trunk.radii[place] + draw.size(0.05, 0.8), draw.size(0.1, 0.4)
        polygons += limb(draw, trunk.spine[place], upward, *hump_size, 0.1, forks=False)
    return polygons


def rosette(draw: ShapeSampler) -> list[Array]:
    """A rotationally symmetric shape: a star or regular polygon, or a disc with equal arms."""
    order = draw.family_rng.choice([2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 8, 10, 12])
    if draw.chance(0.5):
        return [star(draw, order)]
    bend = draw.size(0.02, 0.3, 0) if draw.chance(0.5) else 0
    hub_radius = draw.size(0.15, 0.8)
    polygons = [hub_radius * CIRCLE]
    for number, arm in enumerate(draw.repeats(order, identical=draw.chance(0.5))):
        direction = cmath.exp(2j * math.pi * number / order)
        arm_size = arm.size(0.4, 1.3), arm.size(0.15, 1.1) / order**0.8
        polygons += limb(arm, direction * hub_radius / 2, direction, *arm_size, bend)
    return polygons


def star(draw: ShapeSampler, order: int) -> Array:
    """One half of a sector is drawn, mirrored, and repeated `order` times."""
    corners = draw.integer(1, 3)
    angles = np.sort([draw.uniform(0.05, 0.5, 0.08) for _ in range(corners)])
    radii = np.array([draw.size(0.25, 1.1) for _ in range(corners)])
    if draw.chance(0.4):
        angles, radii = np.array([0.5]), np.array([math.cos(math.pi / max(order, 3)) * draw.size(0.6, 1.15, 0.08)])
    sector_angles = np.concatenate([[0], angles, 1 - angles[::-1]])
    sector_radii = np.concatenate([[1], radii, radii[::-1]]) ** (draw.limb_thickness**1.5)
    polygon = sector_radii * np.exp(2j * np.pi * (sector_angles + np.arange(order)[:, None]) / order)
    return round_corners(polygon.ravel(), 2 * draw.integer(0, 1))


def artefact(draw: ShapeSampler) -> list[Array]:
    """A made object: a profile along an axis, like a vase, or a free polygon. It may have handles."""
    corners, irregularity = draw.integer(3, 10), draw.size(0.065, 0.65, 0)

    def radii(count: int) -> Array:
        return np.exp([draw.normal(irregularity, 0.07) for _ in range(count)])

    if draw.chance(0.6):
        x = np.cumsum([0.01 + draw.size(0.1, 1, 0.15) * draw.chance(0.85) for _ in range(corners)])
        x, upper = 2 * x / x[-1], radii(corners)
        lower = draw.family_rng.choice([upper, upper, np.full(corners, 0.3), radii(corners)])
        width = draw.size(0.15, 1.3, 0.1)
        body = np.concatenate([x + 1j * width * upper, (x - 1j * width * lower)[::-1]])
    else:
        angles = np.cumsum([draw.size(0.3, 1) for _ in range(corners + 2)])
        body = radii(corners + 2) * np.exp(2j * np.pi * angles / angles[-1])
        body = body.real + 1j * body.imag * draw.size(0.35, 1, 0.05)
    body = round_corners(body, draw.integer(0, 3))
    polygons = [body]
    for _ in range(max(0, draw.integer(-2, 2))):
        base = body[draw.integer(0, len(body) - 1)]
        outward = cmath.exp(1j * cmath.phase(base - body.mean()))
        handle_size = draw.size(0.3, 1.3), draw.size(0.03, 0.25)
        polygons += limb(draw, base - 0.15 * outward, turned(draw, outward, 0.4, 0.15), *handle_size, 0.2)
    return polygons


def leaf(draw: ShapeSampler) -> list[Array]:
    """A mirror-symmetric blade with a tip and a notched base. It may have lobes, teeth and a stalk."""
    angles = np.linspace(-np.pi, np.pi, 400, endpoint=False)
    from_tip = np.abs(angles) / np.pi
    radii = np.exp(sum(draw.normal(0.3 / k, 0.04 / k) * np.cos(k * angles) for k in range(1, 5)))
    radii *= 1 + draw.size(0.02, 0.5, 0.25) * np.exp(-from_tip / draw.size(0.02, 0.15))
    radii *= 1 - min(draw.uniform(-0.2, 0.6), 0.8) * np.exp((from_tip - 1) / draw.size(0.03, 0.2))
    lobes = draw.size(2, 6, 0.03), draw.size(0.08, 0.6, 0.2)
    teeth = draw.size(8, 30), draw.size(0.015, 0.09, 0.2)
    for count, depth in (lobes, teeth):
        notches = np.abs(np.sin(np.pi * count * from_tip ** draw.size(0.8, 1.25, 0.04)))
        if draw.chance(0.5):  # Round lobes with sharp notches, and not the other way.
            notches = 1 - np.sqrt(1 - notches**2)
        if draw.chance(0.45):
            radii *= 1 - min(depth, 0.85) * notches
    blade = radii * (np.cos(angles) + 1j * np.sin(angles) * draw.size(0.15, 1.3, 0.08))
    if draw.chance(0.4):
        return [blade]
    return [blade, tube(draw, blade[0].real + 0.1, -1, draw.size(0.2, 1.2, 0.25), draw.size(0.02, 0.06), 0.4).polygon]


def solid(draw: ShapeSampler) -> list[Array]:
    """The silhouette of a 3-D body with jointed parts, all convex. Members are seen from somewhat different sides."""
    body_radii = np.array([1, draw.size(0.25, 1), draw.size(0.25, 1)])
    parts, bend = [convex_primitive(draw) * body_radii], draw.size(0.03, 0.25, 0)
    for _ in range(draw.integer(1, 5)):
        paired = draw.chance(0.55)
        outward = np.array([draw.normal(1, 0.05), draw.normal(1, 0.05), draw.normal(0.7, 0.05) * paired])
        first_angle = math.atan2(outward[1], outward[0])
        if draw.chance(0.4):
            first_angle = draw.family_rng.choice([-1, 1]) * math.pi / 2
        for side, part in zip((1, -1), draw.repeats(1 + paired), strict=False):
            joint, angle = 0.7 * body_radii * outward / np.linalg.norm(outward), first_angle
            length, radius = part.size(0.15, 0.7), part.size(0.06, 0.45)
            for segment in range(part.integer(1, 2)):
                angle += part.normal(0.4 + 0.5 * segment, bend)
                rotation = rotation_matrix(0, 0, angle) @ rotation_matrix(0, part.normal(0.3, bend / 2) * paired, 0)
                points = 1.15 * convex_primitive(part) * [length, radius, radius * part.size(0.5, 1.2)]
                points[:, 0] += 0.7 * length
                parts.append((points @ rotation.T + joint) * [1, 1, side])
                joint = joint + 1.5 * length * rotation[:, 0]
                length, radius = length * part.size(0.4, 1), radius * part.size(0.6, 1.4)
    camera = rotation_matrix(draw.normal(0.4, 0.15), 0, 0) @ rotation_matrix(0, draw.normal(0.7, 0.2), 0)
    return [cv2.convexHull((points @ camera[:2].T).astype(np.float32))[:, 0] @ np.array([1, 1j]) for points in parts]


def convex_primitive(draw: ShapeSampler) -> Array:
    """Points `(N, 3)` whose convex hull is a sphere, a box or a truncated cone, of radius about 1."""
    if draw.chance(0.5):
        x = np.linspace(-1, 1, 11)
        radii, ring = np.sqrt(1 - x**2), CIRCLE[::2]
    elif draw.chance(0.5):
        x, radii, ring = np.array([-0.9, 0.9]), np.array([1.2, 1.2]), CIRCLE[4::8]
    else:
        x, radii, ring = np.array([-1.0, 1.0]), np.array([1, draw.size(0.3, 1.2)]), CIRCLE[::2]
    rings = np.outer(radii, ring).ravel()
    return np.column_stack([x.repeat(len(ring)), rings.real, rings.imag])


def rotation_matrix(about_x: float, about_y: float, about_z: float) -> Array:
    return np.asarray(cv2.Rodrigues(np.array([about_x, about_y, about_z], float))[0])


KINDS: dict[Callable[[ShapeSampler], list[Array]], float] = {
    creature: 0.34,
    animal: 0.18,
    rosette: 0.1,
    artefact: 0.2,
    leaf: 0.09,
    solid: 0.09,
}
"""Each kind's fraction of the families."""
