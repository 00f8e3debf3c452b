"""Weizmann's ten actions as joint angles over a cycle.

Angles are in degrees, 0 when a limb hangs straight down; lengths are in body heights. The phase `p` has the shape
`(T, 1)`, and an angle of shape `(T, 2)` differs between the left and the right limb.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from benchbox.core.arrays import Array

Angle: TypeAlias = float | Array
OPPOSED = np.array([0, np.pi])
LEFT, RIGHT = np.eye(2)


@dataclass(frozen=True)
class Pose:
    lean: Angle = 0
    shoulder: Angle = 0
    """Forward."""
    elbow: Angle = 8
    arm_out: Angle = 7
    """Sideways."""
    forearm_out: Angle = 0
    hip: Angle = 0
    knee: Angle = 2
    leg_out: Angle = 3
    lift: Angle = 0
    """The lowest foot's height."""


@dataclass(frozen=True)
class Action:
    pose: Callable[[Array], Pose]
    period: float
    """Frames per cycle."""
    frames: int
    speed: float = 0
    """Body heights per frame."""
    frontal: bool = False
    """Whether the person faces the first camera."""


def swell(p: Array) -> Array:
    """From 0 up to 1 and back."""
    return np.asarray((1 - np.cos(p)) / 2)


def positive(values: Array) -> Array:
    return np.maximum(values, 0)


def walk(p: Array) -> Pose:
    q = p + OPPOSED
    knee = 5 + 50 * positive(np.cos(q + 0.5)) ** 2
    return Pose(lean=3, shoulder=-20 * np.sin(q), elbow=18 - 10 * np.sin(q), hip=6 + 23 * np.sin(q), knee=knee)


def run(p: Array) -> Pose:
    q = p + OPPOSED
    knee, lift = 20 + 70 * swell(q + np.pi + 0.6), 0.04 * np.sin(p) ** 2
    return Pose(lean=10, shoulder=-10 - 30 * np.sin(q), elbow=80, hip=14 + 30 * np.sin(q), knee=knee, lift=lift)


def skip(p: Array) -> Pose:
    """Hopping along on one leg."""
    hip = LEFT * (15 + 18 * np.sin(p)) + RIGHT * (8 - 14 * np.sin(p))
    knee = LEFT * (14 + 28 * swell(p + np.pi)) + RIGHT * (80 + 12 * np.cos(p))
    return Pose(lean=9, shoulder=-8 + 12 * np.sin(p + OPPOSED), elbow=60, hip=hip, knee=knee, lift=0.06 * swell(p) ** 2)


def jump(p: Array) -> Pose:
    """Forward, on both legs."""
    crouch = swell(p + np.pi)
    hip = 10 + 26 * crouch - 14 * np.sin(p)
    return Pose(6 + 10 * crouch, 14 * np.sin(p), 45, hip=hip, knee=15 + 45 * crouch, lift=0.09 * swell(p) ** 2)


def pjump(p: Array) -> Pose:
    """In place, on both legs."""
    crouch = swell(p + np.pi)
    return Pose(8 * crouch, arm_out=7 + 4 * crouch, hip=26 * crouch, knee=50 * crouch, lift=0.1 * swell(p) ** 2)


def side(p: Array) -> Pose:
    """Galloping sideways."""
    apart = swell(p + np.pi)
    return Pose(arm_out=9 + 6 * apart, hip=12 * apart, knee=24 * apart, leg_out=1 + 20 * apart, lift=0.07 * swell(p))


def jack(p: Array) -> Pose:
    up = swell(p)
    return Pose(arm_out=10 + 140 * up, forearm_out=35 * up, leg_out=2 + 16 * up, lift=0.06 * np.sin(p) ** 2)


def wave(p: Array, arms: Array) -> Pose:
    up = swell(p)
    return Pose(arm_out=7 + arms * (65 + 70 * up), forearm_out=arms * (20 + 40 * up))


def bend(p: Array) -> Pose:
    """Down to the ground with one hand, and up again."""
    down = swell(p)
    return Pose(100 * down, shoulder=down * (RIGHT * 20 - LEFT * 25), hip=24 * down, knee=30 * down)


ACTIONS = {
    "bend": Action(bend, 60, 60),
    "jack": Action(jack, 28, 66, frontal=True),
    "jump": Action(jump, 14, 46, speed=0.030),
    "pjump": Action(pjump, 15, 54, frontal=True),
    "run": Action(run, 19, 38, speed=0.048),
    "side": Action(side, 15, 44, speed=0.036, frontal=True),
    "skip": Action(skip, 12, 44, speed=0.038),
    "walk": Action(walk, 27, 66, speed=0.024),
    "wave1": Action(lambda p: wave(p, RIGHT), 28, 60, frontal=True),
    "wave2": Action(lambda p: wave(p, LEFT + RIGHT), 28, 60, frontal=True),
}
