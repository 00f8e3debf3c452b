"""Whether the direction of travel tells a dataset's classes apart, where the dataset does not say."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from benchbox.core.arrays import Masks, heading
from benchbox.core.grouping import group_by
from benchbox.core.stretches import split_at_long_gaps
from benchbox.datasets.store import StoredClip

LEFT, RIGHT = -1, 1
CLIPS_SAMPLED_PER_CLASS = 24
MIN_ONE_WAY_FRACTION = 0.8
"""More than this part of a class's travelling clips must go one way."""
MIN_TRAVELLING_FRACTION = 0.3
"""At least this part of all the class's clips must go that way."""
MIN_TRAVELLING_CLIPS = 2
"""At least this many different clips of the class must go that way."""
MIN_DISTANCE = 0.4
"""How far a person must get, in body heights, to count as travelling. One who bends moves about half as far."""


def travel_direction(masks: Masks) -> int:
    """-1 for a person who travels far enough to the left, 1 for one who does so to the right, and else 0."""
    direction = heading(masks)
    if not direction:
        return 0
    start_x, end_x = (np.nonzero(mask)[1].mean() for mask in (masks[0], masks[-1]))
    body_height = masks.any(axis=2).sum(axis=1).max()
    return direction if direction * (end_x - start_x) >= MIN_DISTANCE * body_height else 0


def usual_direction(class_masks: Sequence[StoredClip]) -> int:
    """-1 if the clips of a class usually travel left, 1 if they usually travel right, and else 0."""
    stretch_counts: Counter[int] = Counter()
    digests_by_direction = defaultdict(set)
    for stored in sorted(class_masks, key=lambda stored: stored.digest)[:CLIPS_SAMPLED_PER_CLASS]:
        masks = stored.inside()
        for stretch in split_at_long_gaps(masks, stored.breaks):
            direction = travel_direction(masks[stretch])
            stretch_counts[direction] += 1
            digests_by_direction[direction].add(stored.digest)
    for direction in (LEFT, RIGHT):
        count = stretch_counts[direction]
        if (
            count > MIN_ONE_WAY_FRACTION * (stretch_counts[LEFT] + stretch_counts[RIGHT])
            and count >= MIN_TRAVELLING_FRACTION * stretch_counts.total()
            and len(digests_by_direction[direction]) >= MIN_TRAVELLING_CLIPS
        ):
            return direction
    return 0


def classes_with_opposite_directions(labels: Sequence[str], masks: Sequence[StoredClip]) -> tuple[str, str] | None:
    """A class that travels left and a class that travels right, if the dataset has both."""
    class_by_direction = {
        usual_direction([masks[position] for position in positions]): label
        for label, positions in group_by(range(len(labels)), labels.__getitem__).items()
    }
    if LEFT in class_by_direction and RIGHT in class_by_direction:
        return class_by_direction[LEFT], class_by_direction[RIGHT]
    return None
