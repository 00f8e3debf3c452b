"""Weizmann's ten actions as joint angles over a cycle.

Angles are in degrees, 0 when a limb hangs straight down; lengths are in body heights. The `phase` has the shape
`(T, 1)`, and an angle of shape `(T, 2)` differs between the left and the right limb.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from benchbox.core.arrays import Array

Angle: TypeAlias = float | Array
LEFT_RIGHT_PHASES = np.array([0, np.pi])
LEFT, RIGHT = np.eye(2)


@dataclass(frozen=True)
class Pose:
    lean: Angle = 0
    shoulder: Angle = 0
    """The upper arm's swing forward."""
    elbow: Angle = 8
    arm_out: Angle = 7
    """The upper arm's swing sideways."""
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


def raised_cosine(phase: Array) -> Array:
    """Rise from 0 to 1 and fall back, once in a cycle."""
    return np.asarray((1 - np.cos(phase)) / 2)


def positive_part(values: Array) -> Array:
    return np.maximum(values, 0)


def walk_pose(phase: Array) -> Pose:
    limb_phase = phase + LEFT_RIGHT_PHASES
    knee = 5 + 50 * positive_part(np.cos(limb_phase + 0.5)) ** 2
    return Pose(
        lean=3,
        shoulder=-20 * np.sin(limb_phase),
        elbow=18 - 10 * np.sin(limb_phase),
        hip=6 + 23 * np.sin(limb_phase),
        knee=knee,
    )


def run_pose(phase: Array) -> Pose:
    limb_phase = phase + LEFT_RIGHT_PHASES
    knee, lift = 20 + 70 * raised_cosine(limb_phase + np.pi + 0.6), 0.04 * np.sin(phase) ** 2
    return Pose(
        lean=10,
        shoulder=-10 - 30 * np.sin(limb_phase),
        elbow=80,
        hip=14 + 30 * np.sin(limb_phase),
        knee=knee,
        lift=lift,
    )


def skip_pose(phase: Array) -> Pose:
    """Hopping along on one leg."""
    hip = LEFT * (15 + 18 * np.sin(phase)) + RIGHT * (8 - 14 * np.sin(phase))
    knee = LEFT * (14 + 28 * raised_cosine(phase + np.pi)) + RIGHT * (80 + 12 * np.cos(phase))
    return Pose(
        lean=9,
        shoulder=-8 + 12 * np.sin(phase + LEFT_RIGHT_PHASES),
        elbow=60,
        hip=hip,
        knee=knee,
        lift=0.06 * raised_cosine(phase) ** 2,
    )


def jump_pose(phase: Array) -> Pose:
    """Forward, on both legs."""
    crouch = raised_cosine(phase + np.pi)
    hip = 10 + 26 * crouch - 14 * np.sin(phase)
    return Pose(
        6 + 10 * crouch, 14 * np.sin(phase), 45, hip=hip, knee=15 + 45 * crouch, lift=0.09 * raised_cosine(phase) ** 2
    )


def pjump_pose(phase: Array) -> Pose:
    """In place, on both legs."""
    crouch = raised_cosine(phase + np.pi)
    return Pose(
        8 * crouch, arm_out=7 + 4 * crouch, hip=26 * crouch, knee=50 * crouch, lift=0.1 * raised_cosine(phase) ** 2
    )


def side_pose(phase: Array) -> Pose:
    """Galloping sideways."""
    apart = raised_cosine(phase + np.pi)
    return Pose(
        arm_out=9 + 6 * apart, hip=12 * apart, knee=24 * apart, leg_out=1 + 20 * apart, lift=0.07 * raised_cosine(phase)
    )


def jack_pose(phase: Array) -> Pose:
    up = raised_cosine(phase)
    return Pose(arm_out=10 + 140 * up, forearm_out=35 * up, leg_out=2 + 16 * up, lift=0.06 * np.sin(phase) ** 2)


def wave_pose(phase: Array, arms: Array) -> Pose:
    up = raised_cosine(phase)
    return Pose(arm_out=7 + arms * (65 + 70 * up), forearm_out=arms * (20 + 40 * up))


def bend_pose(phase: Array) -> Pose:
    """Down to the ground with one hand, and up again."""
    down = raised_cosine(phase)
    return Pose(100 * down, shoulder=down * (RIGHT * 20 - LEFT * 25), hip=24 * down, knee=30 * down)


ACTIONS = {
    "bend": Action(bend_pose, 60, 60),
    "jack": Action(jack_pose, 28, 66, frontal=True),
    "jump": Action(jump_pose, 14, 46, speed=0.030),
    "pjump": Action(pjump_pose, 15, 54, frontal=True),
    "run": Action(run_pose, 19, 38, speed=0.048),
    "side": Action(side_pose, 15, 44, speed=0.036, frontal=True),
    "skip": Action(skip_pose, 12, 44, speed=0.038),
    "walk": Action(walk_pose, 27, 66, speed=0.024),
    "wave1": Action(lambda phase: wave_pose(phase, RIGHT), 28, 60, frontal=True),
    "wave2": Action(lambda phase: wave_pose(phase, LEFT + RIGHT), 28, 60, frontal=True),
}
