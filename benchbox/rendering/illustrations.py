"""Synthetic silhouettes that illustrate each task on the front page, as inline SVG."""

import cmath
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from benchbox.core.clips import Task

CELL_WIDTH, CELL_HEIGHT = 56, 84


class Pose(NamedTuple):
    """The directions of a figure's parts, in degrees from straight down. A limb has an upper and a lower part."""

    trunk: float
    arms: Sequence[tuple[float, float]]
    legs: Sequence[tuple[float, float]]


ACTION_POSES = [
    Pose(180, arms=[(130, 160), (-130, -160)], legs=[(22, 22), (-22, -22)]),  # A jumping jack.
    Pose(165, arms=[(40, 125), (-60, 10)], legs=[(55, 0), (-20, -75)]),  # Running.
    Pose(180, arms=[(110, 175), (-18, -8)], legs=[(7, 2), (-7, -2)]),  # Waving.
    Pose(112, arms=[(8, 14), (-4, 0)], legs=[(8, -4), (2, -8)]),  # Bending.
]


def walking_pose(stride: float) -> Pose:
    """Return a walker whose `stride` is 1 with the legs farthest apart, and 0 as they pass each other."""
    arms = [(24 * stride, 45 * stride + 10), (-26 * stride, -10 * stride)]
    legs = [(20 + 6 * stride, 55 * stride - 35), (-20 * stride, -32 * stride)]
    return Pose(177, arms, legs)


def step_from(start: complex, degrees: float, length: float) -> complex:
    """Points are complex numbers, whose imaginary part points down the page."""
    return start + cmath.rect(length, math.radians(90 - degrees))


def svg_points(points: Iterable[complex]) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)


def figure_svg(pose: Pose) -> str:
    hip = complex(CELL_WIDTH / 2 - 10 * math.sin(math.radians(pose.trunk)), 46)
    shoulder, head = step_from(hip, pose.trunk, 20), step_from(hip, pose.trunk, 31)
    elements = [f'<polyline points="{svg_points([hip, shoulder])}" fill="none" stroke-width="11"/>']
    elements.append(f'<circle cx="{head.real:.1f}" cy="{head.imag:.1f}" r="5"/>')
    for limbs, root, length, thickness in ((pose.arms, shoulder, 12.5, 5), (pose.legs, hip, 17, 7)):
        for upper_angle, lower_angle in limbs:
            joint = step_from(root, upper_angle, length)
            points = svg_points([root, joint, step_from(joint, lower_angle, length)])
            elements.append(f'<polyline points="{points}" fill="none" stroke-width="{thickness}"/>')
    return "".join(elements)


def lobed_shape_svg(lobes: int, lobe_depth: float, rotation: float, radius: float) -> str:
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    radii = radius * (1 + lobe_depth * np.cos(lobes * angles) + 0.1 * np.sin(angles))
    outline = complex(CELL_WIDTH / 2, CELL_HEIGHT / 2) + radii * np.exp(1j * (angles + rotation))
    return f'<polygon points="{svg_points(outline)}"/>'


def task_silhouettes(task: Task) -> Iterator[str]:
    if task == "action":
        yield from map(figure_svg, ACTION_POSES)
    elif task == "gait":
        yield from (figure_svg(walking_pose(stride)) for stride in (1, 0.55, 0.1, 0.85))
    else:
        for lobes, lobe_depth in ((5, 0.35), (3, 0.45)):
            yield lobed_shape_svg(lobes, lobe_depth, rotation=0.3, radius=18)
            yield lobed_shape_svg(lobes, 0.8 * lobe_depth, rotation=2.2, radius=14)


def task_illustration_svg(task: Task) -> str:
    """Return a row of silhouettes that are typical of a task, in the colour of the surrounding text."""
    groups = [
        f'<g transform="translate({index * CELL_WIDTH})">{silhouette}</g>'
        for index, silhouette in enumerate(task_silhouettes(task))
    ]
    return (
        f'<svg viewBox="0 0 {len(groups) * CELL_WIDTH} {CELL_HEIGHT}" role="img" aria-label="Synthetic silhouettes" '
        f'fill="currentColor" stroke="currentColor" stroke-linecap="round">{"".join(groups)}</svg>'
    )
