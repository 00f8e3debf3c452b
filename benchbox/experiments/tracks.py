"""Tracks give every descriptor the same pipeline, so that a table compares descriptors and not whole systems."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from benchbox.core.clips import Task
from benchbox.core.components import ComponentRecord
from benchbox.core.errors import InputError, unknown_name_error
from benchbox.experiments.experiment import NONE, Experiment
from benchbox.registry.spec import format_spec
from benchbox.results.schema import Result

OWN = "own"
"""The track on which each descriptor runs with its own defaults."""
EARLIER_VERSIONS = {"plain-v1": "plain", "learned-v1": "learned"}
"""The name of each earlier version of a track, and the name that its results record."""
TRACK_NAMES = ("plain", "learned", OWN, *EARLIER_VERSIONS)


@dataclass(frozen=True, kw_only=True)
class Track:
    """The SPECs that one track fixes for one task."""

    filters: Sequence[str]
    windows: str
    transforms: Sequence[str]
    classifier: str
    developed_on: Sequence[str]
    """The datasets, or the people as `dataset/subject`, on whose scores these SPECs were chosen."""


POOL_WITHOUT_ORDER = "pool:statistics=mean-std:over=frames"
POOL_WITH_ORDER = "pool:statistics=mean-std-trend:over=frames"
POOL_WINDOWS_OF_CLIP = "pool:statistics=mean-std:over=any"

PLAIN_ACTION = Track(
    filters=["face-right"],
    windows="sliding",
    transforms=[POOL_WITH_ORDER, "standardize"],
    classifier="nn:metric=l1",
    developed_on=["weizmann", "msr-action3d"],
)
PLAIN_ACTION_V1 = replace(PLAIN_ACTION, transforms=[POOL_WITHOUT_ORDER, "standardize"], developed_on=["weizmann"])
PLAIN_GAIT = Track(
    filters=["face-right"],
    windows="clip",
    transforms=[POOL_WITHOUT_ORDER, "standardize"],
    classifier="nn:metric=cosine",
    developed_on=["casia-a", *(f"casia-b/{person:03}" for person in range(1, 75))],
)
PLAIN_SHAPE = Track(
    filters=[NONE],
    windows="clip",
    transforms=["standardize"],
    classifier="nn:metric=cosine",
    developed_on=["kimia-99", "articulated"],
)
TRACKS: dict[tuple[str, Task], Track] = {
    ("plain", "action"): PLAIN_ACTION,
    ("learned", "action"): replace(
        PLAIN_ACTION, transforms=[POOL_WITH_ORDER, POOL_WINDOWS_OF_CLIP], classifier="ridge:alpha=0.3"
    ),
    ("plain-v1", "action"): PLAIN_ACTION_V1,
    ("learned-v1", "action"): replace(PLAIN_ACTION_V1, transforms=[*PLAIN_ACTION_V1.transforms, "lda"]),
    ("plain", "gait"): PLAIN_GAIT,
    ("learned", "gait"): replace(PLAIN_GAIT, transforms=[*PLAIN_GAIT.transforms, "whiten:ridge=0.003:curvature=0.3"]),
    ("plain", "shape"): PLAIN_SHAPE,
    ("learned", "shape"): replace(PLAIN_SHAPE, transforms=[*PLAIN_SHAPE.transforms, "whiten:components=16:ridge=20"]),
}


def recorded_track_name(name: str) -> str:
    """The track's name without its version, as a result records it."""
    return EARLIER_VERSIONS.get(name, name)


def find_track(name: str, task: Task) -> Track | None:
    """The track of this name for a task, or None if it fixes nothing. A task with one version uses it for both."""
    return TRACKS.get((name, task)) or TRACKS.get((recorded_track_name(name), task))


def apply_track(experiment: Experiment, task: Task) -> Experiment:
    """The experiment with the filters, windows, transforms and classifier that its track fixes."""
    if experiment.track not in TRACK_NAMES:
        raise unknown_name_error("track", str(experiment.track), TRACK_NAMES)
    track = find_track(experiment.track, task)
    if track is None:
        return experiment
    for flag in ("filter", "windows", "transform", "classifier"):
        if getattr(experiment, flag):
            raise InputError(
                f"--track {experiment.track} gives every descriptor the same --{flag}; leave out --track or --{flag}"
            )
    return replace(
        experiment,
        filter=track.filters,
        windows=[track.windows],
        transform=track.transforms,
        classifier=[track.classifier],
    )


def track_transforms_for_sets(transforms: Sequence[str]) -> Sequence[str]:
    """A track's transforms for a descriptor that gives sets. A set has no order, so it is pooled without a trend.

    The pooled set is a vector, which the track's own pooling then leaves unchanged.
    """
    if transforms[0] == POOL_WITH_ORDER:
        return [POOL_WITHOUT_ORDER, *transforms]
    return transforms


def records_match_specs(records: Sequence[ComponentRecord], specs: Sequence[str]) -> bool:
    """Whether each recorded component has the name, and all the parameters, that the SPEC in its place states."""
    return len(records) == len(specs) and all(
        set(spec.split(":")) <= set(format_spec(record).split(":")) for record, spec in zip(records, specs, strict=True)
    )


def track_name(result: Result) -> str:
    """The value of `--track` that repeats a result: `plain-v1`, say, if it ran on the earlier version of `plain`."""
    for earlier_name, recorded_name in EARLIER_VERSIONS.items():
        earlier_track = TRACKS.get((earlier_name, result.dataset.task))
        if result.track != recorded_name or earlier_track is None:
            continue
        if records_match_specs(result.parts[0].transforms, earlier_track.transforms):
            return earlier_name
    return result.track


def track_components(result: Result) -> list[ComponentRecord]:
    """The components that a result's track fixed. They are equal for all results of one version of a track."""
    if result.track == OWN:
        return []
    pipeline = result.parts[0]
    transforms = pipeline.transforms
    if records_match_specs(transforms[:2], track_transforms_for_sets([POOL_WITH_ORDER])):
        transforms = transforms[1:]
    return [*pipeline.filters, result.windows, *transforms, pipeline.classifier]


def track_was_tuned_on(name: str, task: Task, dataset: str, scored_subjects: Iterable[str]) -> bool:
    """Whether a track's pipeline was chosen on this dataset, or on any of the people who are scored."""
    track = find_track(name, task)
    scored_data = {dataset, *(f"{dataset}/{subject}" for subject in scored_subjects)}
    return track is not None and not scored_data.isdisjoint(track.developed_on)


def track_was_developed_on(result: Result) -> bool:
    """Whether a result's track was chosen on the data that the result scores, whatever its file says."""
    probe_names = {prediction.clip for prediction in result.predictions}
    scored_subjects = {clip.subject for clip in result.clips if clip.name in probe_names}
    return track_was_tuned_on(track_name(result), result.dataset.task, result.dataset.name, scored_subjects)
