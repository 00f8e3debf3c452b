"""Oriented strips: this project's best system for each task, built on oriented energy."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

import benchbox
from benchbox import Array, Defaults, Masks, Span
from benchbox_plugins.descriptors.oriented_energy import aligned_action
from benchbox_plugins.development import CASIA_B_TRAINING
from benchbox_plugins.gait.system import GaitSystem
from benchbox_plugins.geometry.alignment import by_clip

DIRECTIONS = 16
DEVELOPED_ON = ["weizmann", "msr-action3d", "casia-a", *CASIA_B_TRAINING]


def oriented_strips(
    masks: Masks,
    spans: Sequence[Span],
    *,
    height: Annotated[int, Meta(ge=16, le=128)] = 48,
    columns: Annotated[int, Meta(ge=2, le=16, multiple_of=2)] = 10,
    steady: Annotated[int, Meta(ge=1, le=301)] = 61,
) -> list[Array]:
    """Oriented energy in strips: pooled over time for actions, and beside a trained network for gait.

    height: how many pixels tall the person is drawn
    columns: the cells of each of the body's 8 strips
    steady: the frames over which the person's size and place up and down are held steady
    """
    frames, track = by_clip(masks, height, steady)
    return [aligned_action(frames[a:b], track[a:b], height, DIRECTIONS, 1, columns) for a, b in spans]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    gait = benchbox.Descriptor.trained(
        "oriented-strips",
        GaitSystem,
        gait=Defaults(filters=["face-right"], classifier="nn:metric=cosine"),
        nogil=True,
        developed_on=DEVELOPED_ON,
    )
    descriptor = benchbox.Descriptor.per_clip(
        "oriented-strips",
        oriented_strips,
        sequence=False,
        action=Defaults(
            filters=["face-right"],
            windows="sliding:length=14:overlap=12",
            transforms=["pool:statistics=mean-max:levels=2"],
            classifier="ridge:alpha=0.06:standardize=false",
        ),
        gait=gait,
        shape="it is made for sequences; use oriented-energy",
        cache=True,
        nogil=True,
        developed_on=DEVELOPED_ON,
    )
    return [descriptor]
