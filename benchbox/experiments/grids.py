"""From an experiment's SPECs to its methods, with every default resolved."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from benchbox.core.arrays import crop
from benchbox.core.clips import Task
from benchbox.core.components import Classifier, Component, Descriptor, Filter, Transform, Windows
from benchbox.core.errors import InputError, PluginError, blame_plugin
from benchbox.core.tasks import TASKS, TaskProperties
from benchbox.datasets.loading import LoadedDataset
from benchbox.evaluation.distances import is_distance_based
from benchbox.evaluation.methods import Method, Pipeline
from benchbox.experiments.experiment import NONE, Experiment, is_none
from benchbox.experiments.tracks import OWN, apply_track, track_transforms_for_sets
from benchbox.extraction import precomputed
from benchbox.extraction.calling import FrameSegment, features_of
from benchbox.extraction.clip_features import FeatureRecipe
from benchbox.extraction.windows import CLIP
from benchbox.registry import fusion
from benchbox.registry.choosing import resolve_choices, resolve_single_choice
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice, bounded_product

Kind = TypeVar("Kind", bound=Component)


def candidate_methods(experiment: Experiment, data: LoadedDataset, registry: Registry) -> list[tuple[Method, ...]]:
    """For each run, its one method or those that it tunes among."""
    experiment = apply_track(experiment, data.info.task)
    chains_of = bounded_product(chain_alternatives(experiment.filter), chain_alternatives(experiment.transform))
    variants = [replace(experiment, filter=filters, transform=transforms) for filters, transforms in chains_of]
    grids = [grid for variant in variants for grid in method_grids(variant, data, registry)]
    if not experiment.tune:
        return list(dict.fromkeys((method,) for grid in grids for method in grid))
    if all(len(grid) == 1 for grid in grids):
        raise InputError("--tune chooses among a grid's values, and there is no grid; give one, as in nn:k=1,3,5")
    return list(dict.fromkeys(grids))


def chain_alternatives(given: Sequence[Any]) -> list[tuple[Any, ...]]:
    """`A|B` offers alternatives at one place of a chain. `none` beside a chain offers the empty one too."""
    rest = [item for item in given if not is_none(item)]
    if not rest:
        return [tuple(given)]
    found = bounded_product(
        *([one.strip() for one in item.split("|")] if isinstance(item, str) else [item] for item in rest)
    )
    return found if len(rest) == len(given) else [(NONE,), *found]


def method_grids(experiment: Experiment, data: LoadedDataset, registry: Registry) -> Iterator[tuple[Method, ...]]:
    """A grid of methods for each combination of the alternatives."""
    task = data.info.task
    if not experiment.descriptor:
        raise InputError("give a --descriptor; `benchbox list` shows them")
    if not (isinstance(experiment.seed, Integral) and 0 <= experiment.seed < 2**32):
        raise InputError(f"the seed must be from 0 to {2**32 - 1}, not {experiment.seed}")
    for given in experiment.descriptor:
        parts = [
            (descriptor_grid(part, registry, task), weights) for part, weights in fusion.fusion_parts(given, registry)
        ]
        if not any(any(weights) for _, weights in parts):
            raise InputError("every weight of the fusion is 0; give one of its descriptors a weight above 0")
        windows = experiment.windows or [default_windows([descriptors[0] for descriptors, _ in parts], task)]
        for cutter, classifier in bounded_product(windows, experiment.classifier or [None]):
            cuts = resolve_choices(Windows, cutter, registry)
            spelled_out = list(map(resolved, cuts))
            # A tuned grid is recorded as lists of values, which could not say that the overlap follows the length.
            if not (experiment.tune and len(cuts) > 1):
                cuts = spelled_out
            grids = [
                pipelines(experiment, descriptors, weights, cuts, classifier, data, registry)
                for descriptors, weights in parts
            ]
            yield tuple(fused(grids, TASKS[task], registry, stated=bool(experiment.classifier)))


def descriptor_grid(part: Any, registry: Registry, task: Task | None = None) -> list[Choice[Descriptor]]:
    return resolve_choices(
        Descriptor, precomputed.descriptor_from_dict(part) if isinstance(part, Mapping) else part, registry, task
    )


def has_precomputed(given: Any, registry: Registry) -> bool:
    """Whether a descriptor, or any part of a fusion, is features from elsewhere."""
    grids = [descriptor_grid(part, registry) for part, _ in fusion.fusion_parts(given, registry)]
    return any(grid[0].component.scope == "dataset" for grid in grids)


def track_has_filters(experiment: Experiment, data: LoadedDataset, registry: Registry) -> bool:
    filters = chains(Filter, apply_track(experiment, data.info.task).filter, registry)
    return any(keeping_direction(filters, data))


def keeping_direction(
    filters: list[tuple[Choice[Filter], ...]], data: LoadedDataset
) -> list[tuple[Choice[Filter], ...]]:
    """The chains without what mirrors, where the direction of travel is a class."""
    if not data.info.directional:
        return filters
    return [tuple(choice for choice in chain if not choice.component.mirrors) for chain in filters]


def pipelines(
    experiment: Experiment,
    descriptors: Sequence[Choice[Descriptor]],
    weights: Sequence[float],
    cuts: Sequence[Choice[Windows]],
    classifier: Any,
    data: LoadedDataset,
    registry: Registry,
) -> list[Pipeline]:
    """One descriptor's grid, with its own defaults wherever the experiment is silent."""
    defaults = descriptors[0].component.defaults(data.info.task)
    filters = chains(Filter, experiment.filter or defaults.filters, registry)
    if experiment.filter and experiment.track == OWN:
        allowed([choice for chain in filters for choice in chain], data)
    else:
        filters = keeping_direction(filters, data)
    changes_masks = any(filters) or not all(map(is_none, experiment.perturb))
    if descriptors[0].component.scope == "dataset" and changes_masks:
        raise InputError(
            f"{descriptors[0]} never sees the masks, so it takes no --perturb, and no --filter or --track with one"
        )
    transform_specs = experiment.transform or defaults.transforms
    if experiment.track != OWN and descriptors[0].component.unordered:
        transform_specs = track_transforms_for_sets(transform_specs)
    transforms = chains(Transform, transform_specs, registry)
    classifiers = resolve_choices(Classifier, defaults.classifier if classifier is None else classifier, registry)
    return [
        Pipeline(FeatureRecipe(descriptor, chain, cut, int(experiment.seed)), *learners)
        for descriptor, chain, cut, *learners in bounded_product(
            descriptors, filters, cuts, transforms, classifiers, weights
        )
    ]


