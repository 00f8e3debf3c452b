"""The built-in dataset: a synthetic figure that performs Weizmann's ten actions."""

import itertools
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from benchbox.core import terminal
from benchbox.core.clips import Clip, Dataset
from benchbox.core.components import Loader
from benchbox.core.hooks import hookimpl
from benchbox.datasets import store
from benchbox.datasets.builtin.mannequin.actions import ACTIONS
from benchbox.datasets.builtin.mannequin.body import Person, animate_limbs
from benchbox.datasets.builtin.mannequin.camera import render_silhouettes
from benchbox.runtime.parallel import Workers
from benchbox.runtime.resources import usable_cores

Side = Annotated[int, Meta(ge=32, le=2048)]


def mannequin(
    *,
    people: Annotated[int, Meta(ge=1, le=1000)] = 9,
    takes: Annotated[int, Meta(ge=1, le=100)] = 1,
    views: Annotated[int, Meta(ge=1, le=18)] = 1,
    height: Side = 144,
    width: Side | None = None,
    task: Literal["action", "gait"] = "action",
    seed: Annotated[int, Meta(ge=0)] = 0,
) -> Dataset:
    """A synthetic figure that performs Weizmann's ten actions; it needs no download.

    people: how many people there are, each with their own build, pace and style
    takes: how often each person performs each action
    views: how many cameras film each take, spread over a quarter circle
    height: the height of the frame in pixels; a person is about half as tall
    width: the width of the frame in pixels; by default 1.25 times the height
    task: for gait the people only walk, and the label is the person
    seed: another seed makes other people and takes
    """
    actions = ["walk"] if task == "gait" else list(ACTIONS)

    def film_take(take: tuple[int, str, int]) -> list[Clip]:
        person_index, action, take_index = take
        rng = np.random.default_rng([seed, person_index, list(ACTIONS).index(action), take_index + 1])
        limbs = animate_limbs(Person.draw(np.random.default_rng([seed, person_index])), ACTIONS[action], rng)
        # Travellers go either way. The others face the camera, or all one way, as in Weizmann.
        turned = bool(ACTIONS[action].speed) and rng.random() < 0.5
        heading = 90 * ACTIONS[action].frontal + 180 * turned + rng.normal(0, 7)
        subject = f"p{person_index + 1:02}"
        recording = f"{subject}_{action}_{take_index + 1}"
        return [
            Clip(
                f"{recording}_{angle:02}",
                subject,
                subject if task == "gait" else action,
                store.store_masks(
                    render_silhouettes(limbs, np.radians(heading + angle), height, width or height * 5 // 4, rng)
                ),
                view=f"{angle:02}",
                take=str(take_index + 1),
                recording=recording,
            )
            for angle in (90 * view // views for view in range(views))
        ]

    def render_dataset(_: object) -> Dataset:
        all_takes = list(itertools.product(range(people), actions, range(takes)))
        recordings = terminal.progress(
            Workers(usable_cores()).map(film_take, all_takes, nogil=True), len(all_takes), "mannequin"
        )
        clips = [clip for views in recordings for clip in views]
        return Dataset(clips, task=task, directional=False, synthetic=True)

    return store.cached_decode(["mannequin", people, takes, views, height, width, task, seed], [], render_dataset)


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("mannequin", mannequin)]
