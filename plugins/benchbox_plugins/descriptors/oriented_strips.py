"""Oriented strips: this project's most accurate system for actions and for gait. It is built on oriented energy."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Defaults, Masks, Picture, Span
from benchbox_plugins.descriptors import oriented_energy
from benchbox_plugins.descriptors.step_pictures import panels_over_time
from benchbox_plugins.gait.augmentation import add_random_bag, add_random_coat
from benchbox_plugins.gait.bands import align_and_pack_frames, band_features, unpack_frames
from benchbox_plugins.gait.system import GaitSystem
from benchbox_plugins.geometry.alignment import align_clip

DIRECTIONS = 16
ROWS_PER_STRIP = 1
DEVELOPED_ON = ["weizmann", "msr-action3d", "casia-a", "casia-b"]
"""All of CASIA-B is listed, because a score on its test people prompted the last change of the defaults."""


def oriented_strips(
    masks: Masks,
    spans: Sequence[Span],
    *,
    height: Annotated[int, Meta(ge=16, le=128)] = 48,
    columns: Annotated[int, Meta(ge=2, le=16, multiple_of=2)] = 10,
    steady: Annotated[int, Meta(ge=1, le=301)] = 61,
) -> list[Array]:
    """Oriented energy in horizontal strips, pooled over time for actions and joined with a trained network for gait.

    height: the height in pixels that the person is scaled to
    columns: the number of cells in each of the body's 8 strips
    steady: the number of frames in the running median that steadies the person's size and vertical position
    """
    frames, trajectory = align_clip(masks, height, steady)
    return [
        oriented_energy.aligned_action_features(
            frames[start:stop], trajectory[start:stop], height, DIRECTIONS, ROWS_PER_STRIP, columns
        )
        for start, stop in spans
    ]


def name_action_features(*, height: int, columns: int, steady: int) -> list[str]:
    return oriented_energy.name_features(
        task="action", height=height, directions=DIRECTIONS, rows=ROWS_PER_STRIP, columns=columns
    )


def draw_action_steps(masks: Masks, *, height: int, columns: int, steady: int) -> list[Picture]:
    frames, _ = align_clip(masks, height, steady)
    frame_weights = oriented_energy.uniform_weights(len(frames))
    return oriented_energy.draw_energy_maps(frames, frame_weights, DIRECTIONS, ROWS_PER_STRIP, columns)


def draw_gait_steps(masks: Masks, **_: Any) -> list[Picture]:
    frames = unpack_frames(align_and_pack_frames(masks))
    rng, middle = np.random.default_rng(0), len(frames) // 2
    augmented = {
        "original": frames[middle],
        "with a coat": add_random_coat(frames, rng)[middle],
        "with a bag": add_random_bag(frames, rng)[middle],
    }
    return [
        Picture("Aligned silhouettes", panels_over_time(frames.astype(bool))),
        Picture("Synthetic clothing, added in training", {name: frame > 0 for name, frame in augmented.items()}),
        Picture("The network's input, with a row for each band of the body", panels_over_time(band_features(frames))),
    ]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    gait_descriptor = benchbox.Descriptor.trained(
        "oriented-strips",
        GaitSystem,
        gait=Defaults(filters=["face-right"], classifier="nn:metric=cosine"),
        nogil=True,
        steps=draw_gait_steps,
        developed_on=DEVELOPED_ON,
    )
    return [
        benchbox.Descriptor.per_clip(
            "oriented-strips",
            oriented_strips,
            sequence=False,
            action=Defaults(
                filters=["face-right"],
                windows="sliding:length=14:overlap=12",
                transforms=["pool:statistics=mean-max:levels=2"],
                classifier="ridge:alpha=0.06:standardize=false",
            ),
            gait=gait_descriptor,
            shape="it is made for sequences; use oriented-energy",
            cache=True,
            nogil=True,
            steps=draw_action_steps,
            feature_names=name_action_features,
            developed_on=DEVELOPED_ON,
        )
    ]
