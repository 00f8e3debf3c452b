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
from benchbox.datasets.builtin.mannequin.body import Person, perform
from benchbox.datasets.builtin.mannequin.camera import film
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

    people: how many, each with their own build, pace and style
    takes: how often each performs each action
    views: cameras that film each take, spread over a quarter circle
    height: of the frame, in pixels; a person is about half as tall
    width: of the frame; 1.25 times the height unless given
    task: for gait the people only walk, and the label is the person
    seed: makes other people and takes
    """
    names = ["walk"] if task == "gait" else list(ACTIONS)

    def record(take: tuple[int, str, int]) -> list[Clip]:
        number, name, repeat = take
        rng = np.random.default_rng([seed, number, list(ACTIONS).index(name), repeat + 1])
        limbs = perform(Person.draw(np.random.default_rng([seed, number])), ACTIONS[name], rng)
        # Travellers go either way. The others face the camera, or all one way, as in Weizmann.
        turned = bool(ACTIONS[name].speed) and rng.random() < 0.5
        heading = 90 * ACTIONS[name].frontal + 180 * turned + rng.normal(0, 7)
        subject = f"p{number + 1:02}"
        recording = f"{subject}_{name}_{repeat + 1}"
        return [
            Clip(
                f"{recording}_{angle:02}",
                subject,
                subject if task == "gait" else name,
                store.store_masks(film(limbs, np.radians(heading + angle), height, width or height * 5 // 4, rng)),
                view=f"{angle:02}",
                take=str(repeat + 1),
                recording=recording,
            )
            for angle in (90 * view // views for view in range(views))
        ]

    def render(_: object) -> Dataset:
        wanted = list(itertools.product(range(people), names, range(takes)))
        recordings = terminal.progress(
            Workers(usable_cores()).map(record, wanted, nogil=True), len(wanted), "mannequin"
        )
        clips = [clip for views in recordings for clip in views]
        return Dataset(clips, task=task, directional=False, synthetic=True)

    return store.cached_decode(["mannequin", people, takes, views, height, width, task, seed], [], render)


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("mannequin", mannequin)]
