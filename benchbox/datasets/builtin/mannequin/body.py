"""A person's build and habits, and their limbs in space. The axes are forward, up and sideways."""

from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from benchbox.core.arrays import Array
from benchbox.datasets.builtin.mannequin.actions import Action, Angle, Pose

LEFT_RIGHT_SIGNS = np.array([1, -1])


@dataclass(frozen=True)
class Person:
    height: float
    girth: float
    leg_length: float
    pace: float
    vigour: Array
    """How much of each joint's movement they make."""
    habit: Array
    """Degrees added to each joint's angle."""

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        joints = len(fields(Pose))
        habit = rng.normal(0, [3, 5, 9, 2.5, 5, 2, 2, 1, 0])
        height, girth, leg_length, pace = rng.uniform([0.88, 0.8, 0.93, 0.82], [1.1, 1.3, 1.07, 1.18])
        return cls(height, girth, leg_length, pace, rng.uniform(0.75, 1.2, joints), habit)


class Limb(NamedTuple):
    """A tapered rod between two `(T, 3)` tracks."""

    start: Array
    end: Array
    radii: tuple[float, float]


def limb_directions(forward: Array, out: Array) -> Array:
    """Unit vectors `(T, 2, 3)` of a left and a right limb."""
    return np.stack(
        [np.sin(forward), -np.cos(forward) * np.cos(out), LEFT_RIGHT_SIGNS * np.cos(forward) * np.sin(out)], axis=-1
    )


def animate_limbs(person: Person, action: Action, rng: Generator) -> list[Limb]:
    """Return the limbs for one take of an action, around the origin, in units of an average person's height."""
    pace = person.pace * rng.uniform(0.93, 1.07)
    frames = round(action.frames / pace)
    is_single_cycle = action.period >= action.frames
    phase = 2 * np.pi * (np.arange(frames)[:, None] * pace / action.period + (0 if is_single_cycle else rng.random()))
    vigour = person.vigour * rng.uniform(0.92, 1.08, len(person.vigour))

    def personalized_angle(joint: int, angle: Angle) -> Array:
        track = np.broadcast_to(angle, (frames, 2))
        rest = track.min(axis=0) if is_single_cycle else track.mean(axis=0)
        return np.asarray(rest + (track - rest) * vigour[joint] + person.habit[joint])

    *angles, lift = (personalized_angle(joint, angle) for joint, angle in enumerate(vars(action.pose(phase)).values()))
    lean, shoulder, elbow, arm_out, forearm_out, hip, knee, leg_out = map(np.radians, angles)
    across = LEFT_RIGHT_SIGNS[:, None] * np.array([0, 0, person.girth**0.5])
    spine = limb_directions(np.pi - lean, 0 * lean)
    hips = np.broadcast_to(0.042 * across, spine.shape)
    chest = 0.25 * spine + 0.045 * across
    shoulders = 0.28 * spine + 0.098 * across
    elbows = shoulders + 0.17 * limb_directions(shoulder, arm_out)
    hands = elbows + 0.2 * limb_directions(shoulder + elbow, arm_out + forearm_out)
    knees = hips + 0.245 * person.leg_length * limb_directions(hip, leg_out)
    ankles = knees + 0.245 * person.leg_length * limb_directions(hip - knee, leg_out)
    toes = ankles + 0.085 * limb_directions(np.radians(80) + 0.7 * (hip - knee), leg_out)
    rods = [
        (hips, chest, 0.058, 0.064),
        (0.28 * spine, 0.38 * spine, 0.03, 0.024),
        (0.405 * spine, 0.43 * spine, 0.045, 0.052),
        (chest, shoulders, 0.05, 0.032),
        (shoulders, elbows, 0.031, 0.025),
        (elbows, hands, 0.025, 0.018),
        (hips, knees, 0.054, 0.037),
        (knees, ankles, 0.037, 0.023),
        (ankles, toes, 0.022, 0.014),
    ]
    root = np.zeros((frames, 1, 3))
    root[:, 0, 1] = np.maximum(lift[:, 0], 0) + 0.02 - np.minimum(ankles, toes)[..., 1].min(axis=1)
    root[:, 0, 2 if action.frontal else 0] = action.speed * pace * (np.arange(frames) - frames / 2)
    width = person.height * person.girth
    return [
        Limb(
            person.height * (root + start)[:, side],
            person.height * (root + end)[:, side],
            (width * start_radius, width * end_radius),
        )
        for start, end, start_radius, end_radius in rods
        for side in range(2)
    ]
