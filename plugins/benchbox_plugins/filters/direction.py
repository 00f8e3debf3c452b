"""Making every clip travel the same way."""

import numpy as np

import benchbox
from benchbox import Masks

TRAVEL = 0.005
"""The speed, in heights per frame, below which a person counts as staying in place."""


def face_right(masks: Masks) -> Masks:
    """Mirror a clip that travels left. One that stays in place is left as it is."""
    inside = masks[(slice(None), *benchbox.box(masks))]
    columns = inside.sum(axis=1, dtype=np.uint16)
    centres = columns @ np.arange(columns.shape[1], dtype=float) / columns.sum(axis=1)
    lag = max(len(masks) // 2, 1)
    speed = np.median(centres[lag:] - centres[:-lag]) / lag if len(masks) > 1 else 0
    leftward = speed < -TRAVEL and speed < -TRAVEL * np.median(inside.any(axis=2).sum(axis=1))
    return masks[:, :, ::-1] if leftward else masks


@benchbox.hookimpl
def benchbox_filters() -> list[benchbox.Filter]:
    return [benchbox.Filter("face-right", face_right, mirrors=True, cache=True)]