def fused(grids: list[list[Pipeline]], task: TaskProperties, registry: Registry, *, stated: bool) -> Iterator[Method]:
    """Every way to take a pipeline of each part. Parts share their windows, and a classifier that was `stated`."""
    if len(grids) == 1:
        yield from bounded_product(*grids)
        return
    for grid in grids:
        if not is_distance_based(grid[0]):
            if stated:
                raise InputError(f"a fusion sums distances, and {grid[0].classifier} gives none; use nn or dtw")
            usual = resolve_single_choice(Classifier, task.classifier, registry)
            grid[:] = dict.fromkeys(replace(pipeline, classifier=usual) for pipeline in grid)
    for method in bounded_product(*grids):
        shared = {(pipeline.recipe.windows, pipeline.classifier if stated else None) for pipeline in method}
        if len(shared) == 1 and any(pipeline.weight for pipeline in method):
            yield method


def alternatives(kind: type[Kind], given: Sequence[Any], registry: Registry) -> list[Choice[Kind]]:
    return [choice for item in given for choice in resolve_choices(kind, item, registry)]


def chains(kind: type[Kind], given: Sequence[Any], registry: Registry) -> list[tuple[Choice[Kind], ...]]:
    return bounded_product(*(resolve_choices(kind, item, registry) for item in given if not is_none(item)))


def allowed(filters: list[Choice[Filter]], data: LoadedDataset) -> list[Choice[Filter]]:
    for choice in filters:
        if choice.component.mirrors and data.info.directional:
            raise InputError(f"{choice} mirrors clips, and in {data.info.name} the direction of travel is a class")
    return filters


def resolved(windows: Choice[Windows]) -> Choice[Windows]:
    """Check the parameters against each other, and spell out those that follow from others."""
    with blame_plugin(str(windows)):
        windows(crop(np.ones((1, 1, 1), bool)))
    resolve = windows.component.resolve
    return Choice(windows.component, {**windows.params, **resolve(**windows.params)}) if resolve else windows


def default_windows(descriptors: Sequence[Choice[Descriptor]], task: Task) -> str:
    if any(descriptor.component.scope == "dataset" for descriptor in descriptors):
        return CLIP.name
    for descriptor in descriptors:
        if stated := descriptor.component.defaults(task).windows:
            return stated
    facts = TASKS[task]
    if facts.windows != facts.sequence_windows and any(map(gives_sequences, descriptors)):
        return facts.sequence_windows
    return facts.windows


def gives_sequences(descriptor: Choice[Descriptor]) -> bool:
    if descriptor.component.unordered:
        return False
    if descriptor.component.sequence is not None:
        return descriptor.component.sequence
    trial = FrameSegment(crop(np.ones((12, 40, 16), bool)), np.arange(12), [(0, 12)], padded=False)
    try:
        return features_of(descriptor, [trial], "trial")[0].ndim == 2
    except PluginError:  # The run itself will report it, on a real clip.
        return False


def single_recipe(experiment: Experiment, data: LoadedDataset, registry: Registry) -> FeatureRecipe:
    methods = [method for grid in candidate_methods(experiment, data, registry) for method in grid]
    if len(methods) > 1 or len(methods[0]) > 1:
        raise InputError("this takes one descriptor, with one value for each parameter, and not a grid or a fusion")
    recipe = methods[0][0].recipe
    if recipe.descriptor.component.learns:
        raise InputError(f"{recipe.descriptor} is trained inside each split, and has no features outside one")
    return recipe
