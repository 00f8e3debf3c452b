"""Tracks: the same pipeline for every descriptor, so that a table compares descriptors and not systems."""

from dataclasses import dataclass, replace

from benchbox.core.clips import Task
from benchbox.core.errors import InputError, unknown_name_error
from benchbox.experiments.experiment import NONE, Experiment

OWN = "own"
NAMES = ("plain", "learned", OWN)


@dataclass(frozen=True, kw_only=True)
class Terms:
    """A task's SPECs. They were chosen on development data, by the mean over all the descriptors."""

    filters: list[str]
    windows: str
    transforms: list[str]
    learned: str
    """The transform that the learned track adds."""
    classifier: str
    developed_on: list[str]


POOLED = ["pool:statistics=mean-std:over=frames", "standardize"]
TERMS: dict[Task, Terms] = {
    "action": Terms(
        filters=["face-right"],
        windows="sliding",
        transforms=POOLED,
        learned="lda",
        classifier="nn:metric=l1",
        developed_on=["weizmann"],
    ),
    "gait": Terms(
        filters=["face-right"],
        windows="clip",
        transforms=POOLED,
        learned="whiten:ridge=0.003:curvature=0.3",
        classifier="nn:metric=cosine",
        developed_on=["casia-a"],
    ),
    "shape": Terms(
        filters=[NONE],
        windows="clip",
        transforms=["standardize"],
        learned="whiten:components=16:ridge=20",
        classifier="nn:metric=cosine",
        developed_on=["kimia-99", "articulated"],
    ),
}


def on_track(experiment: Experiment, task: Task) -> Experiment:
    """The experiment with its track's components spelled out."""
    if experiment.track not in NAMES:
        raise unknown_name_error("track", str(experiment.track), NAMES)
    if experiment.track == OWN:
        return experiment
    for flag in ("filter", "windows", "transform", "classifier"):
        if getattr(experiment, flag):
            raise InputError(
                f"--track {experiment.track} gives every descriptor the same --{flag}; leave one of them out"
            )
    terms = TERMS[task]
    transforms = [*terms.transforms, terms.learned] if experiment.track == "learned" else terms.transforms
    return replace(
        experiment, filter=terms.filters, windows=[terms.windows], transform=transforms, classifier=[terms.classifier]
    )
