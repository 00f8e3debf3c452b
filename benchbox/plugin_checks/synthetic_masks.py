"""Synthetic masks to try plugins on."""

from collections.abc import Iterator

import numpy as np

from benchbox.core.arrays import Masks
from benchbox.datasets.builtin.mannequin.actions import ACTIONS
from benchbox.datasets.builtin.mannequin.body import Person, animate_limbs
from benchbox.datasets.builtin.mannequin.camera import render_silhouettes


def mannequin_masks(action: str, frames: int = 12, height: int = 144) -> Masks:
    """The masks of the synthetic mannequin as it performs an action, in frames of the given height."""
    rng = np.random.default_rng(0)
    limbs = animate_limbs(Person.draw(rng), ACTIONS[action], rng)
    return render_silhouettes(limbs, np.pi / 2 * ACTIONS[action].frontal, height, height * 5 // 4, rng)[
        12 : 12 + frames
    ]


def degenerate_clips() -> Iterator[tuple[str, Masks]]:
    """Named clips of shapes that often break a descriptor, both still and moving."""
    y, x = np.mgrid[-24:24, -24:24]
    shapes = {
        "one pixel": (x == 0) & (y == 0),
        "an upright line": (x == 0) & (abs(y) < 15),
        "a level line": (y == 0) & (abs(x) < 12),
        "two blobs": np.hypot(abs(x) - 9, y) < 4,
        "a ring": abs(np.hypot(x, y) - 10) < 2,
        "a full frame": np.ones_like(x, bool),
    }
    for name, shape in shapes.items():
        yield name, np.stack([shape] * 12)
        yield f"{name}, moving", np.stack([np.roll(shape, step - 6, axis=1) for step in range(12)])
    yield "a motionless person", mannequin_masks("walk", 1).repeat(12, axis=0)
    yield "a single frame", mannequin_masks("walk", 1)
